//! Removing what finished plans left.

use crate::{Collected, PlanId, Result, app::App};

impl App {
    /// Removes the pins and files of finished plans, and idle worktrees.
    pub(crate) async fn gc(&self) -> Result<Collected> {
        self.repository()?;
        self.engine.gc().await
    }

    /// Deletes a plan that has ended, with its record.
    pub(crate) async fn purge(&self, name: &str) -> Result<PlanId> {
        let id = self.find(name).await?;
        self.engine.purge(id).await?;
        Ok(id)
    }
}
