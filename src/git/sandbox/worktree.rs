//! One worktree, and how it is reset to a tree.

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, path::PathBuf};

use super::{
    disk::case_clash,
    environment::{self, Caches, Destination, Environment, EnvironmentSource},
    files::{blocking, remove},
    number::SlotNumber,
    pool::Slot,
    repository_files::RepositoryFiles,
    snapshot_state::SnapshotState,
};
use crate::{
    changeset::sandbox::Access,
    git::repository::Repository,
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::Ancestry,
    },
};

pub(super) struct Worktree {
    pub repository: Repository,
    pub slot: Slot,
    pub root: PathBuf,
    /// The tree that it last held.
    pub tree: TreeId,
    /// The earlier steps, if it is for a step.
    pub ancestry: Option<Ancestry>,
    /// The submodules that have files here, nested ones too.
    pub submodules: Vec<RepositoryFiles>,
    pub environment: Environment,
    /// What no confined command may touch, in any worktree.
    pub protection: Access,
    pub snapshots: SnapshotState,
    /// A worktree that is lent to a person has none.
    pub number: Option<SlotNumber>,
}

impl Worktree {
    pub(super) fn new(repository: Repository, slot: Slot, tree: TreeId) -> Self {
        Self {
            repository,
            root: slot.files(),
            slot,
            tree,
            ancestry: None,
            submodules: Vec::new(),
            environment: Environment::default(),
            protection: Access::default(),
            snapshots: SnapshotState::default(),
            number: None,
        }
    }

    pub(super) fn project(&self) -> RepositoryFiles {
        RepositoryFiles::of_project(self.repository.clone(), self.tree.clone())
    }

    pub(super) async fn reset(
        &mut self,
        source: &EnvironmentSource,
        caches: &Caches,
    ) -> Result<()> {
        let project = self.project();
        let mut found = project.reset(&self.slot, self.ancestry.as_ref()).await?;
        self.submodules.clear();
        while let Some(submodule) = found.submodules.pop() {
            let inner = submodule.reset(&self.slot, None).await?;
            found.submodules.extend(inner.submodules);
            found.untracked.extend(inner.untracked);
            self.submodules.push(submodule);
        }
        self.refuse_locked(&found.folders)?;
        self.refuse_case_clash().await?;
        let may_hold_caches = !found.untracked.is_empty();
        let destination = Destination {
            root: self.root.clone(),
            state: self.slot.folder().to_owned(),
            folders: found.folders,
            untracked: found.untracked,
            caches: caches.clone(),
        };
        self.environment = source.prepare(destination, project.git(&self.slot)).await?;
        if may_hold_caches {
            self.remove_unignored().await?;
        }
        Ok(())
    }

    /// Git does not put back the rights of a folder that a step has made read-only.
    fn refuse_locked(&self, folders: &BTreeSet<PathBuf>) -> Result<()> {
        let paths = folders.iter().map(|name| self.root.join(name)).chain([self.root.clone()]);
        let is_locked = |path: &PathBuf| {
            fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o700 != 0o700)
        };
        match paths.into_iter().find(is_locked) {
            Some(path) if self.slot.is_used() => {
                Err(Error::new(ErrorKind::Environment, format!("{} is locked", path.display())))
            }
            _ => Ok(()),
        }
    }

    /// A disk that ignores case would put two such paths in one place, and a step would seem to change one.
    async fn refuse_case_clash(&self) -> Result<()> {
        if !self.slot.disk.ignores_case {
            return Ok(());
        }
        let files =
            environment::paths(self.project().git(&self.slot).subcommand("ls-files -z")).await?;
        let Some([one, other]) = case_clash(&files) else { return Ok(()) };
        let message = format!(
            "the repository has both {} and {}, which this disk cannot tell apart",
            one.display(),
            other.display()
        );
        Err(Error::new(ErrorKind::Environment, message)
            .with_hint("rename one of them, or put PLANLOOM_HOME on a case-sensitive disk"))
    }

    /// A cache that git does not ignore would pass for the next step's work.
    async fn remove_unignored(&self) -> Result<()> {
        let list =
            self.project().git(&self.slot).subcommand("ls-files -z --others --exclude-standard");
        let mut names = environment::paths(list).await?;
        names.retain(|name| !self.environment.was_provided(name));
        let root = self.root.clone();
        blocking(&self.root, move || names.iter().try_for_each(|name| remove(&root.join(name))))
            .await
    }

    /// Finds again what a reset left here, and touches nothing.
    pub(super) async fn reopen(&mut self) -> Result<()> {
        let mut waiting = self.project().submodules().await?;
        while let Some(submodule) = waiting.pop() {
            waiting.extend(submodule.submodules().await?);
            self.submodules.push(submodule);
        }
        self.environment = Environment::load(self.slot.folder());
        Ok(())
    }
}
