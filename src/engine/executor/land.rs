//! Apply.

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{leased::LeasedPlan, phases::PlanExecutor};
use crate::engine::guard::{PhaseResult, guarded};
use crate::{
    engine::applier::{Intent, Landing},
    lifecycle::{Command, Refusal},
    plan::error::{Error, ErrorKind, Result},
};

impl PlanExecutor {
    pub(super) async fn land(&self, leased: &mut LeasedPlan) -> PhaseResult {
        leased.plan().approval_request().map_or(Ok(()), Err)?;
        let applier = self.components.applier.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Plan, "there is no Applier here to land the plan")
                .with_hint("resume it on an engine that has its applier")
        })?;
        leased.commit().await?;
        let candidate = leased.candidate(leased.plan().head().ok_or(Refusal::Unfinished)?.clone());
        if leased.turn.is_none() && !leased.plan().is_applying() {
            let stop = &candidate.cancellation;
            let turn = leased.attend(stop, guarded(stop, applier.take_turn(&candidate))).await?;
            let Some(turn) = turn.transpose()? else {
                leased.take_all_requests();
                return Ok(());
            };
            leased.turn = Some(turn);
        }
        // An applier may be half way through a write, so it is never dropped.
        let landing = guarded(&CancellationToken::new(), applier.apply(&candidate, leased)).await?;
        Ok(leased.stage(match landing {
            Landing::Landed => Command::Complete,
            Landing::Moved(tip) => Command::Retarget(tip),
        })?)
    }
}

#[async_trait]
impl Intent for LeasedPlan {
    fn is_recorded(&self) -> bool {
        self.plan().is_applying()
    }

    async fn record(&mut self) -> Result<()> {
        self.check_stop()?;
        self.stage(Command::Intend)?;
        self.commit().await
    }
}
