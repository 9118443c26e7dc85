//! One worktree, and how it is reset to a tree.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use super::{
    disk::case_clash,
    environment::{self, Caches, Destination, Environment, EnvironmentSource},
    files::{blocking, remove_with_emptied_folders},
    number::SlotNumber,
    pathspecs::Pathspecs,
    pool::Slot,
    repository_files::{RepositoryFiles, ResetResult},
    snapshot_state::SnapshotState,
    tracker::{IdleTrackers, Tracker},
};
use crate::{
    changeset::sandbox::Access,
    git::repository::{Git, Repository},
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
    pub tracker: Tracker,
    /// Where the tracker is kept between uses.
    pub idle_trackers: IdleTrackers,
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
            tracker: Tracker::default(),
            idle_trackers: IdleTrackers::default(),
            number: None,
        }
    }

    pub(super) fn project(&self) -> RepositoryFiles {
        RepositoryFiles::of_project(self.repository.clone(), self.tree.clone())
    }

    pub(super) fn git(&self) -> Git<'_> {
        self.project().git(&self.slot)
    }

    pub(super) async fn reset(
        &mut self,
        source: &EnvironmentSource,
        caches: &Caches,
    ) -> Result<()> {
        let mut found = self.reset_project().await?;
        self.submodules.clear();
        while let Some(submodule) = found.submodules.pop() {
            let folders = submodule.folders().await?;
            let inner = submodule.reset(&self.slot, None, &folders, &Pathspecs::Everything).await?;
            found.submodules.extend(inner.submodules);
            found.untracked.extend(inner.untracked);
            self.submodules.push(submodule);
        }
        self.refuse_locked(&found)?;
        self.refuse_case_clash().await?;
        let may_hold_caches = !found.untracked.is_empty();
        let destination = Destination {
            root: self.root.clone(),
            state: self.slot.folder().to_owned(),
            folders: found.folders.clone(),
            untracked: found.untracked,
            caches: caches.clone(),
        };
        self.environment = source.prepare(destination, self.git()).await?;
        if may_hold_caches {
            self.remove_unignored().await?;
        }
        self.copy_lock_files(&found.folders).await
    }

    /// Resets the project's own files, and leaves the tracker up to date with them.
    async fn reset_project(&mut self) -> Result<ResetResult> {
        let project = self.project();
        let mut changed = Pathspecs::Everything;
        match self.idle_trackers.take(&self.slot, &self.tree) {
            Some(tracker) => {
                self.tracker = tracker;
                changed = self.tracker.changed_paths(&self.slot).await?;
            }
            None => self.tracker = Tracker::new(project.folders().await?),
        }
        let folders = &self.tracker.folders;
        let found = project.reset(&self.slot, self.ancestry.as_ref(), folders, &changed).await?;
        if found.has_written || !self.tracker.has_scanned() {
            self.tracker.start_again(&self.slot).await?;
        }
        self.tracker.note_untracked(&found.untracked);
        Ok(found)
    }

    /// Git does not put back the rights of a file or a folder that a step has made read-only.
    fn refuse_locked(&self, found: &ResetResult) -> Result<()> {
        if !self.slot.is_used() {
            return Ok(());
        }
        let is_locked = |name: &PathBuf| {
            let folder = fs::metadata(self.root.join(name));
            folder.is_ok_and(|it| it.permissions().mode() & 0o700 != 0o700)
        };
        let folder = found.folders.iter().cloned().chain([PathBuf::new()]).find(is_locked);
        match folder.or_else(|| self.tracker.locked_file(&found.untracked)) {
            Some(name) => {
                let message = format!("{} is locked", self.root.join(name).display());
                Err(Error::new(ErrorKind::Environment, message))
            }
            None => Ok(()),
        }
    }

    /// A disk that ignores case would put two such paths in one place, and a step would seem to change one.
    async fn refuse_case_clash(&self) -> Result<()> {
        if !self.slot.disk.ignores_case {
            return Ok(());
        }
        let files = environment::paths(self.git().subcommand("ls-files -z")).await?;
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
        let list = self.git().subcommand("ls-files -z --others --exclude-standard");
        let mut names = environment::paths(list).await?;
        names.retain(|name| !self.environment.was_provided(name));
        let root = self.root.clone();
        blocking(&self.root, move || {
            names.iter().try_for_each(|name| remove_with_emptied_folders(&root, name))
        })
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
