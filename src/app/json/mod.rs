//! The JSON that scripts are written against. It has types of its own, so the inner types stay free to change.

mod checkout;
mod common;
mod correction;
mod history;
mod issues;
mod outline;
mod plan;
mod project;
mod session;
mod workflow;

pub(crate) use self::{
    checkout::{CheckoutJson, CollectedJson},
    common::{ErrorJson, FailedJson, to_value},
    correction::{CorrectionJobJson, DryRunJson, OutcomeJson},
    history::{ExplanationJson, LogJson, ReportJson, StatJson},
    issues::IssuesJson,
    outline::{ParsedJson, TreeJson},
    plan::{CreatedJson, PlanJson, PlansJson, PurgedJson, SignalledJson, WorkedJson},
    project::{DoctorJson, GateJson, InitJson},
    session::{MessagesJson, ReceiptJson, RemovedJson, SessionJson, SessionsJson},
};
