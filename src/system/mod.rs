//! The operating system: the clock, other processes, and git.

pub(crate) mod awake;
pub(crate) mod clock;
#[cfg(feature = "git")]
pub(crate) mod git;
pub(crate) mod owner;
pub(crate) mod private;
#[cfg(feature = "git")]
pub(crate) mod process;
pub(crate) mod secrets;
