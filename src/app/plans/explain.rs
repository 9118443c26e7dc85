//! Telling how a plan or one of its steps went.

use tokio::task::block_in_place;

use super::status::PlanStatus;
use crate::{
    Error, Plan, Refusal, Result,
    app::{
        App,
        view::{AttemptRecord, Diffstats, History, ReportWriter, StepHistory, explanation},
    },
};

/// The page to read in the morning.
pub(crate) struct PlanReport {
    pub status: PlanStatus,
    /// What a person should look at, the gravest first.
    pub attention: Vec<String>,
    pub markdown: Vec<String>,
}

/// Why a step exists, how it went, and what depends on it.
pub(crate) struct StepExplanation {
    pub step: StepHistory,
    pub stats: Diffstats,
    pub lines: Vec<String>,
}

/// What one attempt was told, printed and changed.
pub(crate) struct AttemptDetails<'a> {
    pub attempt: &'a AttemptRecord,
    pub prompt: String,
    pub output: String,
    pub patch: Result<Vec<u8>>,
}

impl App {
    pub(crate) async fn report(&self, name: &str) -> Result<PlanReport> {
        let (status, history) = self.history(self.find(name).await?).await?;
        let plan = &status.plan;
        let changesets = plan.steps().filter_map(|(_, progress)| progress.latest_changeset());
        let stats = self.diffstats(plan, changesets).await;
        let writer = ReportWriter {
            plan,
            interrupted: status.interrupted,
            history: &history,
            stats: &stats,
            next: &status.next,
        };
        let attention = writer.attention();
        let markdown = writer.markdown();
        Ok(PlanReport { status, attention, markdown })
    }

    pub(crate) async fn explain(
        &self,
        name: &str,
        key: &str,
    ) -> Result<(PlanStatus, StepExplanation)> {
        let (status, history) = self.history(self.find(name).await?).await?;
        let step = self.find_step(&status.plan, &history, key)?;
        let explained = self.explain_step(&status, step).await;
        Ok((status, explained))
    }

    /// The prompt that the step `key` would get if it started now.
    pub(crate) async fn prompt(&self, name: &str, key: &str) -> Result<String> {
        let plan = self.engine.plan(self.find(name).await?).await?;
        self.engine.prompt(&plan, key).await
    }

    /// As [`Self::explain`], for a caller that has the step's history already.
    pub(crate) async fn explain_step(
        &self,
        status: &PlanStatus,
        step: StepHistory,
    ) -> StepExplanation {
        let stats = self.diffstats(&status.plan, step.changesets()).await;
        let lines = explanation(&status.plan, status.interrupted, &step, &stats);
        StepExplanation { step, stats, lines }
    }

    /// The step's attempt with this `number`, or else its latest.
    pub(crate) async fn attempt_details<'a>(
        &self,
        plan: &Plan,
        step: &'a StepHistory,
        number: Option<u32>,
    ) -> Option<AttemptDetails<'a>> {
        let attempt =
            step.attempts.iter().rfind(|it| number.is_none_or(|number| it.number == number))?;
        let (prompt, output) = block_in_place(|| {
            self.engine.transcript(plan.id(), step.decision.lineage(), attempt.number)
        });
        let patch = self.engine.patch(plan, attempt.changeset()).await;
        Some(AttemptDetails { attempt, prompt, output, patch })
    }

    /// The step with this key, which may have dropped out of the plan.
    pub(super) fn find_step(
        &self,
        plan: &Plan,
        history: &History,
        key: &str,
    ) -> Result<StepHistory> {
        history.find(plan, key).ok_or_else(|| {
            let hint = self.command(format_args!("status {}", plan.id().short()));
            Error::from(Refusal::UnknownStep(key.into())).with_hint(hint)
        })
    }
}
