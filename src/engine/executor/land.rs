//! Apply.

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{PhaseResult, PlanExecutor, Run, guard::guarded};
use crate::{
    engine::applier::{Intent, Landing},
    lifecycle::{Command, Refusal},
    plan::error::{Error, ErrorKind, Result},
};

impl PlanExecutor {
    pub(super) async fn land(&self, run: &mut Run) -> PhaseResult {
        run.plan().approval_request().map_or(Ok(()), Err)?;
        let applier = self.parts.applier.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Plan, "there is no Applier here to land the plan")
                .with_hint("resume it on an engine that has its applier")
        })?;
        run.commit().await?;
        let candidate = run.candidate(run.plan().head().ok_or(Refusal::Unfinished)?.clone());
        // An applier may be half way through a write, so it is never dropped.
        let landing = guarded(&CancellationToken::new(), applier.apply(&candidate, run)).await?;
        Ok(run.stage(match landing {
            Landing::Landed => Command::Complete,
            Landing::Moved(tip) => Command::Retarget(tip),
        })?)
    }
}

#[async_trait]
impl Intent for Run {
    fn is_recorded(&self) -> bool {
        self.plan().is_applying()
    }

    async fn record(&mut self) -> Result<()> {
        self.check_stop()?;
        self.stage(Command::Intend)?;
        self.commit().await
    }
}
