//! `rollback`: undoing an applied plan.

use super::{place::Place, signals::on_stop};
use crate::{app::view::summary, plan::error::Result};

impl Place<'_> {
    pub(super) async fn rollback(&self, name: &str) -> Result<()> {
        self.repository()?;
        let plan = self.engine.plan(self.find(name).await?).await?;
        let engine = self.engine.clone();
        on_stop(move || engine.interrupt())?;
        let outcome = self.engine.rollback(&plan).await;
        let mut account = self.account_of(plan).await?;
        account.error = outcome.err();
        let mut lines = Vec::new();
        if account.error.is_none() {
            lines = summary(&account.plan, account.interrupted);
            lines.push(account.rolled_back.as_deref().map_or_else(
                || "Nothing to roll back: the branch holds none of the plan's changes".to_owned(),
                rollback_line,
            ));
        }
        self.console.conclude(|| account.document(), lines);
        account.error.map_or(Ok(()), Err)
    }
}

pub(super) fn rollback_line(commit: &str) -> String {
    format!("  rolled back: by {commit:.12}")
}
