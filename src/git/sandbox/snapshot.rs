//! Turning a worktree's files into a tree, as `git add` would for a person.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use rustix::fs::{AtFlags, statat};

use super::{
    disk::folded,
    environment::{nul_separated, paths},
    error::cannot_snapshot,
    files::{blocking, is_folder},
    leftovers::Leftovers,
    worktree::Worktree,
};
use crate::{
    git::repository::{Git, fields, listing},
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
    },
};

/// What `git add` says when the fault lies in the files, and not in the machine.
const BAD_FILE_ERRORS: [&str; 5] = [
    "does not have a commit checked out",
    "could not open directory",
    "error: open(",
    "invalid path",
    "can only add regular files",
];

impl Worktree {
    pub(super) async fn take_snapshot(&mut self) -> Result<TreeId> {
        self.refuse_damage().await?;
        let project = self.project();
        let mut folders = Vec::new();
        // Innermost first, so that a failure names the submodule that holds the change.
        for submodule in self.submodules.iter().rev() {
            submodule.check_unchanged(&self.slot).await?;
            folders.extend(submodule.folders(submodule.head.id()).await?);
        }
        self.follow_renames_of_case().await?;
        self.add_forced().await?;
        self.add_files().await?;
        self.tree = self.git().subcommand("write-tree").line().await?.into();
        folders.extend(project.folders(self.tree.as_str()).await?);

        let submodule_commits: HashMap<_, _> =
            self.submodules.iter().map(|it| (&it.prefix, it.head.id())).collect();
        for folder in folders {
            match submodule_commits.get(&folder.path).zip(folder.commit.as_ref()) {
                Some((old, new)) if old != new => {
                    let name = folder.path.display();
                    return Err(cannot_snapshot(&format!(
                        "the submodule {name} is at another commit"
                    )));
                }
                Some(_) => {}
                None => folder.check_recordable(&self.root)?,
            }
        }
        Ok(self.tree.clone())
    }

