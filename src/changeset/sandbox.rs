//! Folders where work is done, away from the user's own files.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;

use crate::plan::{
    error::{Error, ErrorKind, Result},
    id::{PlanId, TreeId},
    record::{Ancestry, Changeset, SandboxSettings},
};

/// The name and value of each variable that a command gets on top of the inherited ones.
#[cfg(feature = "git")]
pub(crate) type Variables = Vec<(String, OsString)>;

/// The file beside a workspace that gives a shell its variables.
pub(crate) const ENVIRONMENT_SCRIPT: &str = "environment.sh";

/// Who a workspace is for. The gate never gets one that an actor has used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// One attempt of one step.
    Step,
    /// A run of the tests.
    Gate,
}

/// What a workspace's commands may touch, in a plan that [confines](SandboxSettings) them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Access {
    /// The folders that they may write. The workspace itself comes first.
    pub writable: Vec<PathBuf>,
    /// What they may read and never write, though a folder above it is writable.
    pub read_only: Vec<PathBuf>,
    /// What they may not read.
    pub hidden: Vec<PathBuf>,
}

/// Hands out folders that hold a given tree of files.
#[async_trait]
pub trait Sandbox: Send + Sync {
    /// The folder that its workspaces and files are under.
    fn root(&self) -> &Path;

    /// A folder that holds `tree`, and that nobody else uses until it is closed or dropped.
    async fn open(&self, tree: &TreeId, purpose: Purpose) -> Result<Box<dyn Workspace>>;

    /// As [`open`](Self::open), for a plan that names caches to [keep](crate::Settings::keep).
    ///
    /// A sandbox that never reuses a folder has nothing to keep.
    async fn open_keeping(
        &self,
        tree: &TreeId,
        purpose: Purpose,
        keep: &[String],
    ) -> Result<Box<dyn Workspace>> {
        let _ = keep;
        self.open(tree, purpose).await
    }

    /// As [`open_keeping`](Self::open_keeping), for a step. A sandbox that has histories shows its `ancestry` as one.
    async fn open_for_step(
        &self,
        tree: &TreeId,
        keep: &[String],
        ancestry: Option<&Ancestry>,
    ) -> Result<Box<dyn Workspace>> {
        let _ = ancestry;
        self.open_keeping(tree, Purpose::Step, keep).await
    }

    /// A sentence for an agent's prompt, on how to read that history.
    fn history_guide(&self) -> Option<&'static str> {
        None
    }

    /// A lasting workspace for a person, in `folder`. If that is new it gets `tree`, and otherwise it is left as it is.
    async fn lend(&self, folder: &Path, tree: &TreeId) -> Result<Box<dyn Workspace>> {
        let _ = (folder, tree);
        Err(Error::new(ErrorKind::Plan, "this Sandbox has no workspaces for people"))
    }

    /// A patch from `input` to the files in `root`, a workspace that a step is at work in. It changes nothing there.
    ///
    /// A sandbox that cannot look into an open workspace gives none.
    async fn diff_so_far(&self, root: &Path, input: &TreeId) -> Result<Option<Vec<u8>>> {
        let _ = (root, input);
        Ok(None)
    }

    /// The user's own copy of the files, if there is one. Work that is done there is done in the wrong place.
    fn origin(&self) -> Option<&Path> {
        None
    }

    /// The paths in the [`origin`](Self::origin) that have changed after `since`, as far as can be told.
    async fn changed_in_origin(&self, since: SystemTime) -> Vec<String> {
        let _ = since;
        Vec::new()
    }

    /// The names and values in the `.env` files that each workspace is given. Some may be secrets.
    async fn copied_variables(&self) -> Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    /// Fails, with the cause and a remedy, if commands cannot be confined here as `settings` ask.
    ///
    /// It lets a plan stop early. Each command is confined, or refused, whatever this says.
    async fn check_confinement(&self, settings: &SandboxSettings) -> Result<()> {
        let _ = settings;
        Ok(())
    }

    /// Ends whatever a former owner of `plan` left running.
    async fn recover(&self, plan: PlanId) -> Result<()> {
        let _ = plan;
        Ok(())
    }

    /// Where the gate's baselines are cached.
    fn cache(&self) -> PathBuf {
        self.root().join("baselines")
    }

    /// Removes what it keeps only for speed and nobody is using, and says what that was.
    async fn sweep(&self) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Where the prompts and logs of `plan` are kept.
    fn files(&self, plan: PlanId) -> PathBuf {
        self.root().join("plans").join(plan.to_string())
    }
}

/// One folder, on loan from a [`Sandbox`].
#[async_trait]
pub trait Workspace: Send + Sync {
    /// The folder.
    fn root(&self) -> &Path;

    /// The variables that every command in it gets, on top of the inherited ones.
    fn environment(&self) -> Vec<(String, OsString)> {
        Vec::new()
    }

    /// What a confined command in it may touch.
    fn access(&self) -> Access {
        Access { writable: vec![self.root().to_owned()], ..Access::default() }
    }

    /// The files of its tree that have been altered or removed since it was opened.
    async fn rewritten(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Keeps its files, as they are now, in the plan's [`ChangesetStore`](crate::ChangesetStore).
    ///
    /// Files that cannot be kept give an error of the kind [`Actor`](crate::ErrorKind::Actor),
    /// which fails the attempt that wrote them.
    async fn snapshot(&mut self) -> Result<TreeId>;

    /// What the snapshots since the last call have left out. Each reads as the end of "step 3 …".
    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Readies it as if a person were about to commit `changeset`, and gives the command of the hook
    /// that would then run, if there is one. The next snapshot takes in the hook's edits.
    async fn stage_for_hook(&mut self, changeset: &Changeset) -> Result<Option<String>> {
        let _ = changeset;
        Ok(None)
    }

    /// Whether a hook that printed `output` failed for want of a program, and so says nothing of the work.
    fn hook_lacked_program(&self, output: &str) -> bool {
        let _ = output;
        false
    }

    /// Hands it back for reuse. A workspace that is only dropped may be half written, and is never reused.
    async fn close(self: Box<Self>) {}

    /// As [`Self::close`], if nothing has been written in it since its last snapshot. Its next use can then be quicker.
    async fn close_as_snapshotted(self: Box<Self>) {
        self.close().await;
    }
}
