//! One attempt of one step, or one review of its earlier result.

use std::{pin::pin, sync::Arc, time::SystemTime};

use serde_json::json;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::{
    PhaseResult,
    commands::{check, protect, set_up},
    crew::{Clash, Crew},
    guard::guarded,
    plan_file::Ticks,
};
use crate::{
    domain::{
        decision::Role,
        error::{Error, ErrorKind, Result},
        id::{Digest, StepKey, TreeId},
        json::check_depth,
        record::{ActorError, Changeset, Failure, Outcome, StepResult},
    },
    parts::{
        actor::Attempt,
        changeset::Replay,
        sandbox::{Purpose, Workspace},
    },
    rules::{
        lifecycle::{Inputs, Plan, Review, StepMove},
        view::listed,
    },
    system::awake::sleep_awake,
};

/// A step's inputs, and the files that they add up to, which are worked out once.
pub(super) struct SharedInputs {
    pub(super) inputs: Inputs,
    files: OnceCell<Result<TreeId, Clash>>,
}

impl From<Inputs> for SharedInputs {
    fn from(inputs: Inputs) -> Self {
        Self { inputs, files: OnceCell::new() }
    }
}

pub(super) struct Job {
    crew: Arc<Crew>,
    pub(super) attempt: Attempt,
    shared: Arc<SharedInputs>,
    earlier: Option<Arc<StepResult>>,
    is_review: bool,
    may_replay: bool,
    warnings: Vec<String>,
    /// Set for the step that ticks the plan file.
    ticks: Option<Ticks>,
}

pub(super) enum Report {
    Moved(StepMove),
    AncestorsClash(Clash),
}

impl Job {
    /// The job for a step that has just been started.
    pub(super) fn new(
        crew: &Arc<Crew>,
        plan: &Plan,
        key: &StepKey,
        shared: Arc<SharedInputs>,
        cancellation: CancellationToken,
    ) -> Option<Self> {
        let progress = plan.step(key.as_str())?;
        let attempt = Attempt {
            plan_id: plan.id(),
            spec: Arc::clone(plan.spec()),
            tree: Arc::clone(plan.tree()),
            step: plan.tree().get(key.as_str())?.clone(),
            number: progress.attempts,
            dependencies: Arc::clone(&shared.inputs.outputs),
            last_failure: progress.last_failure.clone(),
            earlier_diff: None,
            is_rerun: progress.result.is_some(),
            sandbox: None,
            tools: crew.tools.clone(),
            read_only: plan.settings().read_only,
            cancellation,
            idempotency_key: String::new(),
            files: crew.context.as_ref().map(|context| context.files(plan.id())),
        };
        Some(Self {
            ticks: (attempt.step.role == Role::Tick && attempt.step.by_hand.is_none())
                .then(|| Ticks::earned_in(plan)),
            crew: Arc::clone(crew),
            attempt,
            shared,
            earlier: progress.result.clone(),
            is_review: progress.may_stand,
            may_replay: plan.may_replay(),
            warnings: Vec::new(),
        })
    }

    pub(super) async fn run(mut self) -> (StepKey, PhaseResult<Report>) {
        let (key, limit) = (self.attempt.step.key.clone(), self.attempt.spec.settings.timeout);
        let cancellation = self.attempt.cancellation.clone();
        let mut work = pin!(self.work());
        tokio::select! {
            biased;
            report = &mut work => return (key, report),
            () = sleep_awake(limit) => cancellation.cancel(),
        }
        let mut timed_out = ActorError::failed(format!("it timed out after {limit:?}"))
            .with_hint("allow a longer timeout or split the step, then resume the plan");
        timed_out.failure.exception_type = Failure::TIMEOUT.to_owned();
        match work.await {
            Err(ActorError { failure, .. }) => {
                let Failure { message, hint, kind, exception_type, retry, .. } = *timed_out.failure;
                timed_out =
                    Failure { message, hint, kind, exception_type, retry, ..*failure }.into();
            }
            Ok(Report::Moved(too_late)) => timed_out.failure.usage = too_late.usage(),
            Ok(Report::AncestorsClash(_)) => {}
        }
        (key, Err(timed_out))
    }

    async fn work(&mut self) -> PhaseResult<Report> {
        let input = match self.input().await? {
            Some(Err(clash)) => return Ok(Report::AncestorsClash(clash)),
            input => input.and_then(Result::ok),
        };
        let attempt = &mut self.attempt;
        let fingerprint =
            self.shared.inputs.fingerprint(&attempt.tree, &attempt.step, input.as_ref());
        attempt.idempotency_key = format!("{}/{}/{fingerprint}", attempt.plan_id, attempt.step.key);
        Ok(Report::Moved(match self.earlier.clone().filter(|_| self.is_review) {
            Some(earlier) => match earlier.review(&fingerprint, input.as_ref(), self.may_replay) {
                Review::Kept => StepMove::Kept,
                Review::ToReplay(old, input) => self.replay(&earlier, old, input).await?,
                Review::Outdated(why) => StepMove::Outdated(why.to_owned()),
            },
            None => StepMove::Finished(Arc::new(self.carry_out(input, fingerprint).await?)),
        }))
    }

