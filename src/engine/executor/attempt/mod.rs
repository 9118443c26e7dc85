//! One attempt of one step, or one review of its earlier result.

mod idle;
mod replay;
mod workspace;

use std::{pin::pin, sync::Arc};

use serde_json::json;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::{
    PhaseResult,
    commands::check,
    crew::{Clash, Crew},
    guard::guarded,
};
use crate::{
    actor::Attempt,
    changeset::Replay,
    engine::awake::sleep_awake,
    import::Ticks,
    lifecycle::{Inputs, Plan, Review, StepMove},
    plan::{
        decision::Role,
        error::Result,
        id::{Digest, StepKey, TreeId},
        json::check_depth,
        record::{ActorError, Changeset, Failure, Outcome, StepResult},
        text::listed,
    },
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
    is_gated: bool,
    warnings: Vec<String>,
    /// For the step that ticks the plan file: what to tick, and the plan's first base.
    ticks: Option<(Ticks, TreeId)>,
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
            environment: Vec::new(),
            tools: crew.tools.clone(),
            read_only: plan.settings().read_only,
            cancellation,
            idempotency_key: String::new(),
            secrets: crew.secrets.clone(),
            files: crew.context.as_ref().map(|context| context.files(plan.id())),
        };
        let ticks = if attempt.step.role == Role::Tick { plan.ticks() } else { None };
        Some(Self {
            ticks: ticks.zip(plan.first_base().map(|base| base.tree.clone())),
            crew: Arc::clone(crew),
            attempt,
            shared,
            earlier: progress.result.clone(),
            is_review: progress.may_stand,
            may_replay: plan.may_replay(),
            is_gated: plan.is_gated(),
            warnings: Vec::new(),
        })
    }

    pub(super) async fn run(mut self) -> (StepKey, PhaseResult<Report>) {
        let key = self.attempt.step.key.clone();
        let limit = self.attempt.step.timeout.unwrap_or(self.attempt.spec.settings.timeout);
        let cancellation = self.attempt.cancellation.clone();
        let mut work = pin!(self.work());
        tokio::select! {
            biased;
            report = &mut work => return (key, report),
            () = sleep_awake(limit) => cancellation.cancel(),
        }
        let mut timed_out = ActorError::failed(format!("it timed out after {limit:?}"))
            .with_hint("allow a longer timeout or split the step, then resume the plan");
        timed_out.failure.exception_type = crate::plan::record::ExceptionType::Timeout;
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
        if let Some(((ticks, base), input)) = self.ticks.take().zip(input.clone()) {
            let output = self.crew.tick(&input, &ticks, &base).await?;
            let changeset = Some(self.pinned(input, output).await?);
            return Ok(StepResult {
                outcome: Outcome::default(),
                identity: Digest::of(&changeset),
                changeset,
                fingerprint,
                warnings: Vec::new(),
            });
        }
        let (outcome, changeset) = match (input, self.attempt.step.by_hand.clone()) {
            (Some(input), Some(edits)) => {
                let outcome = Outcome::new(json!({ "summary": "Done by hand." }));
                (outcome, Some(self.refit(&edits, &input).await?))
            }
            (Some(input), None) => self.in_sandbox(input).await?,
            (None, _) => {
                let outcome = self.act().await?;
                check(&self.attempt, &self.crew.check_turns)
                    .await
                    .map_err(|error| error.after(&outcome))?;
                (outcome, None)
            }
        };
        let identity = match &changeset {
            Some(changeset) => self.identity_of(changeset).await?,
            None => Digest::of(&outcome.output),
        };
        Ok(StepResult {
            outcome,
            changeset,
            fingerprint,
            identity,
            // A warning names files, and a name may hold a secret.
            warnings: self
                .warnings
                .iter()
                .map(|it| self.attempt.secrets.hide(it.as_bytes()))
                .collect(),
        })
    }

    fn warn(&mut self, what: &str, paths: &[String]) {
        self.warnings.extend((!paths.is_empty()).then(|| format!("{what}: {}", listed(paths))));
    }

    async fn act(&self) -> PhaseResult<Outcome> {
        let outcome =
            guarded(&self.attempt.cancellation, self.crew.actor.execute(&self.attempt)).await?;
        check_depth("its output", &outcome.output)?;
        Ok(outcome)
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
