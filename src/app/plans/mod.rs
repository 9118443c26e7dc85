//! The use cases for plans.

mod approve;
mod checkout;
mod cleanup;
mod controller;
mod correct;
mod create;
mod dependencies;
mod detach;
mod diff;
mod diffstats;
mod documents;
mod drive;
mod explain;
mod hints;
mod inspect;
mod list;
mod log;
mod notify;
mod person;
mod plan_file;
mod rollback;
mod run;
mod signal;
mod status;
mod watch;
mod worker;

pub(crate) use self::{
    checkout::OpenedCheckout,
    controller::{Action, Controller},
    correct::{CorrectedPlan, CorrectionMode, Forecast, Preview},
    create::CreatedPlan,
    diff::DiffRequest,
    explain::{AttemptDetails, PlanReport, StepExplanation},
    list::ListedPlan,
    log::{AttemptOutput, LogForm, LoggedEvent, PlanLog},
    person::require_a_person,
    plan_file::{ParsedPlan, PlanFile},
    run::ResumeRequest,
    signal::{SentSignal, SignalRequest},
    status::PlanStatus,
    worker::WorkerOptions,
};
pub(super) use self::{create::PlanDraft, detach::appended, drive::Until, explain::Reader};
