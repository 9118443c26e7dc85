//! Asking the gate: about the base before any agent is paid, and about the head at the end.

use super::{PhaseResult, PlanExecutor, Run, guard::guarded};
use crate::{
    engine::gate::Gate,
    lifecycle::{Command, Plan, Refusal},
    plan::{
        error::{Error, ErrorKind, Result},
        id::Digest,
        record::{Head, Judgement, Verdict},
    },
};

impl PlanExecutor {
    pub(super) async fn preflight(&self, run: &mut Run) -> PhaseResult {
        if !run.plan().needs_preflight() || run.plan().approval().is_some() {
            return Ok(());
        }
        run.commit().await?;
        let base = run.plan().base().cloned();
        let candidate = run.candidate(Head { digest: Digest::of(&base), revision: base });
        let Some(verdict) =
            guarded(&candidate.cancellation, self.gate(run.plan())?.preflight(&candidate)).await?
        else {
            return Ok(());
        };
        discard_if_stopped(run, &verdict)?;
        run.stage(Command::Preflight(verdict.clone()))?;
        if verdict.judgement() == Judgement::Passed {
            return Ok(());
        }
        let remedy = verdict.cause().map_or("fix the test command", |check| &check.remedy);
        let message =
            format!("no agent was called, since on the base the gate {}", verdict.headline());
        let hint = format!("{remedy}; or, if this plan creates the tests, add --no-preflight");
        Err(Error::new(ErrorKind::CouldNotMeasure, message).with_hint(hint).into())
    }

    pub(super) async fn judge(&self, run: &mut Run) -> PhaseResult {
        run.commit().await?;
        let candidate = run.candidate(run.plan().head().ok_or(Refusal::Unfinished)?.clone());
        let verdict =
            guarded(&candidate.cancellation, self.gate(run.plan())?.judge(&candidate)).await?;
        discard_if_stopped(run, &verdict)?;
        Ok(run.stage(Command::Judge(verdict))?)
    }

    fn gate(&self, plan: &Plan) -> Result<&dyn Gate> {
        self.parts.gate.as_deref().filter(|gate| gate.judges(plan.settings())).ok_or_else(|| {
            Error::new(
                ErrorKind::CouldNotMeasure,
                "the plan needs a verdict, and there is no Gate here to give one",
            )
            .with_hint("resume it on an engine that has its gate")
        })
    }
}

/// The stop may be what kept the gate from passing, so such a verdict says nothing of the work.
fn discard_if_stopped(run: &Run, verdict: &Verdict) -> Result<()> {
    if verdict.judgement() == Judgement::Passed { Ok(()) } else { run.check_stop() }
}
