//! Calling a plan off, whoever is driving it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    Engine,
    service::{LifecycleService, retry_transient},
};
use crate::{
    lifecycle::{Command, Plan, Request, decide},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
    },
    store::Envelope,
};

/// An owner that has not answered may be suspended. After this its steps are stopped for it.
const STOP_STEPS_AFTER: Duration = Duration::from_secs(1);
/// And after this its lease is taken away.
const EVICT_AFTER: Duration = Duration::from_secs(5);

impl Engine {
    /// Calls a plan off, and returns once its owner, in this process or another, has stopped or been replaced.
    ///
    /// Its children are called off too. Nothing is reversed: for that, [`undo`](Self::undo) it.
    pub async fn cancel(&self, id: PlanId) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move { engine.call_off(id).await }).await
    }

    async fn call_off(&self, id: PlanId) -> Result<Plan> {
        let plan = self.plan(id).await?;
        self.check_reach(&plan).await?;
        decide(&plan, Command::Cancel)?;
        let envelope = Envelope::from(Request::Cancel);
        self.send(id, &envelope).await?;
        let cancelled = self.await_cancel(id).await;
        if cancelled.is_err() {
            // Left standing, the request would cancel the plan whenever that next became possible.
            retry_transient(|| self.store().withdraw(id, envelope.id)).await?;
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
