//! A developer at a shell, with the real binary and a real repository.
//!
//! Each file defines the steps on one subject. `features/cli/README.md` lists the vocabulary.

mod agents;
mod commands;
mod developer;
mod files;
mod github;
mod github_api;
mod helpers;
mod history;
mod host;
mod manual;
mod mcp;
mod page;
mod plans;
mod processes;
mod projects;
mod pull_requests;
mod repository;
mod sandbox;
mod sessions;
mod store;
mod terminal;
mod texts;
mod tutorial;

pub use developer::Developer;