    /// The files that the step starts from, if the plan has any.
    async fn input(&self) -> Result<Option<Result<TreeId, Clash>>> {
        let SharedInputs { inputs, files } = &*self.shared;
        let Some(start) = &inputs.start else { return Ok(None) };
        let compose = async {
            let stacked = self.crew.stack(start, &inputs.replays).await;
            stacked.map(|trees| trees.map(|trees| trees.last().unwrap_or(start).clone()))
        };
        Ok(Some(files.get_or_try_init(|| compose).await?.clone()))
    }

    async fn carry_out(
        &mut self,
        input: Option<TreeId>,
        fingerprint: Digest,
    ) -> PhaseResult<StepResult> {
        if let Some((ticks, input)) = self.ticks.take().zip(input.clone()) {
            let output = self.crew.tick(&self.attempt.spec, &input, &ticks).await?;
            let changeset = Some(self.pinned(input, output).await?);
            return Ok(StepResult {
                outcome: Outcome::default(),
                identity: Digest::of(&changeset),
                changeset,
                fingerprint,
                warnings: Vec::new(),
            });
        }
        let began = SystemTime::now();
        let (outcome, changeset) = match (input, self.attempt.step.by_hand.clone()) {
            (Some(input), Some(edits)) => {
                let outcome = Outcome::new(json!({ "summary": "Done by hand." }));
                (outcome, Some(self.refit(&edits, &input).await?))
            }
            (Some(input), None) => self.in_sandbox(input).await?,
            (None, _) => {
                let outcome = self.act().await?;
                check(&self.attempt).await.map_err(|error| error.after(&outcome))?;
                (outcome, None)
            }
        };
        let identity = match &changeset {
            Some(changeset) => self.identity_of(changeset).await?,
            None => Digest::of(&outcome.output),
        };

        if changeset.as_ref().is_some_and(Changeset::is_empty) {
            let paths = self.crew.context()?.sandbox().changed_in_origin(began).await;
            self.warn("may have worked in your own checkout, which changed meanwhile", &paths);
        }
        Ok(StepResult {
            outcome,
            changeset,
            fingerprint,
            identity,
            warnings: std::mem::take(&mut self.warnings),
        })
    }

    async fn in_sandbox(&mut self, input: TreeId) -> PhaseResult<(Outcome, Option<Changeset>)> {
        self.attempt.earlier_diff = self.earlier_diff().await;
        let mut workspace = self.open(&input).await?;
        let prepared = match self.attempt.spec.settings.setup {
            Some(_) => Some(self.after_setup(workspace.as_mut(), &input).await?),
            None => None,
        };
        let acted = self.act().await;
        let changeset = match (self.snapshot(workspace.as_mut(), input, prepared).await, &acted) {
            (Err(error), Ok(outcome)) => return Err(ActorError::from(error).after(outcome)),
            // The actor's own failure says more than a snapshot that it spoilt.
            (changeset, _) => changeset.ok().flatten(),
        };
        let checked = match acted {
            Ok(outcome) => match self.verify(&outcome, changeset.as_ref()).await {
                Ok(()) => Ok(outcome),
                Err(error) => Err(error.after(&outcome)),
            },
            failed => failed,
        };
        workspace.close().await;
        match checked {
            Ok(outcome) => Ok((outcome, changeset)),
            Err(mut error) => {
                error.failure.changeset = changeset.filter(|changeset| !changeset.is_empty());
                Err(error)
            }
        }
    }

    /// The files as the setup left them. Its changes are no step's work, so any that git sees are pointed out.
    async fn after_setup(
        &mut self,
        workspace: &mut dyn Workspace,
        input: &TreeId,
    ) -> Result<TreeId> {
        let prepared = workspace.snapshot().await.map_err(|cause| {
            Error::caused(ErrorKind::Environment, "the setup spoilt the worktree", cause)
                .with_hint("have the setup write only files that are ignored, then resume the plan")
        })?;
        if prepared != *input {
            let paths = self
                .crew
                .changesets()?
                .paths(&Changeset::new(input.clone(), prepared.clone()))
                .await?;
            self.warn(
                "had a setup whose changes land only where the step changed the same lines",
                &paths,
            );
        }
        Ok(prepared)
    }

    async fn verify(&self, outcome: &Outcome, changeset: Option<&Changeset>) -> PhaseResult {
        if let Some(changeset) = changeset {
            if changeset.is_empty() && !outcome.denied.is_empty() {
                return Err(ActorError::denied(&listed(&outcome.denied)));
            }
            protect(&self.attempt, changeset, self.crew.changesets()?).await?;
        }
        check(&self.attempt).await
    }

