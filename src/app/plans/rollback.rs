//! Undoing an applied plan.

use super::status::PlanStatus;
use crate::{Result, app::App};

impl App {
    /// Undoes the plan with a new commit on its branch.
    pub(crate) async fn rollback(&self, name: &str) -> Result<PlanStatus> {
        self.repository()?;
        let plan = self.engine.plan(self.find(name).await?).await?;
        self.interrupt_on_signal()?;
        let outcome = self.engine.rollback(&plan).await;
        Ok(PlanStatus { error: outcome.err(), ..self.status_of(plan).await? })
    }
}
