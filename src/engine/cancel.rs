//! Calling a plan off, whoever is driving it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    Engine,
    service::{LifecycleService, retry_transient},
};
use crate::{
    lifecycle::{Command, Plan, decide},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
    },
};

/// An owner that has not answered may be suspended. After this its steps are stopped for it.
const STOP_STEPS_AFTER: Duration = Duration::from_secs(1);
/// And after this its lease is taken away.
const EVICT_AFTER: Duration = Duration::from_secs(5);

impl Engine {
    /// Calls a plan off, and returns once its owner, in this process or another, has stopped or been replaced.
    pub async fn cancel(&self, id: PlanId) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move { engine.call_off(id).await }).await
    }

    async fn call_off(&self, id: PlanId) -> Result<Plan> {
        let plan = self.plan(id).await?;
        self.check_reach(&plan).await?;
        decide(&plan, Command::Cancel)?;
        retry_transient(|| self.store().request_cancel(id)).await?;
        let cancelled = self.await_cancel(id).await;
        if cancelled.is_err() {
            // Left standing, the request would cancel the plan whenever that next became possible.
            self.0.service.withdraw_cancel(id).await?;
        }
        cancelled
    }

    async fn await_cancel(&self, id: PlanId) -> Result<Plan> {
        let asked = Instant::now();
        loop {
            match self.drive(id, |leased| leased.stage(Command::Cancel).map(|()| None)).await {
                Err(error)
                    if error.kind() == ErrorKind::Held
                        && !self.0.components.stop.is_cancelled() => {}
                ended => return ended,
            }
            if asked.elapsed() >= STOP_STEPS_AFTER {
                // The owner may have begun to apply it meanwhile, and must then be left to finish.
                decide(&self.plan(id).await?, Command::Cancel)?;
                if let Some(context) = &self.0.components.context {
                    context.sandbox().recover(id).await?;
                }
            }
            if asked.elapsed() >= EVICT_AFTER {
                self.0.service.release(&self.row(id).await?.lease()).await?;
            }
            sleep(Duration::from_millis(100)).await;
        }
    }
}
