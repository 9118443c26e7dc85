//! The operating system: the clock, other processes, and git.

pub(crate) mod awake;
#[cfg(feature = "git")]
pub(crate) mod git;
#[cfg(feature = "git")]
pub(crate) mod process;
