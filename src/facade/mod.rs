//! What a host calls.

pub(crate) mod engine;
pub(crate) mod worker;
