//! The operating system: the clock, other processes, and git.

pub(crate) mod awake;
pub(crate) mod clock;
#[cfg(feature = "git")]
pub(crate) mod git;
pub(crate) mod owner;
#[cfg(feature = "git")]
pub(crate) mod process;
