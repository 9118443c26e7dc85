//! Bringing a checkout forward, in a way that can be repeated from any point.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    plan_file::EditedPlanFile,
    replace::{Replacements, content},
    survey::{OnDisk, Survey, index_info, on_disk},
    under_way,
};
use crate::{
    git::repository::{Change, Repository, lfs},
    import::Ticks,
    plan::error::{Error, ErrorKind, Result},
    store::private,
};

/// What git keeps while it waits for the user. With reftable, some of these are no files.
const OPERATIONS: [(&str, &str); 4] = [
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("rebase-apply", "a `git am`"),
];

const MOST_PATHS_SHOWN: usize = 50;

/// A checkout of the target, in which nothing of the user's is in the way.
pub(super) struct Checkout {
    repository: Repository,
    /// The changed paths that a sparse checkout leaves off the disk.
    sparse: BTreeSet<PathBuf>,
    /// The content of each changed path, from just before it was found to be no work of the user's.
    expected: HashMap<PathBuf, String>,
    plan_file: Option<EditedPlanFile>,
}

impl Checkout {
    /// Makes sure that `changes` would overwrite nothing. If `begun`, some may be written already.
    pub(super) async fn check(
        repository: Repository,
        changes: &[Change],
        ticks: Option<&Ticks>,
        begun: bool,
    ) -> Result<Self> {
        refuse_operations(&repository).await?;
        let root = repository.root();
        let names: Vec<_> = changes.iter().map(|change| change.path.as_path()).collect();
        let kept = Replacements::new(root).finish_earlier(&names);
        refuse_kept(&kept.map_err(Error::io("tidy", root))?)?;

        let mut expected = HashMap::new();
        for name in names {
            let found = content(&root.join(name)).map_err(Error::io("read", name))?;
            expected.insert(name.to_owned(), found);
        }
        let survey = Survey::take(&repository, changes, begun).await?;
        let mut obstacles = survey.obstacles()?;
        let mut plan_file = None;
        if let Some(ticks) = ticks
            && let Some(change) = changes.iter().find(|it| it.path == Path::new(ticks.path()))
            && obstacles.contains(&change.path)
        {
            plan_file = EditedPlanFile::find(&repository, change, ticks).await?;
        }
        if let Some(file) = &plan_file {
            obstacles.remove(&file.in_index.path);
        }
        if obstacles.is_empty() {
            let sparse = survey.sparse();
            return Ok(Self { repository, sparse, expected, plan_file });
        }
        let paths = shown(&Vec::from_iter(obstacles));
        Err(in_the_way(format!("uncommitted work in {} is in the way: {paths}", root.display())))
    }

    pub(super) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Writes `changes` to the disk and the index. If that fails, the files are put back as they were.
    ///
    /// Git's own ways will not do: `merge --ff-only` cannot go on from half way, and all of them
    /// write over a file in place.
    pub(super) async fn write(&self, changes: &[Change], lock: &File) -> Result<()> {
        let root = self.repository.root();
        let mut files = Replacements::new(root);
        let mut changes = changes.to_vec();
        let written = async {
            let in_index = self.plan_file.as_ref().map(|file| &file.in_index);
            changes.retain(|change| in_index.is_none_or(|own| own.path != change.path));
            self.write_files(&mut files, &changes, lock).await?;
            self.write_plan_file(&mut files)?;
            changes.extend(in_index.cloned());
            let saved = files.saved_meanwhile().map_err(Error::io("read", root))?;
            if !saved.is_empty() {
                let paths = shown(&saved);
                let message =
                    format!("you saved {paths} as Apply wrote there, so it put your files back");
                return Err(in_the_way(message));
            }
            self.write_index(&changes, lock).await
        };
        let written = written.await;
        _ = fs::remove_dir_all(self.staging());
        let kept = if written.is_ok() { files.finish() } else { files.undo() };
        refuse_kept(&kept.map_err(Error::io("tidy", root))?)?;
        written?;
        self.refresh_index(lock).await
    }

    async fn write_files(
        &self,
        files: &mut Replacements<'_>,
        changes: &[Change],
        lock: &File,
    ) -> Result<()> {
        let root = self.repository.root();
        let mut attributes = Vec::new();
        let mut others = Vec::new();
        let mut submodules = Vec::new();
        for change in changes.iter().filter(|change| !self.sparse.contains(&change.path)) {
            let path = &change.path;
            match &change.new {
                Some(new) if new.is_file() && path.ends_with(".gitattributes") => {
                    attributes.push(change)
                }
                Some(new) if new.is_file() => others.push(change),
                new => {
                    match on_disk(root, path)? {
                        OnDisk::File => {
                            files.remove(path, &self.expected[path]).map_err(cannot_write(path))?;
                        }
                        // A submodule that holds files stays.
                        OnDisk::Folder if new.is_none() => _ = fs::remove_dir(root.join(path)),
                        _ => {}
                    }
                    submodules.extend(new.as_ref().map(|_| path));
                }
            }
        }
        // Git converts a file by the attributes that are on disk at that moment, so those go first.
        for group in [attributes, others] {
            let staged = self.stage(&group, lock).await?;
            for Change { path, .. } in group {
                if let OnDisk::Behind(file) = on_disk(root, path)? {
                    return Err(in_the_way(format!("{} is in the way", file.display())));
                }
                files
                    .put(path, &staged.join(path), &self.expected[path])
                    .map_err(cannot_write(path))?;
            }
        }
        for path in submodules {
            fs::create_dir_all(root.join(path)).map_err(cannot_write(path))?;
        }
        Ok(())
    }

