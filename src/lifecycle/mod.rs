//! The state machine: [`decide`] judges a command, [`Plan::apply`] folds its events, `next` says what to do.

mod approval;
mod approvals;
mod command;
mod correction;
mod decide;
mod event;
mod impact;
mod inputs;
mod next;
mod plan;
mod refusal;
mod repair;
mod repair_brief;
mod review;
mod schedule;
mod state;
mod step;
#[cfg(test)]
mod tests;

pub use self::{
    command::{Command, StepMove},
    decide::decide,
    event::{Event, NewPlan, Recorded},
    impact::Impact,
    plan::Plan,
    refusal::Refusal,
    state::{Phase, State, StepState},
    step::StepProgress,
};
pub(crate) use self::{
    event::Needs,
    inputs::Inputs,
    next::{Next, next},
    review::Review,
};
