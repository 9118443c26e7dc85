//! Telling how a plan or one of its steps went.

use tokio::task::block_in_place;

use super::{diff::DiffRequest, status::PlanStatus};
use crate::{
    Error, Plan, PlanId, Refusal, Result,
    agent::readable,
    app::{
        App,
        view::{
            AttemptRecord, Attention, Diffstats, History, ReportWriter, StepHistory, explanation,
            target_line,
        },
    },
};

/// The page to read in the morning.
pub(crate) struct PlanReport {
    pub status: PlanStatus,
    /// What a person should look at, the gravest first.
    pub attention: Vec<String>,
    pub markdown: Vec<String>,
}

/// Who a report is for.
#[derive(PartialEq)]
pub(in crate::app) enum Reader {
    AtTheRepository,
    OfAPullRequest,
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
        self.write_report(self.find(name).await?, Reader::AtTheRepository).await
    }

    pub(in crate::app) async fn write_report(
        &self,
        id: PlanId,
        reader: Reader,
    ) -> Result<PlanReport> {
        let (status, history) = self.history(id).await?;
        let plan = &status.plan;
        let interrupted = status.interrupted;
        let changesets = plan.steps().filter_map(|(_, progress)| progress.latest_changeset());
        let stats = self.diffstats(plan, changesets).await;
        // The report is written even where the plan's files cannot be read.
        let new_dependencies = &self.new_dependencies(plan).await.unwrap_or_default();
        let attention =
            Attention { plan, interrupted, history: &history, new_dependencies }.items();
        let writer = ReportWriter {
            plan,
            interrupted,
            history: &history,
            stats: &stats,
            attention: &attention,
            target: target_line(plan, status.moved_target.as_ref()),
            next: if reader == Reader::AtTheRepository { Some(&status.next) } else { None },
        };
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
        history: &History,
        key: &str,
        step: &'a StepHistory,
        number: Option<u32>,
    ) -> Option<AttemptDetails<'a>> {
        let attempt =
            step.attempts.iter().rfind(|it| number.is_none_or(|number| it.number == number))?;
        let (prompt, output) = block_in_place(|| {
            self.engine.transcript(plan.id(), step.decision.lineage(), attempt.number)
        });
        let output = if attempt.decision.needs_agent() { readable(&output) } else { output };
        let request = DiffRequest {
            step: Some(key.to_owned()),
            attempt: Some(attempt.number),
            only_to_read: true,
            ..DiffRequest::default()
        };
        let patch = self.diff_of(plan, history, &request).await;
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
