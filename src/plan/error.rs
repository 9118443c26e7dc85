//! The one error type: a kind to match on, a cause to read, and a hint that says what to do next.

use serde::{Deserialize, Serialize};

use super::remedy::Remedy;

/// A result whose error is planloom's own.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Source = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, in terms that a caller can act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad argument, setting or plan text.
    Validation,
    /// The plan's state forbids the call.
    Plan,
    /// There is no such plan or step.
    NotFound,
    /// Another live owner drives the plan.
    Held,
    /// This owner was replaced, and may write nothing more.
    LeaseLost,
    /// An actor failed. Its own error is the source.
    Actor,
    /// The gate measured a failure.
    GateFailed,
    /// The plan changed nothing, so there is nothing to apply.
    NoChange,
    /// The gate could not measure. This says nothing about the work.
    CouldNotMeasure,
    /// A step says that it cannot go on without a person.
    Blocked,
    /// A person must approve what the plan would do.
    Approval,
    /// The plan has spent its budget.
    OverBudget,
    /// A person has paused the plan.
    Paused,
    /// The target, or uncommitted work in it, is in the way.
    Conflict,
    /// The store failed, or its contents cannot be read.
    Store,
    /// The disk failed, or a program that the plan needs did.
    Environment,
    /// The run was stopped, and is ready to resume.
    Interrupted,
    /// The plan was cancelled.
    Cancelled,
}

impl ErrorKind {
    /// Whether only a person can clear this, so that the plan waits instead of erroring.
    pub(crate) fn needs_a_person(self) -> bool {
        matches!(
            self,
            Self::Approval | Self::Blocked | Self::Conflict | Self::OverBudget | Self::Paused
        )
    }

    pub(crate) fn general_hint(self) -> &'static str {
        match self {
            Self::Validation => "correct that value, then try again",
            Self::Plan => "look at the plan's phase and state first",
            Self::NotFound => "list the plans and their steps to find the right name",
            Self::Held | Self::LeaseLost => "wait for the plan's owner, or interrupt it",
            Self::Actor | Self::GateFailed => "fix the cause, then resume the plan",
            Self::NoChange => "allow an empty plan if that is what you meant",
            Self::CouldNotMeasure => "fix the test command, then resume the plan",
            Self::Blocked | Self::Conflict => "clear what is in the way, then resume the plan",
            Self::Approval => "look at it, then approve or reject it",
            Self::OverBudget => "raise the budget, then resume the plan",
            Self::Store => "check the store's location, permissions and free space",
            Self::Environment => "fix the environment, then try again",
            Self::Interrupted | Self::Paused => "resume the plan",
            Self::Cancelled => "create a new plan",
        }
    }
}

/// A failure of any planloom call.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    remedy: Option<Remedy>,
    transient: bool,
    source: Option<Source>,
}

impl Error {
    /// An error whose `message` names the cause.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            remedy: None,
            transient: false,
            source: None,
        }
    }

    /// An error that says what was being done and why it failed, and keeps the cause as its source.
    pub fn caused(
        kind: ErrorKind,
        doing: impl std::fmt::Display,
        cause: impl Into<Source>,
    ) -> Self {
        let cause = cause.into();
        Self::new(kind, format!("{doing}: {cause}")).with_source(cause)
    }

    pub(crate) fn validation(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Validation, message)
    }

    /// A validation error for the first rule that does not hold.
    pub(crate) fn require_all<const N: usize>(rules: [(bool, &str); N]) -> Result<()> {
        for (holds, fault) in rules {
            if !holds {
                return Err(Self::validation(fault));
            }
        }
        Ok(())
    }

    /// For `map_err`: a file operation on `path` failed.
    pub(crate) fn io(verb: &str, path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| {
            Self::caused(
                ErrorKind::Environment,
                format_args!("cannot {verb} {}", path.display()),
                cause,
            )
        }
    }

    /// Sets the next thing to do.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), remedy: None, ..self }
    }

    /// Sets the setting to change, and with it the hint.
    #[must_use]
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self.with_hint(remedy.hint()) }
    }

    /// Sets a `hint` that has the words of `remedy` among others.
    pub(crate) fn with_hint_about(self, hint: impl Into<String>, remedy: Option<Remedy>) -> Self {
        Self { remedy, ..self.with_hint(hint) }
    }

    /// The setting to change, if the hint is about one.
    pub fn remedy(&self) -> Option<Remedy> {
        self.remedy
    }

    pub(crate) fn with_source(self, source: Source) -> Self {
        Self { source: Some(source), ..self }
    }

    pub(crate) fn into_source(self) -> Option<Source> {
        self.source
    }

    /// Marks a store error that may pass if the same call is made again.
    #[must_use]
    pub fn transient(self) -> Self {
        Self { transient: true, ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The next thing to do.
    pub fn hint(&self) -> &str {
        self.hint.as_deref().unwrap_or(self.kind.general_hint())
    }

    /// Whether the same call may pass if it is made again.
    pub fn is_transient(&self) -> bool {
        self.transient
    }
}
