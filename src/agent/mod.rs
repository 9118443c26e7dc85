//! Whoever carries out a step from its prompt: an agent program, a command, or a model.

pub(crate) mod command;
#[cfg(feature = "models")]
pub(crate) mod conversation;
#[cfg(feature = "models")]
mod files;
#[cfg(feature = "models")]
pub(crate) mod model;
#[cfg(feature = "models")]
pub(crate) mod offer;
pub(crate) mod preset;
