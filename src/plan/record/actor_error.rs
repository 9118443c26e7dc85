//! How an actor or a tool says that it did not succeed.

use std::{fmt, time::Duration};

use super::{ExceptionType, Failure, Outcome};
use crate::plan::{
    error::{Error, ErrorKind, Source},
    remedy::Remedy,
    retry::Retry,
};

/// An actor's or a tool's failure. `?` makes one from any error, boxed or not, which is kept as its source.
///
/// ```
/// use std::time::Duration;
/// use planloom::ActorError;
///
/// let busy = ActorError::failed("the carrier is busy").retry_after(Duration::from_secs(30));
/// let wrong = ActorError::failed("no such address").permanent().with_hint("ask the customer");
/// let stuck = ActorError::blocked("which warehouse should ship it?");
/// ```
#[derive(Debug)]
pub struct ActorError {
    pub(crate) failure: Box<Failure>,
    pub(crate) source: Option<Source>,
    /// Whether it is a store's error that may go away if the call is repeated.
    pub(crate) is_transient: bool,
    /// Whether the agent is rate-limited or out of credit, so that another could do the work.
    pub(crate) is_agent_unavailable: bool,
}

impl ActorError {
    /// A failure that is retried as the plan's policy allows.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Actor, message)
    }

    /// The step cannot go on without a person. It waits, and spends no retry.
    pub fn blocked(reason: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Blocked, reason)
    }

    /// A [`Verifier`](crate::Verifier) could not tell whether the work is good. It spends no retry.
    pub fn could_not_measure(cause: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::CouldNotMeasure, cause)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Failure::from(&Error::new(kind, message)).into()
    }

    /// The failure of an attempt that was denied `calls`.
    pub(crate) fn denied(calls: &str) -> Self {
        Self::failed(format!("it was denied {calls}")).permanent().with_remedy(Remedy::AllowCommand)
    }

    /// Says that trying again cannot help.
    #[must_use]
    pub fn permanent(mut self) -> Self {
        self.failure.retry = Retry::Never;
        self
    }

    /// Asks that the next attempt wait at least this long.
    #[must_use]
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.failure.retry = Retry::After(wait);
        self
    }

    /// Puts the step off for this long, as a rate limit does. That spends no retry.
    ///
    /// Past [`Settings::max_wait`](crate::Settings::max_wait) in all, the step is blocked instead.
    #[must_use]
    pub fn postponed(mut self, wait: Duration) -> Self {
        self.failure.retry = Retry::Postponed(wait.max(Duration::from_secs(1)));
        self
    }

    /// Says that the agent is rate-limited or out of credit.
    #[cfg(feature = "git")]
    pub(crate) fn agent_unavailable(self) -> Self {
        Self { is_agent_unavailable: true, ..self }
    }

    /// Keeps the usage, summary and notes of an actor that succeeded, when its attempt then fails.
    pub(crate) fn after(mut self, outcome: &Outcome) -> Self {
        self.failure.usage = outcome.usage;
        self.failure.summary = outcome.summary().map(str::to_owned);
        self.failure.notes.clone_from(&outcome.notes);
        self
    }

    /// Sets the next thing for a person to do.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.failure.hint = hint.into();
        self.failure.remedy = None;
        self
    }

    /// Sets the setting to change, and with it the hint.
    #[must_use]
    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.failure.set_remedy(remedy);
        self
    }

    /// Adds the end of what the failing command printed, which the next attempt is shown.
    #[must_use]
    pub fn with_output(mut self, output: impl Into<String>) -> Self {
        self.failure.output = output.into();
        self
    }

    /// The failure, as the record will keep it.
    pub fn failure(&self) -> &Failure {
        &self.failure
    }

    pub(crate) fn into_error(self) -> Error {
        let error = Error::from(&*self.failure);
        let error = if self.is_transient { error.transient() } else { error };
        match self.source {
            Some(source) => error.with_source(source),
            None => error,
        }
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for ActorError {
    fn from(error: E) -> Self {
        let source: Source = error.into();
        match source.downcast::<Error>() {
            Ok(own) => Self {
                failure: Box::new(Failure::from(&*own)),
                is_transient: own.is_transient(),
                is_agent_unavailable: false,
                source: own.into_source(),
            },
            Err(source) => {
                let mut failure = Self::failed(source.to_string()).failure;
                failure.exception_type =
                    ExceptionType::Named(std::any::type_name::<E>().to_owned());
                Self { source: Some(source), ..Self::from(*failure) }
            }
        }
    }
}

impl From<Failure> for ActorError {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Box::new(failure),
            source: None,
            is_transient: false,
            is_agent_unavailable: false,
        }
    }
}

impl fmt::Display for ActorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.message.fmt(f)
    }
}
