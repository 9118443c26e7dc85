//! The application: what the command line, the page and the MCP server have in common.

#[cfg(feature = "cli")]
pub(crate) mod config;
#[cfg(feature = "cli")]
pub(crate) mod console;
pub(crate) mod issues;
#[cfg(feature = "cli")]
pub(crate) mod notebook;
#[cfg(feature = "cli")]
pub(crate) mod session;
#[cfg(feature = "cli")]
pub(crate) mod site;
#[cfg(feature = "cli")]
pub(crate) mod view;
#[cfg(feature = "cli")]
pub(crate) mod wire;
