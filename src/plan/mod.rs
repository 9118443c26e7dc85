//! Plain values: no I/O, no clock and no randomness.

mod changeset;
pub(crate) mod decision;
pub(crate) mod error;
pub(crate) mod format;
pub(crate) mod id;
pub(crate) mod json;
pub(crate) mod record;
pub(crate) mod remedy;
pub(crate) mod retry;
pub(crate) mod secrets;
pub(crate) mod text;
