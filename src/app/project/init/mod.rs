//! Writing a commented `planloom.toml`, with a test command that has been tried.

mod recipes;
mod settings;
mod trial;

pub(crate) use self::{settings::Initialized, trial::Trial};
