//! The kinds of target that a plan can land on.

use serde::{Deserialize, Serialize};

use crate::plan::error::{Error, ErrorKind};

/// What a plan lands on. The record holds the owner of live files, or nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum TargetKind {
    /// A line of revisions, such as a branch.
    #[default]
    History,
    /// Files that somebody may edit at any time, so they always count as having moved.
    ///
    /// No actor carries out such a plan. The session of this name does the work, and hands it in.
    LiveFiles(String),
}

impl TargetKind {
    pub(crate) fn is_history(&self) -> bool {
        *self == Self::History
    }

    pub(crate) fn is_live(&self) -> bool {
        self.session().is_some()
    }

    /// Who hands in the plan's work, if no actor does.
    pub(crate) fn session(&self) -> Option<&str> {
        match self {
            Self::History => None,
            Self::LiveFiles(session) => Some(session),
        }
    }

    /// Why the plan's step waits, if its work is to be handed in.
    pub(crate) fn awaited_work(&self) -> Option<Error> {
        let message = format!("its step is the work of session '{}'", self.session()?);
        Some(Error::new(ErrorKind::Blocked, message).with_hint("merge that once it is done"))
    }

    /// Why an engine that lands on a line of revisions may not move the plan.
    pub(crate) fn needs_own_engine(&self) -> Option<Error> {
        let message = format!("the plan is left to session '{}'", self.session()?);
        Some(Error::new(ErrorKind::Blocked, message).with_hint("only a merge moves it"))
    }

    /// What to do when the plan's work conflicts with the target named `target`.
    pub(crate) fn conflict_hint(&self, target: &str) -> String {
        match self {
            Self::History => format!(
                "settle it with checkout and amend, or undo that change on {target} and resume the plan"
            ),
            Self::LiveFiles(_) => {
                "make those lines the same on both sides, or undo them on one".to_owned()
            }
        }
    }
}
