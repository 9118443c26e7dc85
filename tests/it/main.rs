//! The integration tests, in one binary to keep linking cheap.

#[cfg(feature = "git")]
mod gate;
