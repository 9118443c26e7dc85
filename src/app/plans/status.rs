//! Where a plan stands: the answer of every use case that moves a plan.

use crate::{Command, Correction, Error, ErrorKind, Plan, PlanSpec, Result, State, decide};

/// Whether the plan names actors that only the program which made it has.
pub(super) fn belongs_to_a_host(plan: &Plan) -> bool {
    let own = [PlanSpec::RUNTIME_ACTOR, PlanSpec::SESSION_ACTOR];
    plan.actors().iter().any(|actor| !own.contains(&actor.as_str()))
}

pub(crate) struct PlanStatus {
    pub plan: Plan,
    /// Whether it was stopped in mid-phase, and nobody drives it.
    pub interrupted: bool,
    /// Whether a live process holds its lease.
    pub is_driven: bool,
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

    /// Whether it is ready to go on, and this command cannot run it.
    pub(crate) fn waits_for_its_host(&self) -> bool {
        self.plan.state() == State::Queued && belongs_to_a_host(&self.plan)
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
