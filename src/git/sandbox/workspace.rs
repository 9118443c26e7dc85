//! A worktree as the engine sees it.

use std::path::Path;

use async_trait::async_trait;

use super::{
    environment::{CARGO_FOLDER, PYTHON_FOLDER},
    worktree::Worktree,
};
use crate::{
    changeset::sandbox::{Access, Variables, Workspace},
    git::repository::{fields, text},
    plan::{
        error::{Error, Result},
        id::TreeId,
        record::Changeset,
    },
    process::missing,
};

#[async_trait]
impl Workspace for Worktree {
    fn root(&self) -> &Path {
        &self.root
    }

    fn environment(&self) -> Variables {
        let mut variables = self.environment.variables.clone();
        if let Some(number) = &self.number {
            variables.push(("PLANLOOM_SLOT".to_owned(), number.value.to_string().into()));
        }
        variables
    }

    fn access(&self) -> Access {
        // The rest of the slot, such as its index, is planloom's own.
        let state = self.slot.folder();
        let writable = vec![self.root.clone(), state.join(PYTHON_FOLDER), state.join(CARGO_FOLDER)];
        Access { writable, ..self.protection.clone() }
    }

    async fn rewritten(&self) -> Result<Vec<String>> {
        let modified = self.git().subcommand("ls-files -z --modified").run().await?;
        let is_submodule = |name: &String| self.submodules.iter().any(|it| it.prefix == *name);
        Ok(fields(&modified).map(text).filter(|name| !is_submodule(name)).collect())
    }

    async fn snapshot(&mut self) -> Result<TreeId> {
        self.take_snapshot().await
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.snapshots.warnings)
    }

    async fn stage_for_hook(&mut self, changeset: &Changeset) -> Result<Option<String>> {
        let Some(hook) = self.repository.pre_commit_hook().await? else { return Ok(None) };
        self.project().stage(&self.slot, changeset, self.ancestry.as_ref()).await?;
        // A hook may look for its helpers beside itself, by way of the git directory.
        let hooks = self.root.join(".git/hooks");
        std::os::unix::fs::symlink(self.repository.common_dir().join("hooks"), &hooks)
            .map_err(Error::io("link", &hooks))?;
        self.snapshots.is_after_hook = true;
        let [root, hook] = [&self.root, &hook]
            .map(|path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned());
        // As `git commit` starts it.
        Ok(Some(format!("cd {root} && GIT_INDEX_FILE=.git/index GIT_EDITOR=: {hook}")))
    }

    fn hook_lacked_program(&self, output: &str) -> bool {
        missing::hook_lacked_program(output, &self.root)
    }

    async fn close(self: Box<Self>) {
        self.idle_trackers.keep(&self.slot, self.tree.clone(), self.tracker);
        if let Err(error) = self.slot.release(&self.tree) {
            tracing::warn!(%error, "cannot keep a worktree for reuse");
        }
    }

    async fn close_as_snapshotted(mut self: Box<Self>) {
        // A snapshot after a hook makes no scan.
        if !self.snapshots.is_after_hook {
            self.tracker.note_unchanged();
        }
        self.close().await;
    }
}
