//! One attempt of one step, or one recheck of its earlier result.
//!
//! The work itself is done in `pipeline.rs`. An agent's work then goes to any reviewer, in `review.rs`.

use std::{pin::pin, sync::Arc};

use serde_json::json;
use tokio::{sync::OnceCell, time::Instant};
use tokio_util::sync::CancellationToken;

use super::derived::Derivation;
use crate::{
    actor::{Attempt, ExecuteActor},
    changeset::Replay,
    engine::{
        awake::sleep_awake,
        guard::PhaseResult,
        metrics::{self, Span},
        step_services::{StepConflict, StepServices},
        submission::{Accepted, Submission},
        verifier::Verifier,
    },
    lifecycle::{Draft, Inputs, KeyOfStep, Plan, Recheck, Shortcut, StepMove},
    plan::{
        error::Result,
        id::{Digest, StepKey, TreeId},
        record::{ActorError, Changeset, Checkpoint, ExceptionType, Failure, Outcome, StepResult},
    },
};

/// A step's inputs, and the files that they add up to, which are worked out once.
pub(super) struct SharedInputs {
    pub(super) inputs: Inputs,
    files: OnceCell<Result<TreeId, StepConflict>>,
}

impl From<Inputs> for SharedInputs {
    fn from(inputs: Inputs) -> Self {
        Self { inputs, files: OnceCell::new() }
    }
}

/// A step that has been started, with all that it needs to run on a task of its own.
pub(super) struct StepTask {
    pub(super) attempt: Attempt,
    pub(super) actor: Arc<dyn ExecuteActor>,
    checkpoint: Option<Arc<Checkpoint>>,
    pub(super) services: Arc<StepServices>,
    pub(super) verifiers: Arc<[Arc<dyn Verifier>]>,
    shared: Arc<SharedInputs>,
    pub(super) earlier: Option<Arc<StepResult>>,
    pub(super) draft: Option<Draft>,
    key_of_step: KeyOfStep,
    is_recheck: bool,
    is_rebased: bool,
    may_replay: bool,
    is_gated: bool,
    /// Set if planloom works the step's change out itself. It then has the plan's first base.
    derivation: Option<(Derivation, TreeId)>,
}

/// How a task ends, if it does not fail.
pub(super) enum StepEnd {
    Moved(StepMove),
    /// The step never began, since two of its ancestors conflict.
    AncestorsConflict(StepConflict),
}

impl StepTask {
    pub(super) fn new(
        services: &Arc<StepServices>,
        verifiers: &Arc<[Arc<dyn Verifier>]>,
        actor: Arc<dyn ExecuteActor>,
        plan: &Plan,
        key: &StepKey,
        shared: Arc<SharedInputs>,
        cancellation: CancellationToken,
    ) -> Option<Self> {
        let effect = plan.effect_to_undo().map(|(_, effect)| effect);
        let (step, progress) = match effect {
            Some(effect) => (&*effect.step, &effect.undo),
            None => plan.tree().get(key.as_str()).zip(plan.step(key.as_str()))?,
        };
        let mut dependencies = Arc::clone(&shared.inputs.outputs);
        if let Some(result) = effect.and_then(|effect| effect.result.as_ref()) {
            Arc::make_mut(&mut dependencies).insert(key.clone(), result.outcome.output.clone());
        }
        let attempt = Attempt {
            plan_id: plan.id(),
            spec: Arc::clone(plan.spec()),
            tree: Arc::clone(plan.tree()),
            step: step.clone(),
            number: progress.attempts,
            failures: progress.failures,
            dependencies,
            added: Arc::clone(&shared.inputs.added),
            signal: plan.step(key.as_str()).and_then(|step| step.wait.as_ref()?.signal.clone()),
            undoes: effect.map(|effect| effect.key.clone()),
            checkpoint: None,
            move_requests: Some(services.move_requests.clone()),
            usage: Default::default(),
            last_failure: progress.last_failure.clone(),
            earlier_diff: None,
            fallback: plan.fallback(progress).cloned(),
            memory: plan.memory(step),
            ancestry: plan.ancestry(key),
            history_guide: services.context.as_ref().and_then(|it| it.sandbox().history_guide()),
            goes_on: false,
            objection: progress.objection.clone(),
            is_reviewers: false,
            sandbox: None,
            environment: Vec::new(),
            access: Default::default(),
            tools: services.tools.clone(),
            read_only: plan.settings().read_only,
            cancellation,
            idempotency_key: String::new(),
            secrets: services.secrets.clone(),
            files: services.context.as_ref().map(|context| context.files(plan.id())),
        };
        let base = || plan.first_base().map(|base| base.tree.clone());
        Some(Self {
            derivation: Derivation::of(plan, &attempt.step).and_then(|it| Some((it, base()?))),
            attempt,
            actor,
            checkpoint: progress.checkpoint.clone(),
            services: Arc::clone(services),
            verifiers: Arc::clone(verifiers),
            shared,
            earlier: progress.result.clone(),
            draft: progress.draft.clone(),
            key_of_step: plan.key_of_step(key),
            is_recheck: progress.stage.is_for_recheck(),
            is_rebased: progress.is_rebased,
            may_replay: plan.may_replay(),
            is_gated: plan.is_gated(),
        })
    }

