//! Writes changes to a checkout. After a crash at any point, it can be done again.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    plan_file::EditedPlanFile,
    preconditions::refuse_operations,
    replace::{Replacements, digest_of},
    survey::{OnDisk, Survey, index_info, on_disk},
};
use crate::{
    git::repository::{PathChange, Repository, lfs},
    import::Ticks,
    plan::error::{Error, ErrorKind, Result},
    store::private,
};

const MOST_PATHS_SHOWN: usize = 50;

/// Writes to a checkout that has been checked to have none of the user's work in the way.
pub(super) struct CheckoutWriter {
    repository: Repository,
    /// The changed paths that a sparse checkout leaves off the disk.
    sparse: BTreeSet<PathBuf>,
    /// A digest of each changed path from before the check, to notice an edit that is saved later.
    expected: HashMap<PathBuf, String>,
    plan_file: Option<EditedPlanFile>,
}

impl CheckoutWriter {
    /// Makes sure that `changes` would overwrite nothing. If `is_resumed`, some may be written already.
    pub(super) async fn check(
        repository: Repository,
        changes: &[PathChange],
        ticks: Option<&Ticks>,
        is_resumed: bool,
    ) -> Result<Self> {
        refuse_operations(&repository).await?;
        let root = repository.root();
        let names: Vec<_> = changes.iter().map(|change| change.path.as_path()).collect();
        let kept = Replacements::new(root).finish_earlier(&names);
        report_saved_edits(&kept.map_err(Error::io("tidy", root))?)?;

        let mut expected = HashMap::new();
        for name in names {
            let found = digest_of(&root.join(name)).map_err(Error::io("read", name))?;
            expected.insert(name.to_owned(), found);
        }
        let survey = Survey::take(&repository, changes, is_resumed).await?;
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
        let paths = list_paths(&Vec::from_iter(obstacles));
        Err(in_the_way(format!("uncommitted work in {} is in the way: {paths}", root.display())))
    }

    pub(super) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Writes `changes` to the disk and the index. If that fails, the files are put back as they were.
    ///
    /// Git's own commands will not do: `merge --ff-only` cannot go on from half way, and all of them
    /// write over a file in place.
    pub(super) async fn write(&self, changes: &[PathChange], lock: &File) -> Result<()> {
        let root = self.repository.root();
        let mut files = Replacements::new(root);
        let written = self.write_files_and_index(&mut files, changes, lock).await;
        _ = fs::remove_dir_all(self.staging());
        let kept = if written.is_ok() { files.finish() } else { files.undo() };
        report_saved_edits(&kept.map_err(Error::io("tidy", root))?)?;
        written?;
        self.refresh_index(lock).await
    }

    async fn write_files_and_index(
        &self,
        files: &mut Replacements<'_>,
        changes: &[PathChange],
        lock: &File,
    ) -> Result<()> {
        // An edited plan file gets one content on the disk and another in the index.
        let mut changes = changes.to_vec();
        if let Some(plan_file) = &self.plan_file {
            changes.retain(|change| change.path != plan_file.in_index.path);
        }
        self.write_files(files, &changes, lock).await?;
        self.write_plan_file(files)?;
        if let Some(plan_file) = &self.plan_file {
            changes.push(plan_file.in_index.clone());
        }

        let saved = files.saved_meanwhile().map_err(Error::io("read", self.repository.root()))?;
        if !saved.is_empty() {
            let paths = list_paths(&saved);
            let message =
                format!("you saved {paths} as Apply wrote there, so it put your files back");
            return Err(in_the_way(message));
        }
        self.write_index(&changes, lock).await
    }

    async fn write_files(
        &self,
        files: &mut Replacements<'_>,
        changes: &[PathChange],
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
                    if new.is_some() {
                        submodules.push(path);
                    }
                }
            }
        }
        // Git converts a file by the attributes that are on disk at that moment, so those go first.
        for group in [attributes, others] {
            let staged = self.stage(&group, lock).await?;
            for PathChange { path, .. } in group {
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
        let Some(EditedPlanFile { in_index: PathChange { path, .. }, on_disk }) = &self.plan_file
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
    async fn stage(&self, changes: &[&PathChange], lock: &File) -> Result<PathBuf> {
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
        git().subcommand("update-index -z --index-info").input(&entries).run().await?;
        let files = staging.join("files/");
        git().subcommand("checkout-index --all --force --prefix").arg(&files).run().await?;
        Ok(files)
    }

    async fn write_index(&self, changes: &[PathChange], lock: &File) -> Result<()> {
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
            self.repository
                .git()
                .subcommand(verb)
                .input(input)
                .holding(lock)
                .uninterruptible()
                .run()
                .await?;
        }
        Ok(())
    }

    /// Notes the new files' times, and takes off the disk those that a sparse checkout leaves out.
    async fn refresh_index(&self, lock: &File) -> Result<()> {
        if !self.repository.has_own_index() {
            return Ok(());
        }
        let git = || self.repository.git().holding(lock).uninterruptible();
        // The work is in place by now, so a failure of either is no failure of Apply.
        git().subcommand("update-index -q --unmerged --ignore-missing --refresh").output().await?;
        if self.repository.is_set("core.sparseCheckout").await? {
            git().subcommand("sparse-checkout reapply").output().await?;
        }
        Ok(())
    }
}

/// Tells the user of their edits that could not go back in place.
fn report_saved_edits(kept: &[PathBuf]) -> Result<()> {
    if kept.is_empty() {
        return Ok(());
    }
    let message = format!("edits that you saved as Apply wrote are now in {}", list_paths(kept));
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

fn list_paths(paths: &[PathBuf]) -> String {
    let mut names: Vec<_> =
        paths.iter().take(MOST_PATHS_SHOWN).map(|path| path.display().to_string()).collect();
    if paths.len() > MOST_PATHS_SHOWN {
        names.push(format!("and {} more", paths.len() - MOST_PATHS_SHOWN));
    }
    names.join(", ")
}
