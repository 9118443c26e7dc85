//! Where a plan, or a step of one, stands.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The three phases, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The definition of done becomes a tree of decisions. Nothing is changed.
    Strategize,
    /// Each step is carried out and the whole is judged. Only sandboxes are changed.
    Execute,
    /// What was judged lands on the target.
    Apply,
}

/// Where a plan stands within its phase.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// Ready for an owner to start the phase.
    Queued,
    /// An owner has started the phase.
    Processing,
    /// It needs a person.
    Waiting,
    /// Nothing can run until a timer, a signal or a child plan. It holds no lease meanwhile.
    Sleeping,
    /// It failed, and can be resumed.
    Errored,
    /// It has nothing to apply: it is read-only, or its engine has no applier.
    Complete,
    /// Its work is on the target. Final.
    Applied,
    /// It was called off. It runs no further, but can still be undone.
    Cancelled,
    /// Its steps have been reversed. Final.
    Undone,
}

impl State {
    /// Whether nothing is left to run.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Complete | Self::Applied | Self::Cancelled | Self::Undone)
    }
}

/// Where a step stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepState {
    /// It waits for its dependencies, a free job, or its retry to come due.
    #[default]
    Pending,
    /// It waits for its timer, its signal or its child plan.
    Waiting,
    /// An attempt is under way.
    Running,
    /// Its result is on record.
    Done,
    /// It failed, and will not be retried until the plan is resumed.
    Failed,
    /// It needs a person.
    Blocked,
    /// It is left out, and passes its input on.
    Skipped,
    /// It has been reversed.
    Undone,
}

/// Displays each variant by the name that it has in JSON.
macro_rules! display_in_lower_case {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}

display_in_lower_case!(Phase, State, StepState);
