//! A failure as the record keeps it.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Changeset, Handover, Review, Usage};
use crate::plan::{
    error::{Error, ErrorKind},
    id::StepKey,
    remedy::Remedy,
    retry::Retry,
};

/// Why an attempt or a phase did not succeed, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: ErrorKind,
    /// What sort of error it was.
    pub exception_type: ExceptionType,
    /// The cause.
    pub message: String,
    /// The next thing to do.
    pub hint: String,
    /// The setting to change, if the hint is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// Whether trying again can help.
    pub retry: Retry,
    /// The step that failed, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepKey>,
    /// The end of what the failing command printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// What the attempt had changed when it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changeset: Option<Changeset>,
    /// Whether the next attempt may go on from those changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_files: bool,
    /// The review that sent the work back, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Arc<Review>>,
    /// What the attempt had consumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The agent's closing message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// What the agent had noted for later steps. The notes last as long as its files do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// Who has the step from now on, if this failure changes that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) handover: Option<Arc<Handover>>,
}

/// What sort of error ended an attempt. The record holds it as a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExceptionType {
    /// The attempt ran out of time.
    Timeout,
    /// The actor panicked.
    Panic,
    /// The agent changed no file, and did not say why.
    NoChange,
    /// The agent asked for a command that it may not run.
    Denied,
    /// The reviewer sent the work back, or gave no findings that could be read.
    Review,
    /// An error of the Rust type with this name.
    #[serde(untagged)]
    Named(String),
}

impl fmt::Display for ExceptionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Failure {
    /// Why a paused plan waits.
    pub(crate) fn paused() -> Self {
        Self::from(&Error::new(ErrorKind::Paused, "the plan is paused"))
    }

    /// Sets the setting to change, and with it the hint.
    pub(crate) fn set_remedy(&mut self, remedy: Remedy) {
        self.remedy = Some(remedy);
        remedy.hint().clone_into(&mut self.hint);
    }

    /// Blocks a step whose rate limits add up to more than the plan's `max_wait`.
    pub(crate) fn block_for_waiting_too_long(&mut self) {
        self.kind = ErrorKind::Blocked;
        self.set_remedy(Remedy::RaiseMaxWait);
    }

    /// Whether the reviewer failed, which says nothing of the work.
    pub(crate) fn is_reviewers_own(&self) -> bool {
        self.exception_type == ExceptionType::Review && self.review.is_none()
    }

    /// Whether the step waits for a person, at no cost to its retries, if it is not tried again.
    pub(crate) fn blocks_its_step(&self) -> bool {
        self.kind == ErrorKind::Blocked || self.is_reviewers_own()
    }

    /// Whether something outside the agent ended its attempt, so that nothing is known against its files.
    pub(crate) fn cut_the_agent_short(&self) -> bool {
        matches!(self.retry, Retry::Postponed(_))
            || self.kind == ErrorKind::Environment
            || self.remedy == Some(Remedy::RaiseSilence)
    }

    /// Whether the attempt ran out of time.
    pub fn is_timeout(&self) -> bool {
        self.exception_type == ExceptionType::Timeout
    }
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        let may_pass = error.kind() == ErrorKind::Actor || error.is_transient();
        Self {
            kind: error.kind(),
            exception_type: ExceptionType::Named("planloom::Error".to_owned()),
            message: error.to_string(),
            hint: error.hint().to_owned(),
            remedy: error.remedy(),
            retry: if may_pass { Retry::Allowed } else { Retry::Never },
            step: None,
            output: String::new(),
            changeset: None,
            keeps_files: false,
            review: None,
            usage: None,
            summary: None,
            notes: Vec::new(),
            handover: None,
        }
    }
}

impl From<&Failure> for Error {
    fn from(failure: &Failure) -> Self {
        Self::new(failure.kind, &failure.message).with_hint_about(&failure.hint, failure.remedy)
    }
}
