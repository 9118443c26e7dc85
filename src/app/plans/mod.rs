//! The use cases for plans.

mod approve;
mod checkout;
mod cleanup;
mod controller;
mod correct;
mod create;
mod detach;
mod diff;
mod diffstats;
mod documents;
mod drive;
mod explain;
mod hints;
mod inspect;
mod log;
mod notify;
mod person;
mod plan_file;
mod rollback;
mod run;
mod signal;
mod status;
mod worker;

pub(crate) use self::{
    checkout::OpenedCheckout,
    controller::{Action, Controller},
    correct::{CorrectedPlan, Forecast, Preview},
    create::CreatedPlan,
    diff::DiffRequest,
    explain::{AttemptDetails, PlanReport, StepExplanation},
    inspect::ListedPlan,
    log::{AttemptOutput, LoggedEvent, PlanLog},
    person::require_a_person,
    plan_file::{ParsedPlan, PlanFile},
    signal::{SentSignal, SignalRequest},
    status::PlanStatus,
    worker::WorkerOptions,
};
pub(super) use self::{create::PlanDraft, detach::appended};
