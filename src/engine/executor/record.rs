//! Turning what attempts report into moves of their steps.

use std::sync::Arc;

use super::{
    attempt::StepEnd,
    execution::{Ended, Execution, RunningTask},
};
use crate::{
    actor::progress::MoveRequest,
    engine::{guard::PhaseResult, recovery::FailureRecord},
    lifecycle::{Command, Phase, Refusal, StepMove, StepProgress, actors_of},
    plan::{
        decision::StrategyDecision,
        error::{Error, Result},
        id::StepKey,
        record::{ActorError, ExceptionType, PlanSpec, StepResult},
    },
};

/// A tree that has grown past this many steps is no longer shared with attempts as it grows.
const LARGE_TREE: usize = 1000;

impl Execution<'_> {
    /// The command that makes `step_move`: of the step, or of its undo.
    pub(super) fn command_for(&self, key: StepKey, step_move: StepMove) -> Command {
        if self.leased.plan().is_undoing() {
            return Command::UndoStep(step_move);
        }
        Command::Step(key, step_move)
    }

    /// The step `key` and how far it has come, or else its undo.
    fn step(&self, key: &StepKey) -> Option<(&StrategyDecision, &StepProgress)> {
        let plan = self.leased.plan();
        match plan.effect_to_undo() {
            Some((_, effect)) => Some((&effect.step, &effect.undo)),
            None => plan.tree().get(key.as_str()).zip(plan.step(key.as_str())),
        }
    }

    pub(super) async fn commit(&mut self) -> Result<()> {
        self.leased.commit().await?;
        for saved in self.saving.drain(..) {
            _ = saved.send(());
        }
        Ok(())
    }

    /// Stages `first`, and any other requested moves that are waiting. One from an attempt that has ended is dropped.
    pub(super) fn stage_requested_moves(&mut self, first: MoveRequest) {
        let mut next = Some(first);
        while let Some(MoveRequest { lineage, attempt, step_move, saved }) = next {
            if let Some(key) = self.tasks.get(&lineage).map(|task| task.key.clone())
                && self.step(&key).is_some_and(|(_, progress)| progress.attempts == attempt)
                && self.leased.stage(self.command_for(key, step_move)).is_ok()
            {
                self.saving.push(saved);
            }
            next = self.move_requests.try_recv().ok();
        }
    }

    pub(super) async fn record(&mut self, (lineage, end): Ended) -> Result<()> {
        let Some(RunningTask { key, is_interrupted, .. }) = self.tasks.remove(&lineage) else {
            return Ok(());
        };
        let error = match end {
            Ok(StepEnd::Moved(step_move)) => {
                let step_move = self.unless_needless(&key, step_move).await?;
                match self.stage_move(&key, step_move).await? {
                    Ok(()) => return Ok(()),
                    Err(error) => error,
                }
            }
            Ok(StepEnd::AncestorsConflict(conflict)) => {
                let is_current = self.step(&key).is_some_and(|(_, it)| !it.stage.is_stale());
                self.leased.stage(Command::Step(key.clone(), StepMove::Withdrawn))?;
                self.last_inputs = None;
                return if is_current {
                    self.services.resolve(self.leased, conflict, Some(&key)).await
                } else {
                    Ok(())
                };
            }
            // The stop is what ended it, so it costs no retry.
            Err(error) if self.leased.stop_token().is_cancelled() => {
                return self.stage_stopped(key, error);
            }
            Err(error) if is_interrupted => {
                self.stage_stopped(key.clone(), error)?;
                return self.leased.stage(Command::Step(key, StepMove::Interrupted));
            }
            Err(error) => error,
        };
        let failed = self.failed(&key, error);
        self.leased.stage(self.command_for(key, failed))
    }

    /// Stages the move that ends an attempt or a recheck. The inner error says why its result cannot be taken.
    async fn stage_move(&mut self, key: &StepKey, mut step_move: StepMove) -> Result<PhaseResult> {
        let mut has_added = false;
        let usage = step_move.usage();
        let refused = |error: Error| {
            let mut error = ActorError::from(error);
            error.failure.usage = usage;
            Ok(Err(error))
        };
        if let StepMove::Finished(result) = &step_move {
            has_added = !result.outcome.added.is_empty();
            match self.admit_result(key, result).await {
                Ok(admitted) => step_move = admitted,
                Err(error) => return refused(error),
            }
        }
        let is_outdated = matches!(step_move, StepMove::Outdated(_));
        let without_repairs = self.leased.plan().without_stale_repairs(key, &step_move);
        match self.leased.try_stage(self.command_for(key.clone(), step_move)) {
            Err(refusal @ (Refusal::CannotAdd(_) | Refusal::Invalid(_))) => {
                let hint = "mend the actor or correct the step, then resume the plan";
                return refused(Error::from(refusal).with_hint(hint));
            }
            staged => staged?,
        }
        let plan = self.leased.plan();
        if has_added && plan.tree().decisions().len() > LARGE_TREE {
            self.frozen_tree.get_or_insert_with(|| Arc::clone(plan.tree()));
        }
        if is_outdated {
            self.last_inputs = None;
        }
        if let Some(tree) = without_repairs {
            self.leased.stage(Command::Decide(Arc::new(tree?)))?;
        }
        Ok(Ok(()))
    }

    /// The move for a new result, unless it asks for steps or a child that could not run.
    async fn admit_result(&mut self, key: &StepKey, result: &Arc<StepResult>) -> Result<StepMove> {
        let plan = self.leased.plan();
        let components = &self.executor.components;
        let added = &result.outcome.added;
        let child = result.outcome.child.as_deref();
        if plan.is_undoing() && (child.is_some() || !added.is_empty()) {
            return Err(Error::validation("an undo can neither add steps nor start a child plan"));
        }
        components.check_actors(&actors_of(plan.spec(), added))?;
        components.check_commands(added.iter().flat_map(|it| it.shell.iter().chain(&it.checks)))?;
        match child {
            None => Ok(StepMove::Finished(Arc::clone(result))),
            // What it built on has been taken back, so it runs again before it starts anything.
            Some(_) if self.step(key).is_some_and(|(_, it)| it.stage.is_stale()) => {
                Ok(StepMove::Withdrawn)
            }
            Some(spec) => self.delegation(key, spec.clone(), result).await,
        }
    }

    async fn delegation(
        &mut self,
        key: &StepKey,
        spec: PlanSpec,
        result: &StepResult,
    ) -> Result<StepMove> {
        let plan = self.leased.plan();
        let courier = self.leased.courier.as_ref().ok_or_else(|| {
            Error::validation("only an Engine can start a child plan")
                .with_hint("run the plan on an Engine")
        })?;
        let origin = courier.admit_child(plan, key, spec).await?;
        let mut result = result.clone();
        result.outcome.child = None;
        Ok(StepMove::Delegated {
            child: plan.id().child(&plan.key_of_step(key).with(&result.fingerprint)),
            plan: Arc::new(origin),
            result: Arc::new(result),
        })
    }

    fn failed(&mut self, key: &StepKey, mut error: ActorError) -> StepMove {
        if let Some((step, progress)) = self.step(key)
            && !self.leased.plan().is_undoing()
        {
            let now = self.executor.components.clock.now();
            self.leased.plan().hand_over(step, progress, &mut error, now);
        }
        let ActorError { mut failure, source, .. } = error;
        let plan = self.leased.plan();
        let components = &self.executor.components;
        failure.step = Some(key.clone());
        let step = self.step(key);
        let record = FailureRecord {
            plan_id: plan.id(),
            phase: Phase::Execute,
            count: step.map_or(0, |(_, progress)| progress.failures) + 1,
            failure: (*failure).clone(),
        };
        let delay = components.recovery.as_ref().zip(step).and_then(|(recovery, (step, _))| {
            recovery.retry_delay(&plan.retry_policy(step), &record)
        });
        match source {
            Some(source) => self.sources.insert(key.clone(), source),
            None => self.sources.remove(key),
        };
        self.leased.report(record);
        StepMove::Failed {
            failure: failure.into(),
            retry_at: delay.map(|delay| components.clock.after(delay)),
        }
    }

    /// Stops the attempts in flight, and keeps the result or the checkpoint of any that gives one all the same.
    ///
    /// The run is ending for another reason, which no error here must hide.
    pub(super) async fn wind_down(&mut self) {
        self.withdraw_starts();
        self.stop_tasks.cancel();
        while !self.running.is_empty() {
            if !self.saving.is_empty() && self.commit().await.is_err() {
                self.saving.clear();
            }
            tokio::select! {
                biased;
                Some(request) = self.move_requests.recv() => self.stage_requested_moves(request),
                Some(joined) = self.running.join_next() => {
                    if let Ok(ended) = joined {
                        self.keep_what_is_left(ended).await;
                    }
                }
            }
        }
    }

    /// Takes back the starts that are staged, and gives up any place in the queue for room.
    pub(super) fn withdraw_starts(&mut self) {
        for (task, _permit) in std::mem::take(&mut self.starting) {
            _ = self.leased.stage(Command::Step(task.attempt.step.key, StepMove::Withdrawn));
        }
        self.admission = None;
    }

    async fn keep_what_is_left(&mut self, (lineage, end): Ended) {
        let Some(RunningTask { key, .. }) = self.tasks.remove(&lineage) else { return };
        match end {
            Ok(StepEnd::Moved(step_move)) => _ = self.stage_move(&key, step_move).await,
            Ok(StepEnd::AncestorsConflict(_)) => {}
            Err(error) => _ = self.stage_stopped(key, error),
        }
    }

    /// An attempt that was stopped leaves no failure on record. But it has been paid for, and may leave files.
    fn stage_stopped(&mut self, key: StepKey, stopped: ActorError) -> Result<()> {
        let failure = *stopped.failure;
        if let Some(usage) = failure.usage {
            self.leased.stage(Command::Spend(usage))?;
        }
        // Work that was with the reviewer is on record already.
        let was_submitted = failure.exception_type == ExceptionType::Review;
        match failure.changeset {
            Some(changeset) if failure.keeps_files && !was_submitted => {
                self.leased.stage(Command::Step(key, StepMove::Stopped(changeset)))
            }
            _ => Ok(()),
        }
    }
}
