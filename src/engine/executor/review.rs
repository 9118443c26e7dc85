//! Asking the reviewer: about one step's work, and about the whole plan's at the end.
//!
//! The work is on record before the reviewer is asked, so no fault of the reviewer's can lose it.

use std::sync::Arc;

use super::{attempt::StepTask, execution::Execution};
use crate::{
    actor::Attempt,
    engine::{
        guard::PhaseResult,
        submission::{Accepted, Submission},
        verifier::Verifier,
        verifiers::Reviewer,
    },
    lifecycle::{Command, StepMove},
    plan::{
        decision::StrategyDecision,
        error::Result,
        record::{Changeset, Outcome, StepResult},
        retry::Retry,
    },
};

impl StepTask {
    pub(super) fn is_reviewed(&self, result: &StepResult) -> bool {
        let has_reviewer = self.attempt.spec.settings.review.is_some();
        has_reviewer && self.attempt.is_an_agents() && result.changeset.is_some()
    }

    /// Records `submitted`, and gives it back with the review that passed it.
    pub(super) async fn submit_for_review(
        &mut self,
        submitted: Arc<StepResult>,
    ) -> PhaseResult<StepResult> {
        self.attempt.record(StepMove::Submitted(Arc::clone(&submitted))).await?;
        let submitted = Arc::unwrap_or_clone(submitted);
        let outcome = Outcome { usage: None, ..submitted.outcome };
        let changeset = submitted.changeset.clone();
        let input = changeset.as_ref().map(|changeset| changeset.input.clone());
        let work = Submission::new(&mut self.attempt, &self.services, input, true);
        let Accepted { outcome, review, .. } = review(work, outcome, changeset).await?;
        Ok(StepResult { outcome, review, ..submitted })
    }
}

impl Execution<'_> {
    /// Stages the review of the plan's whole change. It waits out rate limits, as a step would.
    pub(super) async fn review_plan(&mut self) -> PhaseResult {
        let mut wait_left = self.leased.plan().settings().max_wait;
        loop {
            let Err(mut error) = self.review_plan_once().await else { return Ok(()) };
            self.leased.check_stop()?;
            let Retry::Postponed(wait) = error.failure.retry else { return Err(error) };
            let Some(left) = wait_left.checked_sub(wait) else {
                error.failure.block_for_waiting_too_long();
                return Err(error);
            };
            wait_left = left;
            let until = self.executor.components.clock.after(wait);
            if !self.leased.sleep_until(until).await? {
                return Ok(());
            }
        }
    }

    /// A review that objects is staged like any other, and the plan's state machine takes it from there.
    async fn review_plan_once(&mut self) -> PhaseResult {
        self.commit().await?;
        let mut attempt = self.whole_plan_as_attempt()?;
        let plan = self.leased.plan();
        let outcome = plan.outcome_as_one_step();
        let change = plan.change_to_review();
        let stop = attempt.cancellation.clone();
        let work = Submission::new(&mut attempt, &self.services, None, true);
        let (mut reviewed, is_interrupted) =
            self.leased.attend_to_the_end(&stop, review(work, outcome, change)).await?;
        let (review, usage) = match &mut reviewed {
            Ok(accepted) => (accepted.review.take(), accepted.outcome.usage),
            Err(error) => (error.failure.review.take(), error.failure.usage.take()),
        };
        if let Some(usage) = usage {
            self.leased.stage(Command::Spend(usage))?;
        }
        match review {
            Some(review) => Ok(self.leased.stage(Command::Review(review))?),
            None if is_interrupted => Ok(()),
            None => reviewed.map(drop),
        }
    }

    fn whole_plan_as_attempt(&self) -> Result<Attempt> {
        let plan = self.leased.plan();
        let objection = plan.earlier_objection();
        Ok(Attempt {
            spec: Arc::clone(plan.spec()),
            tree: Arc::clone(plan.tree()),
            step: plan.as_one_step(),
            number: plan.review_count + 1,
            objection,
            ancestry: plan.ancestry_of_head(),
            history_guide: self.services.context()?.sandbox().history_guide(),
            tools: self.services.tools.clone(),
            cancellation: self.stop_tasks.child_token(),
            secrets: self.services.secrets.clone(),
            files: Some(self.services.context()?.files(plan.id())),
            ..Attempt::new(&plan.id().to_string(), StrategyDecision::new("review", "Review"))?
        })
    }
}

/// Has the reviewer read `changeset` in a workspace of its own.
async fn review(
    mut work: Submission<'_>,
    outcome: Outcome,
    changeset: Option<Changeset>,
) -> PhaseResult<Accepted> {
    work.outcome = Some(outcome);
    work.changeset = changeset;
    let verdict = Reviewer.verify(&mut work).await;
    work.conclude(verdict).await
}
