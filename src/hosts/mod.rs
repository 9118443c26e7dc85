//! The front ends, and what they share. They hold no rules of their own.

pub(crate) mod cli;
mod config;
mod console;
mod mcp;
mod site;
mod web;
mod wire;