    /// Each kind of work is boxed, here and below, so that this future is cheap to move.
    pub(super) async fn run(mut self: Box<Self>) -> (StepKey, PhaseResult<StepEnd>) {
        let began = Instant::now();
        let mut end = self.work_in_time().await;
        if let Ok(StepEnd::Moved(StepMove::Finished(result))) = &end
            && self.is_reviewed(result)
        {
            let reviewed = Box::pin(self.submit_for_review(Arc::clone(result))).await;
            end = reviewed.map(|result| StepEnd::Moved(StepMove::Finished(Arc::new(result))));
        }
        metrics::time(Span::Attempt, began.elapsed());
        (self.attempt.step.lineage().clone(), end)
    }

    /// The prompt that its attempt would get.
    pub(super) async fn prompt(mut self) -> Result<String> {
        if let Some(Ok(input)) = self.input().await? {
            self.attempt.goes_on = self.files_to_go_on_from(&input).await?.is_some();
        }
        self.attempt.earlier_diff = self.earlier_diff().await;
        Ok(self.attempt.prompt())
    }

    /// Does the work, within the step's timeout.
    async fn work_in_time(&mut self) -> PhaseResult<StepEnd> {
        let limit = self.attempt.timeout();
        let cancellation = self.attempt.cancellation.clone();
        let is_an_agents = self.attempt.is_an_agents();
        let mut work = pin!(self.work());
        tokio::select! {
            biased;
            end = &mut work => return end,
            () = sleep_awake(limit) => cancellation.cancel(),
        }
        let mut error = ActorError::failed(format!("it timed out after {limit:?}"))
            .with_hint("allow a longer timeout or split the step, then resume the plan");
        let failure = &mut *error.failure;
        failure.exception_type = ExceptionType::Timeout;
        // What it had printed, changed and consumed by then is kept.
        match work.await {
            Err(stopped) => {
                let Failure { output, changeset, keeps_files, usage, summary, notes, .. } =
                    *stopped.failure;
                *failure = Failure {
                    output,
                    changeset,
                    keeps_files,
                    usage,
                    summary,
                    notes,
                    ..failure.clone()
                };
            }
            Ok(StepEnd::Moved(too_late)) => {
                failure.usage = too_late.usage();
                if let StepMove::Finished(result) = too_late {
                    failure.changeset.clone_from(&result.changeset);
                    failure.keeps_files = is_an_agents;
                }
            }
            Ok(StepEnd::AncestorsConflict(_)) => {}
        }
        Err(error)
    }

    pub(super) fn set_idempotency_key(&mut self, key: String) {
        let saved = self.checkpoint.as_ref().filter(|checkpoint| checkpoint.key == key);
        self.attempt.checkpoint = saved.map(|checkpoint| checkpoint.value.clone());
        self.attempt.idempotency_key = key;
    }

    async fn work(&mut self) -> PhaseResult<StepEnd> {
        if let Some(key_of_step) = self.attempt.undoes.clone() {
            return Box::pin(self.undo(&key_of_step)).await;
        }
        let input = match self.input().await? {
            Some(Ok(tree)) => Some(tree),
            Some(Err(conflict)) => return Ok(StepEnd::AncestorsConflict(conflict)),
            None => None,
        };
        let attempt = &self.attempt;
        let fingerprint =
            self.shared.inputs.fingerprint(&attempt.tree, &attempt.step, input.as_ref());
        let key = self.key_of_step.with(&fingerprint);
        self.set_idempotency_key(key);
        let step_move = match self.earlier.clone() {
            Some(earlier) if self.is_recheck => {
                let Attempt { tree, step, .. } = &self.attempt;
                let wanted = self.shared.inputs.fingerprint_to_recheck(
                    tree,
                    step,
                    &earlier,
                    input.as_ref(),
                    self.is_rebased,
                );
                match earlier.recheck(&wanted, input.as_ref(), self.may_replay) {
                    Recheck::Kept => StepMove::Kept,
                    Recheck::ToReplay(old, input) => {
                        Box::pin(self.replay(&earlier, old, input, fingerprint)).await?
                    }
                    Recheck::Outdated(why) => StepMove::Outdated(why.to_owned()),
                }
            }
            _ => StepMove::Finished(Arc::new(match self.submitted(&fingerprint, input.as_ref()) {
                Some(result) => result,
                None => self.carry_out(input, fingerprint).await?,
            })),
        };
        Ok(StepEnd::Moved(step_move))
    }

