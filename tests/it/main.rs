//! The integration tests, in one binary to keep linking cheap.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "cli")]
mod compat;
#[cfg(feature = "cli")]
mod crash;
#[cfg(feature = "git")]
mod determinism;
mod every_store;
#[cfg(feature = "testing")]
mod examples;
#[cfg(feature = "git")]
mod gate;
#[cfg(feature = "git")]
mod git;
mod import;
mod layering;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "models")]
mod models;
#[path = "../common/needs.rs"]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod needs;
#[cfg(feature = "postgres")]
mod postgres;
mod promises;
mod recover;
mod released_examples;
#[cfg(feature = "cli")]
mod service;
mod simulation;
mod steering;
mod store;
#[cfg(all(feature = "sqlite", feature = "testing"))]
mod tutorial;
mod typed;
