//! Pausing a plan, whoever is driving it.

use super::handle::Engine;
use crate::{
    lifecycle::{Command, Plan, Request, decide},
    plan::{error::Result, id::PlanId},
};

impl Engine {
    /// Lets the plan's running attempts finish, and starts no more. It returns once that is on record.
    ///
    /// The plan then waits, and the call that drives it fails with [`Paused`](crate::ErrorKind::Paused).
    /// Workers leave it alone, and it stays paused through corrections and signals. [`run`](Self::run)
    /// carries it on. Its child plans are not paused.
    pub async fn pause(&self, id: PlanId) -> Result<Plan> {
        self.request_pause(id, Request::Pause).await
    }

    /// As [`Self::pause`], but it stops the running attempts too, at no cost to their retries.
    pub async fn pause_now(&self, id: PlanId) -> Result<Plan> {
        self.request_pause(id, Request::PauseNow).await
    }

    async fn request_pause(&self, id: PlanId, request: Request) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move {
            let plan = engine.plan(id).await?;
            engine.check_reach(&plan).await?;
            engine.check_target_kind(&plan)?;
            decide(&plan, Command::Pause)?;
            let plan = engine.send_and_wait(id, request).await?;
            if !plan.is_paused() {
                // It may have ended, or begun to land, before the request reached it.
                decide(&plan, Command::Pause)?;
            }
            Ok(plan)
        })
        .await
    }
}
