//! The application: the use cases that the command line, the page and the MCP server share.
//!
//! Each use case is a method of `App`, with a typed answer. They are in `plans`, `project`,
//! `pull_request`, `session`, `issues` and `jobs`. `view` puts an answer into words, and `json` into JSON.

pub(crate) mod issues;

#[cfg(feature = "cli")]
mod agents;
#[cfg(feature = "cli")]
mod application;
#[cfg(feature = "cli")]
pub(crate) mod config;
#[cfg(feature = "cli")]
mod database;
#[cfg(feature = "cli")]
pub(crate) mod jobs;
#[cfg(feature = "cli")]
pub(crate) mod json;
#[cfg(feature = "cli")]
pub(crate) mod live;
#[cfg(feature = "cli")]
mod location;
#[cfg(feature = "cli")]
pub(crate) mod notes;
#[cfg(feature = "cli")]
pub(crate) mod plans;
#[cfg(feature = "cli")]
pub(crate) mod project;
#[cfg(feature = "cli")]
pub(crate) mod pull_request;
#[cfg(feature = "cli")]
pub(crate) mod remedy;
#[cfg(feature = "cli")]
mod sandbox;
#[cfg(feature = "cli")]
pub(crate) mod session;
#[cfg(feature = "cli")]
pub(crate) mod signals;
#[cfg(feature = "cli")]
mod stops;
#[cfg(feature = "cli")]
pub(crate) mod terminal;
#[cfg(feature = "cli")]
pub(crate) mod text;
#[cfg(feature = "cli")]
pub(crate) mod view;

#[cfg(feature = "cli")]
pub(crate) use self::{
    application::App,
    location::{Location, STORE_VARIABLE},
};