    /// The work of an earlier attempt, if it lacks only its review, and was done for this step and input.
    fn submitted(&self, fingerprint: &Digest, input: Option<&TreeId>) -> Option<StepResult> {
        let Some(Draft::Submitted(submitted)) = &self.draft else { return None };
        let its_input = submitted.changeset.as_ref().map(|changeset| &changeset.input);
        if submitted.fingerprint != *fingerprint || its_input != input {
            return None;
        }
        let mut result = StepResult::clone(submitted);
        // That was counted when it was first submitted.
        result.outcome.usage = None;
        Some(result)
    }

    /// The files that the step starts from, if the plan has any.
    async fn input(&self) -> Result<Option<Result<TreeId, StepConflict>>> {
        let SharedInputs { inputs, files } = &*self.shared;
        let Some(start) = &inputs.start else { return Ok(None) };
        let compose = async || {
            if let Some(Shortcut { start, replays }) = &inputs.shortcut
                && let Ok(trees) = self.services.stack(start, replays).await?
            {
                return Ok(Ok(trees.last().unwrap_or(start).clone()));
            }
            // Only a replay in plan order names the later of two steps that conflict.
            let stacked = self.services.stack(start, &inputs.replays).await?;
            Result::<_>::Ok(stacked.map(|trees| trees.last().unwrap_or(start).clone()))
        };
        Ok(Some(files.get_or_try_init(compose).await?.clone()))
    }

    async fn carry_out(
        &mut self,
        input: Option<TreeId>,
        fingerprint: Digest,
    ) -> PhaseResult<StepResult> {
        let derivation = self.derivation.take();
        let is_derived = derivation.is_some();
        let Accepted { outcome, changeset, warnings, review } =
            match (input, derivation, self.attempt.step.by_hand.clone()) {
                (Some(input), Some((derivation, base)), _) => {
                    Box::pin(self.derive(&derivation, input, &base)).await?
                }
                (Some(input), None, Some(edits)) => Accepted {
                    outcome: Outcome::new(json!({ "summary": "Done by hand." })),
                    ..Box::pin(self.refit(&edits, &input)).await?
                },
                (input, ..) => Box::pin(self.act(input)).await?,
            };
        let identity = match &changeset {
            Some(_) if is_derived => Digest::of(&changeset),
            Some(changeset) => self.identity_of(changeset).await?,
            None => StepResult::identity_of_output(
                &self.attempt.step,
                &outcome.output,
                self.earlier.as_deref(),
            ),
        };
        // A warning names files, and a name may hold a secret.
        let warnings = warnings.iter().map(|it| self.attempt.secrets.hide(it.as_bytes())).collect();
        Ok(StepResult { outcome, changeset, fingerprint, identity, warnings, review })
    }

    pub(super) fn submission(&mut self, input: Option<TreeId>) -> Submission<'_> {
        // An input that needs no replay is the base, or one step's output.
        let is_input_pinned = self.shared.inputs.replays.is_empty();
        Submission::new(&mut self.attempt, &self.services, input, is_input_pinned)
    }

    async fn derive(
        &mut self,
        derivation: &Derivation,
        input: TreeId,
        base: &TreeId,
    ) -> PhaseResult<Accepted> {
        let output = derivation.apply(self.services.changesets()?, &input, base).await?;
        let mut work = self.submission(Some(input.clone()));
        work.keep(input, output).await?;
        work.conclude(Ok(())).await
    }

    /// The step and all that it needs are as they were, so its result holds if it fits the new input.
    async fn replay(
        &mut self,
        earlier: &StepResult,
        old: &Changeset,
        input: &TreeId,
        fingerprint: Digest,
    ) -> PhaseResult<StepMove> {
        let fitted = match self.refit(old, input).await {
            Ok(fitted) => fitted,
            Err(error) if self.attempt.cancellation.is_cancelled() => return Err(error),
            Err(error) => return Ok(StepMove::Outdated(format!("when it was replayed, {error}"))),
        };
        let mut result = StepResult { changeset: fitted.changeset, fingerprint, ..earlier.clone() };
        result.warnings.retain(|warning| warning != StepResult::UNTESTED_REPLAY);
        if !self.is_gated && self.attempt.checks().next().is_none() && !old.is_empty() {
            result.warnings.push(StepResult::UNTESTED_REPLAY.to_owned());
        }
        Ok(StepMove::Replayed(Arc::new(result)))
    }

    /// A step that ran again and made the same change has the same result, so its dependents need not run.
    async fn identity_of(&self, changeset: &Changeset) -> Result<Digest> {
        if let Some(earlier) = &self.earlier
            && let Some(old) = &earlier.changeset
            && self.services.changesets()?.replay(old, &changeset.input).await?
                == Replay::Clean(changeset.output.clone())
        {
            return Ok(earlier.identity.clone());
        }
        Ok(Digest::of(changeset))
    }
}
