//! The engine: it creates plans, and builds an executor for each one that it drives.

mod abilities;
pub(crate) mod applier;
pub(crate) mod awake;
mod builder;
mod cancel;
pub(crate) mod candidate;
mod checkout;
mod children;
pub(crate) mod commit_message;
mod components;
mod correction;
mod courier;
mod create;
mod create_and_start;
mod drive;
mod events;
pub(crate) mod evidence;
pub(crate) mod executor;
mod follow;
pub(crate) mod gate;
mod gc;
mod guard;
mod handle;
mod ids;
mod limits;
#[cfg(feature = "cli")]
mod live_target;
mod metrics;
mod pause;
mod publish;
pub(crate) mod publisher;
mod recover;
pub(crate) mod recovery;
mod refusals;
mod requests;
mod rollback;
pub(crate) mod service;
mod steer;
mod step_services;
mod stopped;
mod submission;
mod target;
mod tasks;
pub mod typed;
mod verifier;
mod verifiers;
mod wakers;
pub(crate) mod worker;
mod workspace_note;

pub use self::{
    builder::EngineBuilder, checkout::Checkout, events::Subscription, gc::Collected,
    handle::Engine, submission::Submission, tasks::PlanHandle, verifier::Verifier,
};
