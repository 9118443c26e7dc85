//! What a person is asked to approve.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::plan::id::{Digest, StepKey};

/// Where a plan can be made to wait for a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApprovalPoint {
    /// Before any step runs.
    Strategy,
    /// After each step, before anything builds on its result.
    Steps,
    /// When the gate has found changed tests. A plan always waits there.
    Tests,
    /// When the reviewer still objects after its last round. A plan always waits there.
    Review,
    /// Before the work lands.
    Apply,
}

/// One thing that needs a person's approval.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// Where the plan waits.
    pub point: ApprovalPoint,
    /// The step whose result it is, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepKey>,
    /// Names what is shown. An approval holds for this alone.
    pub subject: Digest,
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.step, self.point) {
            (Some(step), _) => write!(f, "the result of step {step}"),
            (_, ApprovalPoint::Review) => f.write_str("the plan's work"),
            (_, ApprovalPoint::Apply) => f.write_str("Apply"),
            (_, ApprovalPoint::Tests) => f.write_str("the change to the tests"),
            _ => f.write_str("the strategy"),
        }
    }
}
