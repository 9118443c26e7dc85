//! Asking the gate: about the base before any agent is paid, and about the head at the end.

use super::{leased::LeasedPlan, phases::PlanExecutor};
use crate::engine::guard::{PhaseResult, guarded};
use crate::{
    engine::gate::Gate,
    lifecycle::{Command, Plan, Refusal},
    plan::{
        error::{Error, ErrorKind, Result},
        id::Digest,
        record::{Head, Judgement, Verdict},
        remedy::Remedy,
    },
};

impl PlanExecutor {
    pub(super) async fn preflight(&self, leased: &mut LeasedPlan) -> PhaseResult {
        if !leased.plan().needs_preflight() || leased.plan().approval().is_some() {
            return Ok(());
        }
        leased.commit().await?;
        let base = leased.plan().base().cloned();
        let candidate = leased.candidate(Head { digest: Digest::of(&base), revision: base });
        let stop = &candidate.cancellation;
        let tried = guarded(stop, self.gate(leased.plan())?.preflight(&candidate));
        let Some(tried) = leased.attend(stop, tried).await? else {
            leased.take_all_requests();
            return Ok(());
        };
        let Some(verdict) = tried? else { return Ok(()) };
        discard_if_stopped(leased, &verdict)?;
        leased.stage(Command::Preflight(verdict.clone()))?;
        if verdict.judgement() == Judgement::Passed {
            return Ok(());
        }
        let remedy = verdict.cause().map_or("fix the test command", |check| &check.remedy);
        let message =
            format!("no agent was called, since on the base the gate {}", verdict.headline());
        let hint = format!("{remedy}; or, {}", Remedy::SkipPreflight.hint());
        let error = Error::new(ErrorKind::CouldNotMeasure, message);
        Err(error.with_hint_about(hint, Some(Remedy::SkipPreflight)).into())
    }

    pub(super) async fn judge(&self, leased: &mut LeasedPlan) -> PhaseResult {
        leased.commit().await?;
        let head = leased.plan().head().ok_or(Refusal::Unfinished)?.clone();
        let Some(verdict) = self.verdict_on(leased, head).await? else { return Ok(()) };
        discard_if_stopped(leased, &verdict)?;
        Ok(leased.stage(Command::Judge(verdict))?)
    }

    /// There is none if a request has stopped the gate.
    pub(super) async fn verdict_on(
        &self,
        leased: &mut LeasedPlan,
        head: Head,
    ) -> PhaseResult<Option<Verdict>> {
        let candidate = leased.candidate(head);
        let stop = &candidate.cancellation;
        let judged = guarded(stop, self.gate(leased.plan())?.judge(&candidate));
        leased.attend(stop, judged).await?.transpose()
    }

    fn gate(&self, plan: &Plan) -> Result<&dyn Gate> {
        self.components.gate.as_deref().filter(|gate| gate.judges(plan.settings())).ok_or_else(
            || {
                Error::new(
                    ErrorKind::CouldNotMeasure,
                    "the plan needs a verdict, and there is no Gate here to give one",
                )
                .with_hint("resume it on an engine that has its gate")
            },
        )
    }
}

/// The stop may be what kept the gate from passing, so such a verdict says nothing of the work.
fn discard_if_stopped(leased: &LeasedPlan, verdict: &Verdict) -> Result<()> {
    if verdict.judgement() == Judgement::Passed { Ok(()) } else { leased.check_stop() }
}
