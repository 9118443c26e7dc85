//! What a host calls.

pub(crate) mod engine;
#[cfg(feature = "git")]
pub(crate) mod issues;
#[cfg(feature = "cli")]
pub(crate) mod session;
pub(crate) mod worker;
