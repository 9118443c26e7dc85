//! The state machine: [`decide`] judges a command, [`Plan::apply`] folds its events, [`next`] says what to do.

mod ancestry;
mod approval;
mod approvals;
mod children;
mod command;
mod correction;
mod decide;
mod draft;
mod effects;
mod event;
mod fallback;
mod impact;
mod inputs;
mod keys;
mod memory;
mod next;
mod origin;
mod outbox;
mod pause;
mod plan;
mod queue;
mod reach;
mod rebase;
mod recheck;
mod refusal;
mod repair;
mod repair_brief;
mod replace;
mod request;
mod review;
mod review_brief;
mod rounds;
mod schedule;
mod signals;
mod state;
mod step;
mod stuck;
#[cfg(test)]
mod tests;

pub use self::{
    command::{Command, StepMove},
    decide::decide,
    effects::Effect,
    event::{Event, Recorded},
    impact::Impact,
    next::{Next, next},
    origin::{NewPlan, Parent},
    plan::Plan,
    refusal::Refusal,
    request::{ChildEnding, ChildReport, Request, Signal},
    state::{Phase, State, StepState},
    step::{Child, StepProgress, Wait},
};
pub(crate) use self::{
    draft::Draft,
    inputs::{Inputs, Shortcut},
    keys::KeyOfStep,
    memory::Memory,
    origin::{Needs, actors_of},
    outbox::Message,
    recheck::Recheck,
    repair::is_rejection_of_tests,
};
