//! The state machine: [`decide`] judges a command, [`Plan::apply`] folds its events, [`next`] says what to do.

mod approval;
mod board;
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
mod revision;
mod state;
#[cfg(test)]
mod tests;

pub use self::{
    board::StepProgress,
    command::{Command, StepMove},
    decide::decide,
    event::{Event, NewPlan, Recorded},
    impact::Impact,
    plan::Plan,
    refusal::Refusal,
    state::{Phase, State, StepState},
};
pub(crate) use self::{
    impact::Review,
    inputs::Inputs,
    next::{Next, next},
};
