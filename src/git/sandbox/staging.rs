//! What a step has staged in its own repository, where its files alone would not show it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, iter,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::{
    environment::{nul_separated, paths},
    pathspecs::Pathspecs,
    throwaway,
    tracker::Tracker,
    worktree::Worktree,
};
use crate::{
    git::repository::{Git, listing},
    plan::error::{Error, Result},
};

const STEP_INDEX: &str = ".git/index";
const LIST_TRACKED_BUT_IGNORED: &str = "ls-files -z --cached --ignored --exclude-standard";

impl Worktree {
    /// The step's index starts as a copy of planloom's, so the same time means that nothing was staged.
    pub(super) fn has_staged(&self) -> bool {
        let modified = |index: &Path| fs::metadata(index).and_then(|it| it.modified()).ok();
        let staged_at = modified(&self.root.join(STEP_INDEX));
        staged_at.is_some() && staged_at != modified(&self.slot.index(Path::new("")))
    }

    /// An ignored file is tracked if the step's own repository tracks it. So is any file that a hook has staged.
    pub(super) async fn follow_staged_names(&self, tracker: &mut Tracker) -> Result<()> {
        let list = if self.snapshots.is_after_hook {
            self.step_git().subcommand("ls-files -z --cached")
        } else {
            self.step_git().subcommand(LIST_TRACKED_BUT_IGNORED)
        };
        // The step may have spoilt its own repository. Its ignored files are then named in a warning.
        let Ok(staged) = paths(list).await else { return Ok(()) };
        // A repository that the step has made anew never knew which ignored files were tracked.
        if !self.snapshots.is_after_hook && throwaway::is_planlooms(&self.root.join(".git")) {
            let unstaged = &paths(self.git().subcommand(LIST_TRACKED_BUT_IGNORED)).await? - &staged;
            let names = nul_separated(unstaged.iter());
            self.update_index("update-index --force-remove -z --stdin", &names).await?;
            tracker.note_untracked(&unstaged);
        }
        if staged.is_empty() {
            return Ok(());
        }
        let tracked = paths(self.git().subcommand("ls-files -z")).await?;
        let is_own_file = |name: &&PathBuf| {
            let found = self.root.join(name).symlink_metadata();
            found.is_ok_and(|it| !it.is_dir()) && !self.environment.was_provided(name)
        };
        let forced = nul_separated(staged.difference(&tracked).filter(is_own_file));
        self.update_index("update-index --add --replace -z --stdin", &forced).await
    }

    /// With `core.fileMode=false`, `git add --chmod=+x` is the way to make a file executable.
    pub(super) async fn follow_staged_modes(&self) -> Result<()> {
        let executables = |entries: BTreeMap<PathBuf, String>| -> BTreeSet<PathBuf> {
            let executables = entries.into_iter().filter(|(_, entry)| entry.starts_with("100755"));
            executables.map(|(name, _)| name).collect()
        };
        let staged = executables(entries(self.step_git()).await.unwrap_or_default());
        if staged.is_empty() {
            return Ok(());
        }
        let before = executables(entries(self.git()).await?);
        for path in staged.difference(&before).map(|name| self.root.join(name)) {
            if let Ok(file) = path.symlink_metadata()
                && file.is_file()
            {
                let mode = fs::Permissions::from_mode(file.permissions().mode() | 0o111);
                fs::set_permissions(&path, mode).map_err(Error::io("change the mode of", &path))?;
            }
        }
        Ok(())
    }

    /// `git add --renormalize` applies new rules for line endings or filters to files that have not changed.
    ///
    /// Once the files are added, only that explains a file that matches both indexes while they differ.
    pub(super) async fn follow_renormalization(&self) -> Result<()> {
        // A repository that the step has made anew has converted every file, though nobody asked for that.
        if !throwaway::is_planlooms(&self.root.join(".git")) {
            return Ok(());
        }
        let (staged, added) = tokio::join!(entries(self.step_git()), entries(self.git()));
        let added = added?;
        let mut differing = BTreeSet::new();
        for (name, entry) in staged.unwrap_or_default() {
            if added.get(&name).is_some_and(|own| object_id(own) != object_id(&entry)) {
                differing.insert(name);
            }
        }
        if differing.is_empty() {
            return Ok(());
        }
        let list = self.step_git().settings(&self.slot.disk.settings());
        let Ok(edited) = paths(list.subcommand("ls-files -z --modified")).await else {
            return Ok(());
        };
        let renormalized = &differing - &edited;
        if renormalized.is_empty() {
            return Ok(());
        }
        let pathspecs = Pathspecs::Only(renormalized).without(iter::empty());
        self.add("add --renormalize", &pathspecs).await?.success().map(drop)
    }

    /// Git on this worktree, with the index of the step's own repository.
    fn step_git(&self) -> Git<'_> {
        self.repository.git_with_index(&self.root, &self.root.join(STEP_INDEX))
    }
}

/// Each file of an index, with its mode, its object's id and its stage.
async fn entries(git: Git<'_>) -> Result<BTreeMap<PathBuf, String>> {
    let rows = git.subcommand("ls-files -z --stage").run().await?;
    Ok(listing(&rows).map(|(entry, name)| (name, entry)).collect())
}

fn object_id(entry: &str) -> Option<&str> {
    entry.split(' ').nth(1)
}
