//! One attempt's work on its way to the record: its workspace, its snapshot, and what was said of it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use serde_json::json;

use super::{
    guard::{PhaseResult, guarded},
    step_services::StepServices,
    workspace_note::{PostedNote, WorkspaceNote},
};
use crate::{
    actor::{Attempt, tool::SHELL},
    changeset::{
        Replay,
        sandbox::Workspace,
        screen::{FileGuard, RejectedFile},
    },
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{ActorError, Changeset, Outcome, Review, Settings, Usage},
        text::listed,
    },
};

/// A step's work, as a [`Verifier`](crate::Verifier) is shown it.
pub struct Submission<'a> {
    pub(super) attempt: &'a mut Attempt,
    pub(super) services: &'a StepServices,
    pub(super) began: SystemTime,
    pub(super) outcome: Option<Outcome>,
    /// What is pinned of the work so far. A plan that is read-only or has no files has none.
    pub(super) changeset: Option<Changeset>,
    /// The files that may not land, which the last snapshot left out of the changeset.
    pub(super) barred: Vec<RejectedFile>,
    pub(super) warnings: Vec<String>,
    /// What the verifiers have consumed.
    pub(super) usage: Option<Usage>,
    /// The review that passed it.
    pub(super) review: Option<Arc<Review>>,
    /// Whether, if it fails now, the next attempt may go on from its files.
    pub(super) keeps_files: bool,
    /// The files that the actor starts from: the input, with any earlier attempt's changes.
    pub(super) start: Option<TreeId>,
    /// The open workspace. One whose snapshot failed is dropped, so that it is never used again.
    pub(super) workspace: Option<Box<dyn Workspace>>,
    /// Whether nobody has had the chance to write in the workspace since its last snapshot.
    pub(super) is_as_snapshotted: bool,
    note: Option<PostedNote>,
    /// The step's input, if the plan has files.
    input: Option<TreeId>,
    /// Whether the input is pinned already, as the base and each step's output are.
    is_input_pinned: bool,
    /// The files as the setup left them, if there is a setup.
    prepared: Option<TreeId>,
}

impl Submission<'_> {
    /// The attempt.
    pub fn attempt(&self) -> &Attempt {
        self.attempt
    }

    /// What the actor returned. There is none if the change is a person's, or is being replayed.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// What the step changes, if the plan has files and is not read-only.
    pub fn changeset(&self) -> Option<&Changeset> {
        self.changeset.as_ref()
    }

    /// A folder that holds the work, if the plan has files. What a verifier writes there is not kept.
    pub async fn folder(&mut self) -> Result<Option<&Path>, ActorError> {
        if let Some(changeset) = self.changeset.clone()
            && self.workspace.is_none()
        {
            self.open(&changeset.output).await?;
        }
        self.is_as_snapshotted = false;
        Ok(self.attempt.sandbox.as_deref())
    }

    /// Adds a warning to the step's result. It reads as the end of "step 3 …".
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Counts what a verifier has consumed towards the attempt's usage.
    pub fn spend(&mut self, usage: Usage) {
        Usage::add_to(&mut self.usage, Some(usage));
    }
}

impl<'a> Submission<'a> {
    pub(super) fn new(
        attempt: &'a mut Attempt,
        services: &'a StepServices,
        input: Option<TreeId>,
        is_input_pinned: bool,
    ) -> Self {
        Self {
            review: None,
            keeps_files: attempt.is_an_agents(),
            start: input.clone(),
            attempt,
            services,
            began: SystemTime::now(),
            outcome: None,
            changeset: None,
            barred: Vec::new(),
            warnings: Vec::new(),
            usage: None,
            workspace: None,
            is_as_snapshotted: false,
            note: None,
            input,
            is_input_pinned,
            prepared: None,
        }
    }

    /// Gives the actor a workspace with the files that it starts from, if the plan has files.
    pub(super) async fn prepare(&mut self) -> PhaseResult {
        let Some(start) = self.start.clone() else { return Ok(()) };
        self.open(&start).await?;
        self.note = self.post_note();
        if self.attempt.spec.settings.setup.is_none() {
            return Ok(());
        }
        let Some(mut workspace) = self.workspace.take() else { return Ok(()) };
        let prepared = workspace.snapshot().await.map_err(|cause| {
            Error::caused(ErrorKind::Environment, "the setup spoilt the worktree", cause)
                .with_hint("have the setup write only files that are ignored, then resume the plan")
        })?;
        // What the setup installs or builds needs no warning.
        workspace.take_warnings();
        self.workspace = Some(workspace);
        if prepared != start {
            let paths =
                self.services.changesets()?.paths(&Changeset::new(start, prepared.clone())).await?;
            self.warn_of(
                "had a setup whose changes land only where the step changed the same lines",
                &paths,
            );
        }
        self.prepared = Some(prepared);
        Ok(())
    }

    fn post_note(&self) -> Option<PostedNote> {
        let Attempt { files, step, number, .. } = &*self.attempt;
        let root = self.workspace.as_ref()?.root().to_owned();
        let note = WorkspaceNote { root, input: self.input.clone()? };
        note.post(files.as_ref()?.workspace_note(step.lineage(), *number))
    }

