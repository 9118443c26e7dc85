//! Where a plan stands: the answer of every use case that moves a plan.

use crate::{
    Command, Correction, Error, ErrorKind, Phase, Plan, PlanSpec, Result, Revision, State, decide,
};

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
    /// The tip of its target, if its work is not built on that.
    pub moved_target: Option<Revision>,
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

    /// Whether no other process drives it, and nobody has paused it.
    pub(crate) fn is_free_to_run(&self) -> bool {
        !self.is_driven && !self.plan.is_paused()
    }

    /// Whether it is ready to go on, and this command cannot run it.
    pub(crate) fn waits_for_its_host(&self) -> bool {
        self.plan.state() == State::Queued && belongs_to_a_host(&self.plan)
    }

    pub(crate) fn can_be_cancelled(&self) -> bool {
        self.plan.state() != State::Cancelled && decide(&self.plan, Command::Cancel).is_ok()
    }

    /// Whether it is running or will run by itself.
    pub(crate) fn can_be_paused(&self) -> bool {
        let is_going =
            (self.is_driven && self.plan.state() == State::Processing) || self.plan.is_asleep();
        is_going
            && self.plan.spec().target_kind.is_history()
            && decide(&self.plan, Command::Pause).is_ok()
    }

    pub(crate) fn can_be_applied(&self) -> bool {
        let is_ready = self.plan.phase() == Phase::Apply && self.plan.state() == State::Queued;
        is_ready && self.is_ours_to_drive() && self.plan.approval().is_none()
    }

    /// Whether it has stopped short, and carrying it on could help.
    pub(crate) fn can_be_resumed(&self) -> bool {
        let plan = &self.plan;
        let awaits_answer = plan.approval().is_some() && !plan.is_paused();
        let has_stopped = match plan.state() {
            State::Queued => plan.phase() != Phase::Apply,
            State::Processing | State::Errored => true,
            State::Waiting => !awaits_answer,
            _ => false,
        };
        has_stopped && self.is_ours_to_drive()
    }

    fn is_ours_to_drive(&self) -> bool {
        !self.is_driven
            && !belongs_to_a_host(&self.plan)
            && self.plan.spec().target_kind.is_history()
    }

    pub(crate) fn can_be_corrected(&self, step: &str) -> bool {
        self.plan.correct(Correction::of(step).with("any")).is_ok()
    }

    /// The plan, or the error if there is one.
    pub(crate) fn into_result(self) -> Result<Plan> {
        Ok(self.unless_failed()?.plan)
    }

    pub(crate) fn unless_failed(mut self) -> Result<Self> {
        self.error.take().map_or(Ok(self), Err)
    }
}