    fn warn(&mut self, what: &str, paths: &[String]) {
        self.warnings.extend((!paths.is_empty()).then(|| format!("{what}: {}", listed(paths))));
    }

    /// The step and all that it needs are as they were, so its result stands if it fits the new input.
    async fn replay(
        &mut self,
        earlier: &StepResult,
        old: &Changeset,
        input: &TreeId,
    ) -> PhaseResult<StepMove> {
        match self.refit(old, input).await {
            Ok(fitted) => Ok(StepMove::Replayed(Arc::new(StepResult {
                changeset: Some(fitted),
                ..earlier.clone()
            }))),
            Err(error) if self.attempt.cancellation.is_cancelled() => Err(error),
            Err(error) => Ok(StepMove::Outdated(format!("when it was replayed, {error}"))),
        }
    }

    /// A changeset that is made already, replayed on `input` and checked there.
    async fn refit(&mut self, made: &Changeset, input: &TreeId) -> PhaseResult<Changeset> {
        let changeset = match self.crew.changesets()?.replay(made, input).await? {
            Replay::Clean(output) => self.pinned(input.clone(), output).await?,
            Replay::Conflict(paths) => {
                let message = format!("its changes conflicted in {}", listed(&paths));
                return Err(ActorError::blocked(message));
            }
        };
        let mut checked = protect(&self.attempt, &changeset, self.crew.changesets()?).await;
        if checked.is_ok() && self.attempt.checks().next().is_some() {
            let workspace = self.open(&changeset.output).await?;
            checked = check(&self.attempt).await;
            workspace.close().await;
        }
        checked.map(|()| changeset.clone()).map_err(|mut error| {
            error.failure.changeset = Some(changeset);
            error.permanent()
        })
    }

    async fn open(&mut self, tree: &TreeId) -> PhaseResult<Box<dyn Workspace>> {
        let sandbox = self.crew.context()?.sandbox();
        let workspace =
            guarded(&self.attempt.cancellation, sandbox.open(tree, Purpose::Step)).await?;
        self.attempt.sandbox = Some(workspace.root().to_owned());
        if let Some(command) = &self.attempt.spec.settings.setup
            && let Err(error) = set_up(&self.attempt, command).await
        {
            workspace.close().await;
            return Err(error);
        }
        Ok(workspace)
    }

    async fn act(&self) -> PhaseResult<Outcome> {
        let outcome =
            guarded(&self.attempt.cancellation, self.crew.actor.execute(&self.attempt)).await?;
        check_depth("its output", &outcome.output)?;
        Ok(outcome)
    }

    /// What the actor changed, less what the setup had changed when it left the files as `prepared`.
    async fn snapshot(
        &self,
        workspace: &mut dyn Workspace,
        input: TreeId,
        prepared: Option<TreeId>,
    ) -> Result<Option<Changeset>> {
        if self.attempt.read_only {
            return Ok(None);
        }
        let mut output = workspace.snapshot().await?;
        // Where the two cannot be told apart, the actor has built on the setup's change, and needs it.
        if let Some(own) = prepared.map(|prepared| Changeset::new(prepared, output.clone()))
            && let Replay::Clean(tree) = self.crew.changesets()?.replay(&own, &input).await?
        {
            output = tree;
        }
        if let Some(path) =
            self.attempt.spec.plan_file.as_ref().filter(|_| self.attempt.step.shell.is_empty())
        {
            output = self.crew.without_plan_edits(path, &input, output).await?;
        }
        self.pinned(input, output).await.map(Some)
    }

    async fn pinned(&self, input: TreeId, output: TreeId) -> Result<Changeset> {
        let (changesets, inputs) = (self.crew.changesets()?, &self.shared.inputs);
        // Any other input is the base, or an output that is pinned already.
        if !inputs.replays.is_empty() {
            changesets.pin(self.attempt.plan_id, &input).await?;
        }
        if output != input {
            changesets.pin(self.attempt.plan_id, &output).await?;
        }
        Ok(Changeset::new(input, output))
    }

    /// A diff only helps the next attempt, so one that cannot be made is left out.
    async fn earlier_diff(&self) -> Option<String> {
        let failed =
            self.attempt.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        let changeset =
            failed.or(self.earlier.as_ref().and_then(|earlier| earlier.changeset.as_ref()))?;
        let diff = self.crew.changesets().ok()?.diff(changeset).await.ok()?;
        Some(String::from_utf8_lossy(&diff).into_owned())
    }

    /// A step that ran again and made the same change has the same result, so its dependents need not.
    async fn identity_of(&self, changeset: &Changeset) -> Result<Digest> {
        if let Some((earlier, old)) =
            self.earlier.as_ref().and_then(|earlier| Some((earlier, earlier.changeset.as_ref()?)))
            && self.crew.changesets()?.replay(old, &changeset.input).await?
                == Replay::Clean(changeset.output.clone())
        {
            return Ok(earlier.identity.clone());
        }
        Ok(Digest::of(changeset))
    }
}
