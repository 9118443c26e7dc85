//! A trait wherever a host may bring its own, with the built-in implementations beside it.

pub(crate) mod actor;
pub(crate) mod apply;
pub(crate) mod candidate;
pub(crate) mod changeset;
pub(crate) mod context;
pub(crate) mod gate;
#[cfg(feature = "models")]
pub(crate) mod llm;
pub(crate) mod sandbox;
pub(crate) mod screen;
pub(crate) mod store;
pub(crate) mod tool;
#[cfg(feature = "git")]
pub(crate) mod tracker;
