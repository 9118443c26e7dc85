//! Turning a worktree's files into a tree, as `git add` would for a person.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    path::{Path, PathBuf},
};

use super::{
    disk::folded,
    environment::{nul_separated, paths},
    error::cannot_snapshot,
    files::is_folder,
    leftovers::Leftovers,
    pathspecs::Pathspecs,
    tracker::Tracker,
    worktree::Worktree,
};
use crate::{
    git::repository::{Output, fields, path},
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
    },
};

/// What `git add` says when the fault lies in the files, and not in the machine.
const BAD_FILE_ERRORS: [&str; 4] = [
    "does not have a commit checked out",
    "error: open(",
    "invalid path",
    "can only add regular files",
];

const ADD_ALL: &str = "add --all";

/// A folder that git cannot read is only a warning to it.
const UNREADABLE_FOLDER: &str = "could not open directory";

impl Worktree {
    pub(super) async fn take_snapshot(&mut self) -> Result<TreeId> {
        // If this stops short, git has not seen all that the tracker has, so the tracker is lost.
        let mut tracker = mem::take(&mut self.tracker);
        self.refuse_damage().await?;
        let mut folders = Vec::new();
        // Innermost first, so that a failure names the submodule that holds the change.
        for submodule in self.submodules.iter().rev() {
            submodule.check_unchanged(&self.slot).await?;
            folders.extend(submodule.folders().await?);
        }
        self.follow_renames_of_case().await?;
        let staging = self.read_staging().await?;
        if let Some(staging) = &staging {
            self.follow_staging(staging, &mut tracker).await?;
        }
        self.add_files(&mut tracker).await?;
        if let Some(staging) = &staging {
            self.follow_conversions(staging).await?;
        }
        self.tree = self.git().subcommand("write-tree").line().await?.into();
        tracker.folders = self.project().folders().await?;
        folders.extend(tracker.folders.iter().cloned());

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
        self.tracker = tracker;
        Ok(self.tree.clone())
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

    /// Adds every file to the index, except those that are ignored, installed or provided.
    async fn add_files(&mut self, tracker: &mut Tracker) -> Result<()> {
        if self.snapshots.is_after_hook {
            return self.git().subcommand("add --update").run().await.map(drop);
        }
        let changed = tracker.changed_paths(&self.slot).await?;
        if changed.is_empty() {
            return Ok(());
        }
        let (tracked, untracked) = self.tracked_and_untracked(&changed).await?;
        tracker.note_untracked(&untracked);
        let leftovers =
            Leftovers::among(untracked, || self.git(), &self.root, &self.environment).await?;
        let wanted = match changed {
            Pathspecs::Everything => Pathspecs::Everything,
            Pathspecs::Only(_) => Pathspecs::covering(&(&tracked | &leftovers.unignored)),
        };
        if !wanted.is_empty() {
            self.add_but_for(&leftovers, &wanted).await?;
        }
        self.snapshots.warn("wrote files that git ignores, which will not land", leftovers.ignored);
        self.snapshots.warn(
            "made packages or caches that no .gitignore covers, which were left out",
            leftovers.installed,
        );
        Ok(())
    }

    /// The tracked files among `changed`, unless that is everything, and the outermost untracked paths.
    async fn tracked_and_untracked(
        &self,
        changed: &Pathspecs,
    ) -> Result<(BTreeSet<PathBuf>, BTreeSet<PathBuf>)> {
        let mut list = self.git().subcommand("ls-files -z -t --others --directory");
        if let Pathspecs::Only(_) = changed {
            list = list.arg("--cached");
        }
        let rows = list.pathspecs(&changed.arguments()).run().await?;
        let mut tracked = BTreeSet::new();
        let mut untracked = BTreeSet::new();
        for (tag, name) in fields(&rows).filter_map(|row| row.split_at_checked(2)) {
            let list = if tag == b"? " { &mut untracked } else { &mut tracked };
            list.insert(path(name));
        }
        Ok((tracked, untracked))
    }

    async fn add_but_for(&self, leftovers: &Leftovers, wanted: &Pathspecs) -> Result<()> {
        let mut added = self.add(ADD_ALL, &leftovers.pathspecs(wanted)).await?;
        let has_objected = !added.status.success() || added.stderr.contains(UNREADABLE_FOLDER);
        // Git objects to some paths only if they are named, such as those in a folder that is ignored or gone.
        if has_objected && matches!(wanted, Pathspecs::Only(_)) {
            added = self.add(ADD_ALL, &leftovers.pathspecs(&Pathspecs::Everything)).await?;
        }
        if added.stderr.contains(UNREADABLE_FOLDER) {
            return Err(cannot_snapshot(&added.stderr));
        }
        added.success().map(drop)
    }

    /// Runs a form of `git add`, and fails if the files or a filter are at fault.
    pub(super) async fn add(&self, subcommand: &'static str, pathspecs: &[u8]) -> Result<Output> {
        let add = self.git().subcommand(subcommand);
        let add = add.arg("--pathspec-from-file=-").arg("--pathspec-file-nul");
        let added = add.input(pathspecs).output().await?;
        if BAD_FILE_ERRORS.iter().any(|sign| added.stderr.contains(sign)) {
            return Err(cannot_snapshot(&added.stderr));
        }
        // Git goes on with the unfiltered file, which may hold what the filter was to take out.
        if let Some(fault) = added.stderr.lines().find(|line| line.contains("external filter")) {
            return Err(Error::new(ErrorKind::Environment, format!("git could not filter a file: {fault}"))
                .with_hint("name the filter's program by an absolute path or a tracked one, then resume the plan"));
        }
        Ok(added)
    }

    pub(super) async fn update_index(&self, subcommand: &'static str, names: &[u8]) -> Result<()> {
        if !names.is_empty() {
            self.git().subcommand(subcommand).input(names).run().await?;
        }
        Ok(())
    }
}