    fn git(&self) -> Git<'_> {
        self.project().git(&self.slot)
    }

    /// Files that something else has wiped must not be recorded as a step's deletions.
    async fn refuse_damage(&self) -> Result<()> {
        if !is_folder(&self.root) {
            return Err(cannot_snapshot("the worktree itself was removed"));
        }
        // No step has a reason to touch the index, which lies outside the worktree.
        let mut is_wiped = !self.slot.index(Path::new("")).exists();
        if !is_wiped && !self.root.join(".git/HEAD").exists() {
            let tracked = paths(self.git().subcommand("ls-files -z")).await?;
            let is_gone = |name: &PathBuf| self.root.join(name).symlink_metadata().is_err();
            is_wiped = !tracked.is_empty() && tracked.iter().all(is_gone);
        }
        if is_wiped {
            let message = format!("the worktree {} was damaged", self.root.display());
            return Err(Error::new(ErrorKind::Actor, message).with_hint(
                "keep programs that clean up files away from it, then resume the plan",
            ));
        }
        Ok(())
    }

    /// On a disk that ignores case, git would keep the old name of a file whose case has changed.
    async fn follow_renames_of_case(&self) -> Result<()> {
        if !self.slot.disk.ignores_case {
            return Ok(());
        }
        let exact = self.git().settings(&["core.ignoreCase=false"]);
        let new = paths(exact.subcommand("ls-files -z --others")).await?;
        let new: BTreeSet<_> = new.iter().map(|name| folded(name)).collect();
        let tracked = paths(self.git().subcommand("ls-files -z")).await?;
        let renamed = nul_separated(tracked.iter().filter(|name| new.contains(&folded(name))));
        self.update_index("update-index --force-remove -z --stdin", &renamed).await
    }

    /// Adds what the step has staged in its own repository though git ignores it, or a hook has staged.
    async fn add_forced(&self) -> Result<()> {
        let step_index = self.root.join(".git/index");
        let modified = |index: &Path| fs::metadata(index).and_then(|it| it.modified()).ok();
        // It starts as a copy of planloom's index, so the same time means that nothing was staged.
        let staged_at = modified(&step_index);
        if staged_at.is_none() || staged_at == modified(&self.slot.index(Path::new(""))) {
            return Ok(());
        }
        self.follow_staged_modes(&step_index).await?;
        let list = self.repository.git_with_index(&self.root, &step_index);
        let list = if self.snapshots.is_after_hook {
            list.subcommand("ls-files -z --cached")
        } else {
            list.subcommand("ls-files -z --cached --ignored --exclude-standard")
        };
        // The step may have spoilt its own repository. Its ignored files are then named in a warning.
        let staged = paths(list).await.unwrap_or_default();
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
    async fn follow_staged_modes(&self, step_index: &Path) -> Result<()> {
        let executables = |rows: Vec<u8>| -> BTreeSet<PathBuf> {
            listing(&rows)
                .filter(|(entry, _)| entry.starts_with("100755"))
                .map(|(_, name)| name)
                .collect()
        };
        let list = self
            .repository
            .git_with_index(&self.root, step_index)
            .subcommand("ls-files -z --stage");
        let staged = executables(list.run().await.unwrap_or_default());
        if staged.is_empty() {
            return Ok(());
        }
        let before = executables(self.git().subcommand("ls-files -z --stage").run().await?);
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

    /// Adds every file to the index, except those that are ignored, installed or provided.
    async fn add_files(&mut self) -> Result<()> {
        if self.snapshots.is_after_hook {
            return self.git().subcommand("add --update").run().await.map(drop);
        }
        // Both look at every file, so they run side by side.
        let (leftovers, is_tracked_file_locked) =
            tokio::try_join!(self.add_all_but_leftovers(), self.is_any_tracked_file_locked())?;
        if is_tracked_file_locked
            || leftovers.new.iter().any(|name| is_locked(&self.root.join(name)))
        {
            self.snapshots.has_locked_files = true;
        }
        self.snapshots.warn("wrote files that git ignores, which will not land", leftovers.ignored);
        self.snapshots.warn(
            "made packages or caches that no .gitignore covers, which were left out",
            leftovers.installed,
        );
        Ok(())
    }

    async fn add_all_but_leftovers(&self) -> Result<Leftovers> {
        let leftovers = Leftovers::find(|| self.git(), &self.root, &self.environment).await?;
        let pathspecs = leftovers.pathspecs();
        let add = self.git().subcommand("add --all --pathspec-from-file=- --pathspec-file-nul");
        let added = add.input(&pathspecs).output().await?;
        // A folder that git cannot read is only a warning to it.
        if BAD_FILE_ERRORS.iter().any(|sign| added.stderr.contains(sign)) {
            return Err(cannot_snapshot(&added.stderr));
        }
        // Git goes on with the unfiltered file, which may hold what the filter was to take out.
        if let Some(fault) = added.stderr.lines().find(|line| line.contains("external filter")) {
            return Err(Error::new(ErrorKind::Environment, format!("git could not filter a file: {fault}"))
                .with_hint("name the filter's program by an absolute path or a tracked one, then resume the plan"));
        }
        added.success()?;
        Ok(leftovers)
    }

    async fn is_any_tracked_file_locked(&self) -> Result<bool> {
        let names = self.git().subcommand("ls-files -z").run().await?;
        let root = self.root.clone();
        blocking(&self.root, move || {
            // Each name is then looked up from here, and not from the top of the disk.
            let root = fs::File::open(root)?;
            let stat = |name: &[u8]| statat(&root, name, AtFlags::SYMLINK_NOFOLLOW);
            Ok(fields(&names)
                .any(|name| stat(name).is_ok_and(|it| lacks_rights(it.st_mode.into()))))
        })
        .await
    }

    async fn update_index(&self, subcommand: &'static str, names: &[u8]) -> Result<()> {
        if !names.is_empty() {
            self.git().subcommand(subcommand).input(names).run().await?;
        }
        Ok(())
    }
}

fn is_locked(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| lacks_rights(found.permissions().mode().into()))
}

/// Git does not track the rights to read and write, so a reset would not restore them.
fn lacks_rights(mode: u64) -> bool {
    mode & 0o600 != 0o600
}
