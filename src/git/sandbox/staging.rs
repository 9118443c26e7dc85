//! What a step has staged in its own repository, where its files alone would not show it.
//!
//! The step's objects are never taken over. Each file is read again, through the user's own filters.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, iter,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::{
    environment::{nul_separated, paths},
    error::cannot_snapshot,
    pathspecs::Pathspecs,
    throwaway,
    tracker::Tracker,
    worktree::Worktree,
};
use crate::{
    git::repository::{Entry, Git, listing},
    plan::error::{Error, Result},
};

const STEP_INDEX: &str = ".git/index";
const EXECUTABLE: &str = "100755";
const LIST_TRACKED_BUT_IGNORED: &str = "ls-files -z --cached --ignored --exclude-standard";

type Entries = BTreeMap<PathBuf, Entry>;

/// How the step's index differs from planloom's.
pub(super) struct Staging {
    /// The entries that only the step's index has.
    new: Entries,
    /// The entries that only planloom's index has.
    old: Entries,
    /// A repository that the step has made anew knows nothing of the project, so little in it was asked for.
    is_original: bool,
}

impl Staging {
    /// Whether the step has staged something else at `name` than `added`, or has unstaged that file.
    fn overrules(&self, name: &Path, added: &Entry) -> bool {
        match self.new.get(name) {
            Some(staged) => staged.id != added.id,
            None => self.old.contains_key(name),
        }
    }
}

impl Worktree {
    /// There is none if the step has staged nothing, or has spoilt its repository.
    pub(super) async fn read_staging(&self) -> Result<Option<Staging>> {
        let modified = |index: &Path| fs::metadata(index).and_then(|it| it.modified()).ok();
        // The step's index starts as a copy of planloom's, with the same time.
        let staged_at = modified(&self.root.join(STEP_INDEX));
        if staged_at.is_none() || staged_at == modified(&self.slot.index(Path::new(""))) {
            return Ok(None);
        }
        let (new, old) = tokio::join!(entries(self.step_git()), entries(self.git()));
        let mut old = old?;
        let Ok(mut new) = new else { return Ok(None) };
        new.retain(|name, entry| {
            let is_same = old.get(name) == Some(entry);
            if is_same {
                old.remove(name);
            }
            !is_same
        });
        if new.is_empty() && old.is_empty() {
            return Ok(None);
        }
        let is_original = throwaway::is_planlooms(&self.root.join(".git"));
        Ok(Some(Staging { new, old, is_original }))
    }

    /// Follows what must be settled before the files are added.
    pub(super) async fn follow_staging(
        &mut self,
        staging: &Staging,
        tracker: &mut Tracker,
    ) -> Result<()> {
        self.follow_modes(staging)?;
        if staging.is_original && !self.snapshots.is_after_hook {
            self.follow_submodules(staging).await?;
            self.follow_untracking(staging, tracker).await?;
        }
        self.follow_forced_files(staging).await
    }

    /// With `core.fileMode=false`, `git add --chmod=+x` is the way to make a file executable.
    fn follow_modes(&self, staging: &Staging) -> Result<()> {
        let root = self.root.canonicalize().map_err(Error::io("find", &self.root))?;
        // A link on the way could lead out of the worktree.
        let is_direct = |path: &Path| {
            path.canonicalize().is_ok_and(|real| real == path && real.starts_with(&root))
        };
        for (name, entry) in &staging.new {
            let was_executable = staging.old.get(name).is_some_and(|old| old.mode == EXECUTABLE);
            let path = root.join(name);
            if entry.mode == EXECUTABLE
                && !was_executable
                && is_direct(&path)
                && let Ok(file) = path.symlink_metadata()
                && file.is_file()
            {
                let mode = fs::Permissions::from_mode(file.permissions().mode() | 0o111);
                fs::set_permissions(&path, mode).map_err(Error::io("change the mode of", &path))?;
            }
        }
        Ok(())
    }

    /// A submodule that is not initialised is an empty folder, so only the index shows what became of it.
    async fn follow_submodules(&self, staging: &Staging) -> Result<()> {
        let mut moved = Entries::new();
        for (name, entry) in staging.new.iter().filter(|(_, entry)| !entry.is_file()) {
            let Ok(mut content) = fs::read_dir(self.root.join(name)) else { continue };
            let is_empty = content.next().is_none();
            let was_moved = staging.old.values().any(|old| old == entry);
            let fault = match (was_moved, is_empty) {
                (true, true) => {
                    moved.insert(name.clone(), entry.clone());
                    continue;
                }
                (true, false) => "was moved, though it has files",
                (false, true) => "is new, or at another commit",
                // What is wrong shows once its files are added.
                (false, false) => continue,
            };
            return Err(cannot_snapshot(&format!("the submodule {} {fault}", name.display())));
        }
        self.set_entries(&moved).await
    }