    fn write_plan_file(&self, files: &mut Replacements<'_>) -> Result<()> {
        let Some(EditedPlanFile { in_index: Change { path, .. }, on_disk }) = &self.plan_file
        else {
            return Ok(());
        };
        let staged = self.staging().join("plan");
        let mut write = || {
            private::create_folder(&self.staging())?;
            fs::write(&staged, on_disk)?;
            fs::set_permissions(
                &staged,
                self.repository.root().join(path).metadata()?.permissions(),
            )?;
            files.put(path, &staged, &self.expected[path])
        };
        write().map_err(cannot_write(path))
    }

    fn staging(&self) -> PathBuf {
        self.repository.common_dir().join("planloom/staging")
    }

    /// Has git write the new files, through the user's filters, into the folder that is returned.
    async fn stage(&self, changes: &[&Change], lock: &File) -> Result<PathBuf> {
        let staging = self.staging();
        if changes.is_empty() {
            return Ok(staging);
        }
        _ = fs::remove_dir_all(&staging);
        private::create_folder(&staging).map_err(cannot_write(&staging))?;
        lfs::restore(&self.repository)?;
        let index = staging.join("index");
        let git = || self.repository.git_with_index(self.repository.root(), &index).holding(lock);
        let entries = index_info(changes.iter().copied(), |change| &change.new);
        git().verb("update-index -z --index-info").input(&entries).run().await?;
        let files = staging.join("files/");
        git().verb("checkout-index --all --force --prefix").arg(&files).run().await?;
        Ok(files)
    }

    async fn write_index(&self, changes: &[Change], lock: &File) -> Result<()> {
        let (kept, removed): (Vec<_>, Vec<_>) = changes.iter().partition(|it| it.new.is_some());
        let entries = index_info(removed.iter().chain(&kept).copied(), |change| &change.new);
        self.update_index("update-index -z --index-info", &entries, lock).await?;
        let sparse = kept.iter().map(|change| &change.path).filter(|it| self.sparse.contains(*it));
        let sparse: Vec<_> =
            sparse.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        self.update_index("update-index --skip-worktree -z --stdin", &sparse, lock).await
    }

    async fn update_index(&self, verb: &'static str, input: &[u8], lock: &File) -> Result<()> {
        if !input.is_empty() {
            self.repository.git().verb(verb).input(input).holding(lock).lasting().run().await?;
        }
        Ok(())
    }

    /// Notes the new files' times, and takes off the disk those that a sparse checkout leaves out.
    async fn refresh_index(&self, lock: &File) -> Result<()> {
        if !self.repository.has_own_index() {
            return Ok(());
        }
        let git = || self.repository.git().holding(lock).lasting();
        // The work is in place by now, so a failure of either is no failure of Apply.
        git().verb("update-index -q --unmerged --ignore-missing --refresh").output().await?;
        if self.repository.is_set("core.sparseCheckout").await? {
            git().verb("sparse-checkout reapply").output().await?;
        }
        Ok(())
    }
}

async fn refuse_operations(repository: &Repository) -> Result<()> {
    let root = repository.root().display();
    let git_dir = repository.git_dir();
    let has_reftable = repository.common_dir().join("reftable").is_dir();
    for (name, what) in OPERATIONS {
        let as_ref = || repository.git().verb("rev-parse --quiet --verify").names([name]).answer();
        if git_dir.join(name).exists()
            || (has_reftable && name.ends_with("_HEAD") && as_ref().await?.is_some())
        {
            return Err(under_way(&format!("{what} is under way in {root}")));
        }
    }
    let lock = git_dir.join("index.lock");
    if lock.exists() {
        return Err(Error::new(ErrorKind::Conflict, format!("another git is at work in {root}"))
            .with_hint(format!("wait for it, or remove {}; then try again", lock.display())));
    }
    Ok(())
}

/// Tells the user of their edits that could not go back in place.
fn refuse_kept(kept: &[PathBuf]) -> Result<()> {
    if kept.is_empty() {
        return Ok(());
    }
    let message = format!("edits that you saved as Apply wrote are now in {}", shown(kept));
    Err(Error::new(ErrorKind::Conflict, message).with_hint("look at them, then try again"))
}

fn in_the_way(message: String) -> Error {
    Error::new(ErrorKind::Conflict, message)
        .with_hint("commit, stash or move those files, then try again")
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        Error::io("write", path)(cause).with_hint(
            "your files are as they were; check the disk's space and rights, then try again",
        )
    }
}

fn shown(paths: &[PathBuf]) -> String {
    let shown = paths.iter().take(MOST_PATHS_SHOWN).map(|path| path.display().to_string());
    let hidden = paths.len().saturating_sub(MOST_PATHS_SHOWN);
    let more = (hidden > 0).then(|| format!("and {hidden} more"));
    shown.chain(more).collect::<Vec<_>>().join(", ")
}
