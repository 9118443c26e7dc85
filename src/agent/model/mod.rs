//! Calling a model for one reply. The loop that gives it tools is in `conversation`.

mod chat;
mod client;
mod fault;
mod route;
mod salvage;

pub use self::{
    chat::{Chat, Model, ModelError, Reply, ToolCall, ToolOffer, Turn},
    client::ModelClient,
};
