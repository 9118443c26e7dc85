//! What anyone may ask of a plan without its lease. Requests wait in the plan's inbox for its owner.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plan::{
    error::{Error, ErrorKind},
    id::PlanId,
    record::{Correction, Failure},
};

/// A request in a plan's inbox. The owner passes it through [`decide`](super::decide).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// Call the plan off.
    Cancel,
    /// Let the running attempts finish, and start no more.
    Pause,
    /// Stop the running attempts too.
    PauseNow,
    /// Make this correction.
    Correct(Arc<Correction>),
    /// Undo the plan.
    Undo,
    /// Give the plan fresh retries, if it has been errored since this version.
    Retry(u64),
    /// Take this signal.
    Signal(Arc<Signal>),
    /// Take note of how a child plan has ended.
    Report(Arc<ChildReport>),
}

/// A named value that was sent to a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signal {
    /// The name that steps await it by.
    pub name: String,
    /// The value.
    pub value: Value,
    /// Names this delivery within its plan, so that a repeat changes nothing.
    pub delivery_key: String,
    /// When it was sent. This decides whether it came before a deadline.
    pub at: Timestamp,
}

impl Signal {
    /// A sender's `value`, as a signal holds it.
    pub(crate) fn json(value: &(impl Serialize + ?Sized)) -> Result<Value, Error> {
        serde_json::to_value(value).map_err(|cause| {
            Error::caused(ErrorKind::Validation, "the signal cannot be written as JSON", cause)
        })
    }

    /// The signal `name`, as sent at the time `at`.
    pub fn new(
        name: impl Into<String>,
        value: Value,
        delivery_key: impl Into<String>,
        at: Timestamp,
    ) -> Self {
        Self { name: name.into(), value, delivery_key: delivery_key.into(), at }
    }
}

/// What a child plan tells its parent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChildReport {
    /// The child.
    pub child: PlanId,
    /// The version at which it stopped, which tells a repeated report from a new one.
    pub version: u64,
    /// How it has ended.
    pub ending: ChildEnding,
}

impl ChildReport {
    /// The report of `child` at this `version`.
    pub fn new(child: PlanId, version: u64, ending: ChildEnding) -> Self {
        Self { child, version, ending }
    }
}

/// How a child plan has ended, for now or for good.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChildEnding {
    /// It has reached its goal, with these outputs by step.
    Finished(Value),
    /// It is errored, or waits for a person.
    Stopped(Arc<Failure>),
    /// It was called off.
    Cancelled,
    /// It was undone: because of this failure, or else on request.
    Undone(Option<Arc<Failure>>),
    /// It could not be undone.
    NotUndone(Arc<Failure>),
}
