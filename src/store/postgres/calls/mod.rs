//! The calls that every plan makes, each with a statement for one plan and a statement for a group.

mod append;
mod claim;
mod create;
mod load;

pub(super) use self::{append::AppendCall, claim::ClaimCall, create::CreateCall, load::LoadCall};
