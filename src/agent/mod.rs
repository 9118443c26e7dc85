//! The three kinds of agent that carry out a step from its prompt.
//!
//! - `preset` calls a known agent program, and reads its events.
//! - `command` runs the user's own command.
//! - `conversation` calls a model, and runs the tools that it asks for.

pub(crate) mod command;
#[cfg(feature = "models")]
mod conversation;
#[cfg(feature = "models")]
mod files;
#[cfg(feature = "models")]
pub(crate) mod model;
#[cfg(feature = "models")]
mod offer;
pub(crate) mod preset;
mod register;
#[cfg(feature = "models")]
mod tool_result;
#[cfg(feature = "cli")]
pub(crate) use self::preset::readable::readable;
