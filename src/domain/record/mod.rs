//! The values that a plan holds.

mod actor_error;
mod failure;
mod result;
mod settings;
mod spec;
mod verdict;

pub use self::{
    actor_error::ActorError,
    failure::Failure,
    result::{Changeset, Head, Outcome, Revision, StepResult, Usage},
    settings::{Settings, TestSettings},
    spec::{Goal, PlanSpec},
    verdict::{Check, Judgement, Verdict},
};
