//! A failure as the record keeps it.

use serde::{Deserialize, Serialize};

use super::{Changeset, Usage};
use crate::domain::{
    error::{Error, ErrorKind},
    id::StepKey,
    retry::Retry,
};

/// Why an attempt or a phase did not succeed, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: ErrorKind,
    /// The name of the error's own type.
    pub exception_type: String,
    /// The cause.
    pub message: String,
    /// The next thing to do.
    pub hint: String,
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
    /// What the attempt had consumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The agent's closing message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl Failure {
    pub(crate) const TIMEOUT: &str = "timeout";
    /// The type of an attempt whose agent changed no file, and did not say why.
    pub(crate) const NO_CHANGE: &str = "no_change";

    /// Makes a rate limit that outlasts the plan's patience a person's business.
    pub(crate) fn block_for_waiting_too_long(&mut self) {
        self.kind = ErrorKind::Blocked;
        self.hint = "resume the plan later, or with a longer --max-wait".to_owned();
    }

    /// Whether the attempt ran out of time.
    pub fn is_timeout(&self) -> bool {
        self.exception_type == Self::TIMEOUT
    }
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        Self {
            kind: error.kind(),
            exception_type: "planloom::Error".to_owned(),
            message: error.to_string(),
            hint: error.hint().to_owned(),
            retry: if error.kind() == ErrorKind::Actor { Retry::Allowed } else { Retry::Never },
            step: None,
            output: String::new(),
            changeset: None,
            usage: None,
            summary: None,
        }
    }
}

impl From<&Failure> for Error {
    fn from(failure: &Failure) -> Self {
        Self::new(failure.kind, &failure.message).with_hint(&failure.hint)
    }
}
