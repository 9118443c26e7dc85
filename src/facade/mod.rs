//! What a host calls.

pub(crate) mod engine;