    /// `git rm --cached` ends the tracking of a file, if git ignores it.
    async fn follow_untracking(&mut self, staging: &Staging, tracker: &mut Tracker) -> Result<()> {
        let is_untracked = |name: &PathBuf| {
            staging.old.contains_key(name)
                && !staging.new.contains_key(name)
                && self.root.join(name).symlink_metadata().is_ok()
        };
        if !staging.old.keys().any(is_untracked) {
            return Ok(());
        }
        let mut untracked = paths(self.git().subcommand(LIST_TRACKED_BUT_IGNORED)).await?;
        untracked.retain(is_untracked);
        let names = nul_separated(untracked.iter());
        self.update_index("update-index --force-remove -z --stdin", &names).await?;
        tracker.note_untracked(&untracked);
        self.snapshots.warn("stopped tracking files, so landing it deletes them", untracked);
        Ok(())
    }

    /// An ignored file is tracked if the step has staged it. So is any file that a hook has staged.
    async fn follow_forced_files(&self, staging: &Staging) -> Result<()> {
        let is_own_file = |name: &&PathBuf| {
            let found = self.root.join(name).symlink_metadata();
            found.is_ok_and(|it| !it.is_dir()) && !self.environment.was_provided(name)
        };
        let added = staging.new.keys().filter(|name| !staging.old.contains_key(*name));
        let mut forced = Vec::from_iter(added.filter(is_own_file));
        if !forced.is_empty() && !self.snapshots.is_after_hook {
            let ignored = paths(self.step_git().subcommand(LIST_TRACKED_BUT_IGNORED)).await?;
            forced.retain(|name| ignored.contains(*name));
        }
        let names = nul_separated(forced.iter());
        self.update_index("update-index --add --replace -z --stdin", &names).await
    }

    /// Adds each staged file again that came out otherwise than the step staged it.
    ///
    /// Git converts a file only if it has changed, and keeps CRLF if the index has it so. A step
    /// overrules both with `git add --renormalize`, and `git mv` takes the CRLF to a new name.
    pub(super) async fn follow_conversions(&self, staging: &Staging) -> Result<()> {
        if !staging.is_original {
            return Ok(());
        }
        let mut differing = entries(self.git()).await?;
        differing.retain(|name, added| added.is_file() && staging.overrules(name, added));
        if differing.is_empty() {
            return Ok(());
        }
        let staged_with_crlf = self.staged_with_crlf(&differing).await?;
        let mut with_crlf: Entries =
            differing.extract_if(.., |name, _| staged_with_crlf.contains(name)).collect();
        if !with_crlf.is_empty() {
            // Any content with CRLF in the index has git keep a file's line endings.
            let write = self.git().only_reading().subcommand("hash-object -w --stdin");
            let stand_in = write.input(b"\r\n").line().await?;
            with_crlf.values_mut().for_each(|entry| entry.id.clone_from(&stand_in));
            self.set_entries(&with_crlf).await?;
        }
        self.add_again("add --update", with_crlf).await?;
        self.add_again("add --renormalize", differing).await
    }

    /// Includes those of `files` whose content in the step's index has CRLF.
    async fn staged_with_crlf(&self, files: &Entries) -> Result<BTreeSet<PathBuf>> {
        let among = Pathspecs::covering(&files.keys().cloned().collect());
        let git = self.step_git().env("GIT_OBJECT_DIRECTORY", self.root.join(".git/objects"));
        let rows = git.subcommand("ls-files -z --eol").pathspecs(&among.arguments()).run().await?;
        let has_crlf = |row: &str| row.starts_with("i/crlf") || row.starts_with("i/mixed");
        Ok(listing(&rows).filter(|(row, _)| has_crlf(row)).map(|(_, name)| name).collect())
    }

    async fn add_again(&self, subcommand: &'static str, files: Entries) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let pathspecs = Pathspecs::Only(files.into_keys().collect()).without(iter::empty());
        self.add(subcommand, &pathspecs).await?.success().map(drop)
    }

    async fn set_entries(&self, entries: &Entries) -> Result<()> {
        let rows = Vec::from_iter(entries.iter().flat_map(|(name, entry)| entry.index_row(name)));
        self.update_index("update-index -z --index-info", &rows).await
    }

    /// Git on this worktree, with the index of the step's own repository.
    fn step_git(&self) -> Git<'_> {
        self.repository.git_with_index(&self.root, &self.root.join(STEP_INDEX))
    }
}

async fn entries(git: Git<'_>) -> Result<Entries> {
    let rows = git.subcommand("ls-files -z --stage").run().await?;
    let entry = |(row, name): (String, PathBuf)| {
        let mut columns = row.split(' ');
        Some((name, Entry::new(columns.next()?, columns.next()?)?))
    };
    Ok(listing(&rows).filter_map(entry).collect())
}
