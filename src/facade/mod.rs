//! What a host calls.

pub(crate) mod engine;
#[cfg(feature = "git")]
pub(crate) mod issues;
pub(crate) mod worker;
