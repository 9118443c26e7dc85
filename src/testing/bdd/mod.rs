//! Ready cucumber steps over a harness. A step that does not hold panics, as cucumber expects.

mod given;
mod lend;
mod then;
mod when;
mod words;
mod world;

pub use self::{lend::plan_steps, world::PlanWorld};
