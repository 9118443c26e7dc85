//! An actor at work in a workspace, and the changeset that it leaves.

use std::time::SystemTime;

use super::Job;
use crate::{
    actor::tool::SHELL,
    changeset::{
        Replay,
        sandbox::{Purpose, Workspace},
        screen::{Barred, Screen},
    },
    engine::executor::{
        PhaseResult,
        commands::{check, hook, protect, set_up, working_folder},
        guard::guarded,
    },
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{ActorError, Changeset, Outcome},
        remedy::Remedy,
    },
};

/// An attempt's files.
struct Work {
    workspace: Box<dyn Workspace>,
    input: TreeId,
    /// The files as the setup left them, if there is a setup.
    prepared: Option<TreeId>,
    /// What is pinned of the work so far. A read-only plan has none.
    changeset: Option<Changeset>,
    /// Whether the last snapshot failed, so that the workspace must not be used again.
    is_spoilt: bool,
}

impl Job {
    pub(super) async fn in_sandbox(
        &mut self,
        input: TreeId,
    ) -> PhaseResult<(Outcome, Option<Changeset>)> {
        let began = SystemTime::now();
        self.attempt.earlier_diff = self.earlier_diff().await;
        let mut workspace = self.open(&input).await?;
        let prepared = match self.attempt.spec.settings.setup {
            Some(_) => Some(self.after_setup(workspace.as_mut(), &input).await?),
            None => None,
        };
        let mut work = Work { workspace, input, prepared, changeset: None, is_spoilt: false };
        let acted = self.act().await;
        let checked = match (acted, self.keep(&mut work).await) {
            // The actor's own failure says more than a snapshot that it spoilt.
            (Err(error), _) => Err(error),
            (Ok(outcome), Err(error)) => Err(error.after(&outcome)),
            (Ok(outcome), Ok(())) => match self.verify(&outcome, &mut work, began).await {
                Ok(()) => Ok(outcome),
                Err(error) => Err(error.after(&outcome)),
            },
        };
        if !work.is_spoilt {
            work.workspace.close().await;
        }
        match checked {
            Ok(outcome) => Ok((outcome, work.changeset)),
            Err(mut error) => {
                error.failure.changeset = work.changeset.filter(|changeset| !changeset.is_empty());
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
        // What the setup installs or builds is no news.
        workspace.take_warnings();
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

    async fn verify(
        &mut self,
        outcome: &Outcome,
        work: &mut Work,
        began: SystemTime,
    ) -> PhaseResult {
        self.run_hook(work).await?;
        if let Some(changeset) = &work.changeset {
            if changeset.is_empty() {
                let paths = self.crew.context()?.sandbox().changed_in_origin(began).await;
                self.warn("may have worked in your own checkout, which changed meanwhile", &paths);
                self.accept_no_change(outcome)?;
            }
            protect(&self.attempt, changeset, self.crew.changesets()?).await?;
        }
        check(&self.attempt, &self.crew.check_turns).await
    }

    /// Runs the repository's hook on the change. If it edits files, it runs once more on its own edits.
    async fn run_hook(&mut self, work: &mut Work) -> PhaseResult {
        if self.attempt.spec.settings.no_verify || !self.attempt.tools.has(SHELL) {
            return Ok(());
        }
        let mut verdict = Ok(());
        for _ in 0..2 {
            let Some(staged) = work.changeset.clone().filter(|it| !it.is_empty()) else {
                return Ok(());
            };
            let Some(command) = work.workspace.stage_for_hook(&staged).await? else { break };
            verdict = hook(&self.attempt, &command, work.workspace.root()).await;
            if verdict.as_ref().is_err_and(|error| error.failure.kind != ErrorKind::Actor) {
                break;
            }
            self.keep(work).await?;
            if work.changeset.as_ref() == Some(&staged) {
                break;
            }
        }
        verdict
    }

    pub(super) async fn open(&mut self, tree: &TreeId) -> PhaseResult<Box<dyn Workspace>> {
        let sandbox = self.crew.context()?.sandbox();
        let opening = sandbox.open_keeping(tree, Purpose::Step, &self.attempt.spec.settings.keep);
        let workspace = guarded(&self.attempt.cancellation, opening).await?;
        self.attempt.environment = workspace.environment();
        self.attempt.sandbox = Some(working_folder(&self.attempt.spec.settings, workspace.root())?);
        if let Some(command) = &self.attempt.spec.settings.setup
            && let Err(error) = set_up(&self.attempt, command).await
        {
            workspace.close().await;
            return Err(error);
        }
        Ok(workspace)
    }

    /// Pins the work as it now is. Files that may not land are left out of that, and fail the attempt.
    async fn keep(&mut self, work: &mut Work) -> PhaseResult {
        if self.attempt.read_only {
            return Ok(());
        }
        let snapshot = work.workspace.snapshot().await;
        work.is_spoilt = snapshot.is_err();
        self.warnings.extend(work.workspace.take_warnings());
        let own = self.own_change(&work.input, work.prepared.as_ref(), snapshot?).await?;
        let screen = Screen {
            changesets: self.crew.changesets()?,
            secrets: &self.attempt.secrets,
            settings: &self.attempt.spec.settings,
        };
        let barred = screen.barred(&own).await?;
        let output = screen.without(&own, &barred).await?;
        work.changeset = Some(self.pinned(own.input, output).await?);
        if barred.is_empty() {
            return Ok(());
        }
        Err(ActorError::failed(Barred::explain(&barred)).with_remedy(Remedy::AllowFile))
    }

    /// What the actor changed, less what the setup had changed when it left the files as `prepared`.
    async fn own_change(
        &self,
        input: &TreeId,
        prepared: Option<&TreeId>,
        mut output: TreeId,
    ) -> Result<Changeset> {
        // Where the two cannot be told apart, the actor has built on the setup's change, and needs it.
        if let Some(own) = prepared.map(|prepared| Changeset::new(prepared.clone(), output.clone()))
            && let Replay::Clean(tree) = self.crew.changesets()?.replay(&own, input).await?
        {
            output = tree;
        }
        if let Some(path) = &self.attempt.spec.plan_file
            && self.attempt.step.shell.is_empty()
        {
            output = self.crew.without_plan_edits(path, input, output).await?;
        }
        Ok(Changeset::new(input.clone(), output))
    }

    /// A diff only helps the next attempt, so one that cannot be made is left out.
    async fn earlier_diff(&self) -> Option<String> {
        let failed =
            self.attempt.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        let changeset =
            failed.or(self.earlier.as_ref().and_then(|earlier| earlier.changeset.as_ref()))?;
        let diff = self.crew.changesets().ok()?.diff(changeset).await.ok()?;
        Some(self.attempt.secrets.hide(&diff))
    }
}
