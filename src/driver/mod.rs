//! Asks the lifecycle what is next, does it through the parts, and records the outcome.

pub(crate) mod executor;
pub(crate) mod recovery;
pub(crate) mod service;
