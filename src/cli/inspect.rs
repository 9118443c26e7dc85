//! The commands that show where plans stand. They take no lease, so they work while a plan runs.

use serde_json::json;

use super::{args::TreeFormat, ending::evidence, place::Place, rollback::rollback_line};
use crate::{
    app::{
        site::Account,
        view::{decision_tree, mermaid, step_table, summary},
        wire,
    },
    plan::{error::Result, text::excerpt},
    store::{Filter, PlanRow, clock::Clock},
};

impl Place<'_> {
    pub(super) async fn list(&self, mut filter: Filter, before: Option<&str>) -> Result<()> {
        if let Some(name) = before {
            filter.before = Some(self.find(name).await?);
        }
        let is_narrowed =
            filter.state.is_some() || filter.before.is_some() || filter.limit == Some(0);
        let (rows, now) = (self.engine.list(&filter).await?, Clock::default().now());
        let rows = rows.iter().map(|row| (row, row.is_interrupted(now)));
        let line = |(row, interrupted): (&PlanRow, bool)| {
            let state =
                if interrupted { "interrupted".to_owned() } else { row.standing.state.to_string() };
            format!(
                "{}  {:.0}  {:10}  {state:11}  {}",
                row.id.short(),
                row.created_at,
                row.standing.phase,
                excerpt(&row.title)
            )
        };
        self.console.answer(
            || json!({ "plans": rows.clone().map(|(row, interrupted)| wire::row(row, interrupted)).collect::<Vec<_>>() }),
            || match rows.len() {
                0 if is_narrowed => Vec::new(),
                0 => vec![format!("There are no plans yet. Start one with: {}", self.command("run FILE"))],
                _ => rows.clone().map(line).collect(),
            },
        );
        Ok(())
    }

    pub(super) async fn status(&self, name: &str) -> Result<()> {
        let account = self.account(self.find(name).await?).await?;
        let (plan, interrupted) = (&account.plan, account.interrupted);
        let lines = || {
            let ending = match &account.error {
                Some(error) => vec![format!("Stopped: {error}"), format!("Next: {}", error.hint())],
                None => vec![format!("Next: {}", account.next)],
            };
            let gap = || vec![String::new()];
            [
                summary(plan, interrupted),
                Vec::from_iter(account.rolled_back.as_deref().map(rollback_line)),
                evidence(plan),
                gap(),
                step_table(plan, interrupted),
                gap(),
                ending,
            ]
            .concat()
        };
        self.console.answer(|| account.document(), lines);
        Ok(())
    }

    pub(super) async fn tree(&self, name: &str, format: TreeFormat) -> Result<()> {
        let Account { plan, interrupted, next, .. } = self.account(self.find(name).await?).await?;
        let lines = || match (format, plan.decision_root_id()) {
            (TreeFormat::Mermaid, _) => mermaid(&plan, interrupted),
            (TreeFormat::Text, Some(_)) => decision_tree(&plan, interrupted),
            (TreeFormat::Text, None) => vec![format!("No steps are decided yet. Next: {next}")],
        };
        let document = || {
            let mut document = wire::tree(&plan, interrupted);
            if let TreeFormat::Mermaid = format {
                document["mermaid"] = lines().join("\n").into();
            }
            document
        };
        self.console.answer(document, lines);
        Ok(())
    }
}
