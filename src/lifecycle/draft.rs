//! The work that a step's attempts have left, before any of it is a result.

use std::sync::Arc;

use crate::plan::record::{Changeset, StepResult};

/// What a step's next attempt goes on from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Draft {
    /// An attempt left these changes when it failed or was stopped.
    Unfinished(Changeset),
    /// This work has passed its checks, and awaits the reviewer.
    Submitted(Arc<StepResult>),
    /// The reviewer has sent this work back.
    Returned(Arc<StepResult>),
}

impl Draft {
    pub(crate) fn changeset(&self) -> Option<&Changeset> {
        match self {
            Self::Unfinished(changeset) => Some(changeset),
            Self::Submitted(result) | Self::Returned(result) => result.changeset.as_ref(),
        }
    }
}
