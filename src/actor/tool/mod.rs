//! The things that an actor can do, each by name and with a JSON input.

mod definition;
mod runner;
mod set;

pub(crate) use self::{
    definition::{AGENT, SHELL, SIGNAL_VARIABLE},
    set::ToolSet,
};
pub use self::{
    definition::{Tool, ToolContext},
    runner::ToolRunner,
};
