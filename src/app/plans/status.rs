//! Where a plan stands: the answer of every use case that moves a plan.

use crate::{Command, Correction, Error, ErrorKind, Plan, Result, State, decide};

pub(crate) struct PlanStatus {
    pub plan: Plan,
    /// Whether it was stopped in mid-phase, and nobody drives it.
    pub interrupted: bool,
    /// The command that would carry it on.
    pub next: String,
    /// The commit that undid it.
    pub rolled_back: Option<String>,
    /// Why it stopped, or why a call was refused, with the command to type next.
    pub error: Option<Error>,
}

impl PlanStatus {
    /// Whether the call was refused, and so changed nothing.
    pub(crate) fn is_refusal(&self) -> bool {
        use ErrorKind::{Held, NotFound, Validation};
        let kind = self.error.as_ref().map(Error::kind);
        matches!(kind, Some(ErrorKind::Plan | Held | Validation | NotFound))
    }

    pub(crate) fn can_be_cancelled(&self) -> bool {
        self.plan.state() != State::Cancelled && decide(&self.plan, Command::Cancel).is_ok()
    }

    pub(crate) fn can_be_corrected(&self, step: &str) -> bool {
        self.plan.correct(Correction::of(step).with("any")).is_ok()
    }

    /// The plan, or the error if there is one.
    pub(crate) fn into_result(self) -> Result<Plan> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self.plan),
        }
    }
}
