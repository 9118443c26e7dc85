//! Fitting a changeset that is made already to a new input: an earlier result's, or a person's.

use std::sync::Arc;

use super::Job;
use crate::{
    changeset::Replay,
    engine::executor::{
        PhaseResult,
        commands::{check, protect},
    },
    lifecycle::StepMove,
    plan::{
        id::TreeId,
        record::{ActorError, Changeset, StepResult},
        text::listed,
    },
};

impl Job {
    /// The step and all that it needs are as they were, so its result stands if it fits the new input.
    pub(super) async fn replay(
        &mut self,
        earlier: &StepResult,
        old: &Changeset,
        input: &TreeId,
    ) -> PhaseResult<StepMove> {
        match self.refit(old, input).await {
            Ok(fitted) => {
                let mut result = StepResult { changeset: Some(fitted), ..earlier.clone() };
                result.warnings.retain(|warning| warning != StepResult::UNTESTED_REPLAY);
                if !self.is_gated && self.attempt.checks().next().is_none() && !old.is_empty() {
                    result.warnings.push(StepResult::UNTESTED_REPLAY.to_owned());
                }
                Ok(StepMove::Replayed(Arc::new(result)))
            }
            Err(error) if self.attempt.cancellation.is_cancelled() => Err(error),
            Err(error) => Ok(StepMove::Outdated(format!("when it was replayed, {error}"))),
        }
    }

    /// A changeset that is made already, replayed on `input` and checked there.
    pub(super) async fn refit(
        &mut self,
        made: &Changeset,
        input: &TreeId,
    ) -> PhaseResult<Changeset> {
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
            checked = check(&self.attempt, &self.crew.check_turns).await;
            workspace.close().await;
        }
        checked.map(|()| changeset.clone()).map_err(|mut error| {
            error.failure.changeset = Some(changeset);
            error.permanent()
        })
    }
}
