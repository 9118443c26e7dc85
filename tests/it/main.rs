//! The integration tests, in one binary to keep linking cheap.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "cli")]
mod crash;
#[cfg(feature = "git")]
mod determinism;
#[cfg(feature = "git")]
mod gate;
#[cfg(feature = "git")]
mod git;
mod import;
mod layering;
#[cfg(feature = "models")]
mod models;
mod promises;
mod recover;
mod simulation;
mod store;
mod typed;
