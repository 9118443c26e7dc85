//! The MCP server, on stdio. There is no tool that approves, since that is a person's to do.

mod jobs;
mod plans;
mod server;
mod sessions;
mod tool;

pub(crate) use self::server::serve;
