//! An actor at work in a workspace, and the changeset that it leaves.

use super::Job;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{ActorError, Changeset, Outcome},
    },
    driver::executor::{
        PhaseResult,
        commands::{check, protect, set_up},
        guard::guarded,
    },
    parts::{
        changeset::Replay,
        sandbox::{Purpose, Workspace},
    },
    rules::view::listed,
};

impl Job {
    pub(super) async fn in_sandbox(
        &mut self,
        input: TreeId,
    ) -> PhaseResult<(Outcome, Option<Changeset>)> {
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
        check(&self.attempt, &self.crew.check_turns).await
    }

    pub(super) async fn open(&mut self, tree: &TreeId) -> PhaseResult<Box<dyn Workspace>> {
        let sandbox = self.crew.context()?.sandbox();
        let opening = sandbox.open_keeping(tree, Purpose::Step, &self.attempt.spec.settings.keep);
        let workspace = guarded(&self.attempt.cancellation, opening).await?;
        self.attempt.environment = workspace.environment();
        self.attempt.sandbox = Some(workspace.root().to_owned());
        if let Some(command) = &self.attempt.spec.settings.setup
            && let Err(error) = set_up(&self.attempt, command).await
        {
            workspace.close().await;
            return Err(error);
        }
        Ok(workspace)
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

    /// A diff only helps the next attempt, so one that cannot be made is left out.
    async fn earlier_diff(&self) -> Option<String> {
        let failed =
            self.attempt.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        let changeset =
            failed.or(self.earlier.as_ref().and_then(|earlier| earlier.changeset.as_ref()))?;
        let diff = self.crew.changesets().ok()?.diff(changeset).await.ok()?;
        Some(String::from_utf8_lossy(&diff).into_owned())
    }
}
