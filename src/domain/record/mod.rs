//! The values that a plan holds.

mod failure;
mod result;
mod settings;
mod spec;
mod verdict;

pub use self::{
    failure::Failure,
    result::{Changeset, Head, Outcome, Revision, StepResult, Usage},
    settings::{Settings, TestSettings},
    spec::{Goal, PlanSpec},
    verdict::{Check, Judgement, Verdict},
};
