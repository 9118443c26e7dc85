//! The commands that only read. They take no lease, so they work while a plan runs.

use serde_json::json;

use super::{place::Place, report::evidence, rollback::rollback_line};
use crate::{
    domain::error::{Error, Result},
    hosts::wire,
    parts::store::{Filter, PlanRow},
    rules::{
        lifecycle::{Event, Plan, Refusal},
        prompt::excerpt,
        view::{decision_tree, narrate, step_table, summary},
    },
    system::clock::Clock,
};

impl Place<'_> {
    pub(super) async fn list(&self) -> Result<()> {
        let (rows, now) = (self.engine.list(&Filter::default()).await?, Clock::default().now());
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
                0 => vec![format!("There are no plans yet. Start one with: {}", self.command("run FILE"))],
                _ => rows.clone().map(line).collect(),
            },
        );
        Ok(())
    }

    pub(super) async fn status(&self, name: &str) -> Result<()> {
        let (plan, interrupted) = self.load(self.find(name).await?).await?;
        let error = plan
            .error_details()
            .map(|failure| self.with_command(failure.into(), &plan, interrupted));
        let undone = self.rolled_back(&plan).await;
        let lines = || {
            let ending = match &error {
                Some(error) => vec![format!("Stopped: {error}"), format!("Next: {}", error.hint())],
                None => vec![format!("Next: {}", self.next_command(&plan, interrupted))],
            };
            let gap = || vec![String::new()];
            [
                summary(&plan, interrupted),
                Vec::from_iter(undone.as_deref().map(rollback_line)),
                evidence(&plan),
                gap(),
                step_table(&plan, interrupted),
                gap(),
                ending,
            ]
            .concat()
        };
        self.console
            .answer(|| wire::plan(&plan, interrupted, undone.as_deref(), error.as_ref()), lines);
        Ok(())
    }

    pub(super) async fn tree(&self, name: &str) -> Result<()> {
        let (plan, interrupted) = self.load(self.find(name).await?).await?;
        let lines = || match plan.decision_root_id() {
            Some(_) => decision_tree(&plan, interrupted),
            None => vec![format!(
                "No steps are decided yet. Next: {}",
                self.next_command(&plan, interrupted)
            )],
        };
        self.console.answer(|| wire::tree(&plan, interrupted), lines);
        Ok(())
    }

    pub(super) async fn log(&self, name: &str, step: Option<&str>) -> Result<()> {
        let id = self.find(name).await?;
        let log = self.engine.log(id).await?;
        let mut plan = Plan::replay(id, log.first().map(|entry| &entry.event))?;
        let mut told = Vec::new();
        for entry in &log {
            if entry.seq > plan.version() {
                plan.apply(&entry.event);
            }
            if step.is_none_or(
                |step| matches!(&entry.event, Event::Step(key, _) if key.as_str() == step),
            ) {
                told.push((entry, narrate(&plan, entry)));
            }
        }
        let outputs = match step {
            Some(step) => self
                .engine
                .attempt_logs(&plan, step)
                .map_err(|error| self.about_steps(error, &plan))?,
            None => Vec::new(),
        };
        let document = || {
            let events: Vec<_> =
                told.iter().map(|(entry, text)| wire::event(entry, text)).collect();
            let attempts: Vec<_> = outputs
                .iter()
                .zip(1..)
                .map(|(output, number)| json!({ "number": number, "output": output }))
                .collect();
            json!({ "id": id, "events": events, "attempts": attempts })
        };
        self.console.answer(document, || {
            let events = told.iter().map(|(entry, text)| format!("{:.0}  {text}", entry.at));
            let attempts = outputs.iter().zip(1..).map(|(output, number)| {
                format!("\n--- attempt {number} ---\n{}", output.replace("\r\n", "\n").trim_end())
            });
            events.chain(attempts).collect()
        });
        Ok(())
    }

    pub(super) async fn diff(&self, name: &str, step: Option<&str>) -> Result<()> {
        let plan = self.engine.plan(self.find(name).await?).await?;
        self.console.patch(
            &self.engine.diff(&plan, step).await.map_err(|error| self.about_steps(error, &plan))?,
        )
    }

    fn about_steps(&self, error: Error, plan: &Plan) -> Error {
        match std::error::Error::source(&error).and_then(|source| source.downcast_ref()) {
            Some(Refusal::UnknownStep(_)) => {
                error.with_hint(self.command(format_args!("status {}", plan.id().short())))
            }
            _ => error,
        }
    }
}