    /// Opens a workspace that holds `tree`, and runs the plan's setup in it.
    async fn open(&mut self, tree: &TreeId) -> PhaseResult {
        let spec = Arc::clone(&self.attempt.spec);
        if let Some(ancestry) = &mut self.attempt.ancestry {
            ancestry.input.clone_from(&self.input);
        }
        let opening = self.services.context()?.sandbox().open_for_step(
            tree,
            &spec.settings.keep,
            self.attempt.ancestry.as_ref(),
        );
        let workspace = guarded(&self.attempt.cancellation, opening).await?;
        self.attempt.environment = workspace.environment();
        self.attempt.access = workspace.access();
        self.attempt.sandbox = Some(working_folder(&spec.settings, workspace.root())?);
        self.workspace = Some(workspace);
        let Some(command) = &spec.settings.setup else { return Ok(()) };
        // A setup that fails is retried, since it often needs the network, but it is never the step's fault.
        self.run_command("the setup ", command).await.map_err(|mut error| {
            error.failure.kind = ErrorKind::Environment;
            // The sandbox's own faults come with a better hint.
            if error.failure.remedy.is_some() {
                return error;
            }
            error.with_hint("fix the setup command, or what it needs, then resume the plan")
        })
    }

    /// Runs a command in the workspace. A failure calls it by its `role`, as in "the check ".
    pub(super) async fn run_command(&self, role: &str, command: &str) -> PhaseResult {
        let call = self.attempt.call_tool(SHELL, json!({ "command": command, "role": role }));
        guarded(&self.attempt.cancellation, call).await.map(drop)
    }

    /// Pins the work as it now is, without the files that may not land.
    pub(super) async fn snapshot(&mut self) -> Result<()> {
        if self.attempt.read_only {
            return Ok(());
        }
        let Some((input, mut workspace)) = self.input.clone().zip(self.workspace.take()) else {
            return Ok(());
        };
        let snapshot = workspace.snapshot().await;
        self.warnings.extend(workspace.take_warnings());
        let snapshot = snapshot?;
        self.workspace = Some(workspace);
        self.is_as_snapshotted = true;

        let own = self.own_change(input, snapshot).await?;
        let screen = FileGuard {
            changesets: self.services.changesets()?,
            secrets: &self.attempt.secrets,
            settings: &self.attempt.spec.settings,
        };
        self.barred = screen.barred(&own).await?;
        let output = screen.without(&own, &self.barred).await?;
        self.keep(own.input, output).await
    }

    /// What the actor changed, without the setup's changes and without its edits to the plan's file.
    async fn own_change(&self, input: TreeId, mut output: TreeId) -> Result<Changeset> {
        let changesets = self.services.changesets()?;
        // If the two cannot be told apart, the actor has built on the setup's change, and needs it.
        if let Some((prepared, start)) = self.prepared.as_ref().zip(self.start.as_ref()) {
            let own = Changeset::new(prepared.clone(), output.clone());
            if let Replay::Clean(tree) = changesets.replay(&own, start).await? {
                output = tree;
            }
        }
        if let Some(path) = &self.attempt.spec.plan_file
            && self.attempt.step.shell.is_empty()
        {
            let (old, new) =
                tokio::try_join!(changesets.read(&input, path), changesets.read(&output, path))?;
            if old != new {
                output = changesets.write(&output, path, old.as_deref()).await?;
            }
        }
        Ok(Changeset::new(input, output))
    }

    /// Pins both trees, and takes them as the step's changeset.
    pub(super) async fn keep(&mut self, input: TreeId, output: TreeId) -> Result<()> {
        let changesets = self.services.changesets()?;
        if !self.is_input_pinned {
            changesets.pin(self.attempt.plan_id, &input).await?;
        }
        if output != input {
            changesets.pin(self.attempt.plan_id, &output).await?;
        }
        self.changeset = Some(Changeset::new(input, output));
        Ok(())
    }

    pub(super) fn warn_of(&mut self, what: &str, paths: &[String]) {
        if !paths.is_empty() {
            self.warn(format!("{what}: {}", listed(paths)));
        }
    }

    /// Hands the workspace back for reuse. A failure keeps what the attempt had changed, said and consumed.
    pub(super) async fn conclude(mut self, result: PhaseResult) -> PhaseResult<Accepted> {
        self.note = None;
        if let Some(workspace) = self.workspace.take() {
            // An actor that was stopped may still be writing.
            if self.is_as_snapshotted && result.is_ok() {
                workspace.close_as_snapshotted().await;
            } else {
                workspace.close().await;
            }
        }
        let reported = self.attempt.usage.take();
        let Self { outcome, changeset, warnings, review, keeps_files, mut usage, .. } = self;
        Usage::add_to(&mut usage, reported);
        if let Err(mut error) = result {
            if let Some(outcome) = &outcome {
                error = error.after(outcome);
            }
            Usage::add_to(&mut error.failure.usage, usage);
            error.failure.changeset = changeset.filter(|changeset| !changeset.is_empty());
            error.failure.keeps_files = keeps_files;
            return Err(error);
        }
        let mut outcome = outcome.unwrap_or_default();
        Usage::add_to(&mut outcome.usage, usage);
        Ok(Accepted { outcome, changeset, warnings, review })
    }
}

/// Work that has passed the verifiers.
pub(super) struct Accepted {
    pub(super) outcome: Outcome,
    pub(super) changeset: Option<Changeset>,
    pub(super) warnings: Vec<String>,
    pub(super) review: Option<Arc<Review>>,
}

/// The folder that commands run in, in the workspace at `root`. It may have no committed file yet.
pub(super) fn working_folder(settings: &Settings, root: &Path) -> Result<PathBuf> {
    let folder = settings.folder_in(root);
    std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    Ok(folder)
}
