//! `rollback`: undoing an applied plan.

use super::{place::Place, signals::on_stop};
use crate::{
    domain::error::Result,
    hosts::wire,
    rules::{lifecycle::Plan, view::summary},
};

impl Place<'_> {
    pub(super) async fn rollback(&self, name: &str) -> Result<()> {
        self.repository()?;
        let (plan, interrupted) = self.load(self.find(name).await?).await?;
        let engine = self.engine.clone();
        on_stop(move || engine.interrupt())?;
        let outcome = self.engine.rollback(&plan).await;
        let undone = self.rolled_back(&plan).await;
        let mut lines = Vec::new();
        if outcome.is_ok() {
            lines = summary(&plan, interrupted);
            lines.push(undone.as_deref().map_or_else(
                || "Nothing to roll back: the branch holds none of the plan's changes".to_owned(),
                rollback_line,
            ));
        }
        let error = outcome.as_ref().err();
        self.console.conclude(|| wire::plan(&plan, interrupted, undone.as_deref(), error), lines);
        outcome
    }

    /// The commit that undid the plan. A plan is still shown where git cannot say.
    pub(super) async fn rolled_back(&self, plan: &Plan) -> Option<String> {
        self.engine.rolled_back(plan).await.unwrap_or_default()
    }
}

pub(super) fn rollback_line(commit: &str) -> String {
    format!("  rolled back: by {commit:.12}")
}
