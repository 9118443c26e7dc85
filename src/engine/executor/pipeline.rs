//! The stages of an attempt: prepare the workspace, run the actor, take the snapshot, run the verifiers.

use std::sync::Arc;

use super::attempt::{StepEnd, StepTask};
use crate::{
    actor::ExecuteActor,
    changeset::Replay,
    engine::{
        guard::{PhaseResult, guarded},
        submission::{Accepted, Submission},
        verifier::Verifier,
    },
    lifecycle::{Draft, StepMove},
    plan::{
        error::{ErrorKind, Result},
        id::TreeId,
        json::check_depth,
        record::{ActorError, Changeset, Outcome, RetryFrom, StepResult},
        text::listed,
    },
};

impl StepTask {
    pub(super) async fn act(&mut self, input: Option<TreeId>) -> PhaseResult<Accepted> {
        let mut start = None;
        if let Some(input) = &input {
            start = self.files_to_go_on_from(input).await?;
            self.attempt.goes_on = start.is_some();
            self.attempt.earlier_diff = self.earlier_diff().await;
        }
        let actor = Arc::clone(&self.actor);
        let verifiers = Arc::clone(&self.verifiers);
        let mut work = self.submission(input);
        if start.is_some() {
            work.start = start;
        }
        let result = async {
            work.prepare().await?;
            let acted = run_actor(&*actor, &work).await;
            let was_stopped = work.attempt().cancellation.is_cancelled();
            // A failed attempt's changes are kept too, and its own failure says more than a snapshot's.
            let snapshot = work.snapshot().await;
            let actor_failed = acted.as_ref().is_err_and(|it| {
                let has_asked = it.failure.kind == ErrorKind::Blocked;
                let was_cut_short =
                    was_stopped || it.is_agent_unavailable || it.failure.cut_the_agent_short();
                !has_asked && !was_cut_short
            });
            // A snapshot that leaves out a barred file is not what the agent left.
            if actor_failed || snapshot.is_err() || !work.barred.is_empty() {
                work.keeps_files = false;
            }
            work.outcome = Some(acted?);
            snapshot?;
            verify(&verifiers, &mut work).await
        };
        let result = result.await;
        work.conclude(result).await
    }

    /// An undo reverses what a step did to the world, so it gets no files and no verifier.
    pub(super) async fn undo(&mut self, key_of_step: &str) -> PhaseResult<StepEnd> {
        self.set_idempotency_key(format!("{key_of_step}/undo"));
        let actor = Arc::clone(&self.actor);
        let mut work = self.submission(None);
        let acted = run_actor(&*actor, &work).await.map(|outcome| work.outcome = Some(outcome));
        let Accepted { outcome, .. } = work.conclude(acted).await?;
        Ok(StepEnd::Moved(StepMove::Finished(Arc::new(StepResult::new(outcome)))))
    }

    /// Its draft. If a failure has cost it that, the work that the reviewer last read still stands.
    fn work_so_far(&self) -> Option<&Changeset> {
        let reviewed = self.attempt.objection.as_ref().map(|review| &review.changeset);
        self.draft.as_ref().and_then(Draft::changeset).or(reviewed)
    }

    /// The files that an agent's earlier attempt left, if it is to go on from them and they fit on `input`.
    pub(super) async fn files_to_go_on_from(&self, input: &TreeId) -> Result<Option<TreeId>> {
        let Some(draft) = self.work_so_far() else { return Ok(None) };
        let starts_clean = self.attempt.spec.settings.retry_from == RetryFrom::Clean;
        if starts_clean || !self.attempt.is_an_agents() || draft.is_empty() {
            return Ok(None);
        }
        Ok(match self.services.changesets()?.replay(draft, input).await? {
            Replay::Clean(tree) => Some(tree),
            Replay::Conflict(_) => None,
        })
    }

    /// Replays a changeset that is made already on `input`, and verifies it there.
    pub(super) async fn refit(
        &mut self,
        made: &Changeset,
        input: &TreeId,
    ) -> PhaseResult<Accepted> {
        let output = match self.services.changesets()?.replay(made, input).await? {
            Replay::Clean(output) => output,
            Replay::Conflict(paths) => {
                return Err(ActorError::blocked(format!(
                    "its changes conflicted in {}",
                    listed(&paths)
                )));
            }
        };
        let verifiers = Arc::clone(&self.verifiers);
        let mut work = self.submission(Some(input.clone()));
        work.keep(input.clone(), output).await?;
        let result = verify(&verifiers, &mut work).await;
        work.conclude(result).await
    }

    /// A diff only helps the next attempt, so one that cannot be made is left out.
    pub(super) async fn earlier_diff(&self) -> Option<String> {
        let failed =
            self.attempt.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        let changeset =
            self.work_so_far().or(failed).or_else(|| self.earlier.as_ref()?.changeset.as_ref())?;
        let diff = self.services.changesets().ok()?.readable_diff(changeset).await.ok()?;
        Some(self.attempt.secrets.hide(&diff))
    }
}

async fn run_actor(actor: &dyn ExecuteActor, work: &Submission<'_>) -> PhaseResult<Outcome> {
    let attempt = work.attempt();
    let outcome = guarded(&attempt.cancellation, actor.execute(attempt)).await?;
    if let Some(fault) = &outcome.fault {
        let message = format!("its output cannot be written as JSON: {fault}");
        return Err(ActorError::failed(message).permanent().after(&outcome));
    }
    check_depth("its output", &outcome.output)?;
    Ok(outcome)
}

async fn verify(verifiers: &[Arc<dyn Verifier>], work: &mut Submission<'_>) -> PhaseResult {
    let cancellation = work.attempt().cancellation.clone();
    for verifier in verifiers {
        guarded(&cancellation, verifier.verify(work)).await?;
    }
    Ok(())
}
