//! One repository's files in a worktree: the user's project, or one of its submodules.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{
    environment::paths,
    error::cannot_snapshot,
    files::{blocking, is_folder, remove},
    pathspecs::Pathspecs,
    pool::Slot,
    throwaway::{self, BranchContent},
};
use crate::{
    git::repository::{Entry, Git, Repository, copy_index, fields, listing, path},
    plan::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{Ancestry, Changeset},
    },
};

pub(super) struct RepositoryFiles {
    /// Where its objects come from.
    repository: Repository,
    /// Where it lies in the worktree. The project's own is empty.
    pub(super) prefix: PathBuf,
    pub(super) head: BranchContent,
}

/// What a reset found.
pub(super) struct ResetResult {
    /// The submodules that the user has initialised.
    pub(super) submodules: Vec<RepositoryFiles>,
    /// The folders of the tree that are not submodules.
    pub(super) folders: BTreeSet<PathBuf>,
    /// Whether git had to write files.
    pub(super) has_written: bool,
    /// What is left that the tree lacks, ignored or not, by its path in the worktree.
    pub(super) untracked: BTreeSet<PathBuf>,
}

impl RepositoryFiles {
    pub(super) fn of_project(repository: Repository, tree: TreeId) -> Self {
        Self { repository, prefix: PathBuf::new(), head: BranchContent::Tree(tree) }
    }

    /// Git on these files, with the index that planloom keeps for them.
    pub(super) fn git<'a>(&self, slot: &'a Slot) -> Git<'a> {
        let root = slot.files().join(&self.prefix);
        let index = slot.index(&self.prefix);
        let git = self.repository.git_with_index(&root, &index);
        git.settings(&slot.disk.settings()).holding(&slot.lock)
    }

    /// Gives the throwaway repository the input of `changeset` as its commit, and the output as its index.
    pub(super) async fn stage(
        &self,
        slot: &Slot,
        changeset: &Changeset,
        ancestry: Option<&Ancestry>,
    ) -> Result<()> {
        let git_dir = slot.files().join(".git");
        let input = BranchContent::Tree(changeset.input.clone());
        throwaway::create(&self.repository, &git_dir, &input, ancestry, slot.disk).await?;
        let index = git_dir.join("index");
        // Starting from planloom's own index spares reading each file again.
        copy_index(&slot.index(&self.prefix), &index).map_err(Error::io("write", &index))?;
        let git = self.repository.git_with_index(&slot.files(), &index);
        git.subcommand("read-tree --reset").names([changeset.output.as_str()]).run().await.map(drop)
    }

    /// Puts its tracked files back. Its tree has these `folders`, and only the paths in `changed` can differ from its index.
    pub(super) async fn reset(
        &self,
        slot: &Slot,
        ancestry: Option<&Ancestry>,
        folders: &[Folder],
        changed: &Pathspecs,
    ) -> Result<ResetResult> {
        let root = slot.files().join(&self.prefix);
        let git_dir = root.join(".git");
        // Both run to their end, even if one fails, so that
        // nothing is still writing if the folder is then discarded.
        let (files, throwaway) = tokio::join!(
            self.reset_files(slot, folders, changed),
            throwaway::create(&self.repository, &git_dir, &self.head, ancestry, slot.disk),
        );
        let (untracked, has_written) = files?;
        let untracked =
            untracked.iter().map(|name| self.prefix.join(name).iter().collect()).collect();
        let mut submodules = Vec::new();
        let mut plain = Vec::new();
        throwaway?;
        for folder in folders {
            match self.submodule(folder).await? {
                Some(submodule) => submodules.push(submodule),
                None => plain.push(folder.clone()),
            }
        }
        let folders = plain_paths(folders);
        let files = slot.files();
        let index = slot.index(&self.prefix);
        blocking(&root, move || {
            for path in plain.iter().flat_map(|folder| folder.unrecordable_paths(&files)) {
                remove(&files.join(path))?;
            }
            // So that `git status` is clean and quick there.
            copy_index(&index, &git_dir.join("index"))
        })
        .await?;
        Ok(ResetResult { submodules, folders, has_written, untracked })
    }

    /// The submodules that [`Self::reset`] gives, with nothing touched.
    pub(super) async fn submodules(&self) -> Result<Vec<Self>> {
        let mut submodules = Vec::new();
        for folder in self.folders().await? {
            submodules.extend(self.submodule(&folder).await?);
        }
        Ok(submodules)
    }

    /// Returns the untracked paths that are left, and whether git had to write files.
    async fn reset_files(
        &self,
        slot: &Slot,
        folders: &[Folder],
        changed: &Pathspecs,
    ) -> Result<(BTreeSet<PathBuf>, bool)> {
        if changed.is_empty() {
            return Ok((BTreeSet::new(), false));
        }
        let untracked = |among: &Pathspecs| {
            let list = self.git(slot).subcommand("ls-files -z --others --directory");
            paths(list.pathspecs(&among.arguments()))
        };
        // Asking takes half the time of a reset, since no index is written.
        if slot.last_held(self.head.id()) {
            let differs = self.git(slot).subcommand("diff-index --quiet --ignore-submodules=dirty");
            let differs = differs.names([self.head.id()]).pathspecs(&changed.arguments());
            let (same, untracked) = tokio::join!(differs.run(), untracked(changed));
            if same.is_ok() {
                return Ok((untracked?, false));
            }
        }
        remove_links_in_place_of(folders, slot).await?;
        self.git(slot).subcommand("read-tree --reset -u").names([self.head.id()]).run().await?;
        if !slot.is_used() {
            return Ok((BTreeSet::new(), true));
        }
        Ok((untracked(&Pathspecs::Everything).await?, true))
    }

    async fn submodule(&self, folder: &Folder) -> Result<Option<Self>> {
        let Some(commit) = &folder.commit else { return Ok(None) };
        let relative = folder.path.strip_prefix(&self.prefix).unwrap_or(&folder.path);
        let Some(repository) = self.repository.submodule(relative).await? else { return Ok(None) };
        if repository.git().subcommand("cat-file -e").arg(commit).answer().await?.is_none() {
            let name = folder.path.display();
            let cause = format!("the submodule {name} does not have the commit {commit:.12}");
            return Err(Error::new(ErrorKind::Environment, cause)
                .with_hint("run `git submodule update --recursive`, then resume the plan"));
        }
        let head = BranchContent::Commit(commit.clone());
        Ok(Some(Self { repository, prefix: folder.path.clone(), head }))
    }

    /// Every folder and submodule of its tree.
    pub(super) async fn folders(&self) -> Result<Vec<Folder>> {
        let list = self.repository.git().subcommand("ls-tree -r -d -z");
        let list = list.names([self.head.id()]).run().await?;
        let folders = listing(&list).map(|(row, path)| {
            let is_submodule = row.starts_with(Entry::SUBMODULE);
            let id = if is_submodule { row.rsplit(' ').next() } else { None };
            Folder { path: self.prefix.join(path), commit: id.map(str::to_owned) }
        });
        Ok(folders.collect())
    }

    /// Fails if this submodule's files are not as they were. Removing it whole is no change inside.
    ///
    /// Nothing is added, since that would write objects in the user's submodule.
    pub(super) async fn check_unchanged(&self, slot: &Slot) -> Result<()> {
        if !is_folder(&slot.files().join(&self.prefix)) {
            return Ok(());
        }
        let changed =
            self.git(slot).subcommand("ls-files -z --modified --others --exclude-standard");
        match fields(&changed.run().await?).next() {
            Some(name) => Err(inside_submodule(&self.prefix.join(path(name)), &self.prefix)),
            None => Ok(()),
        }
    }
}

/// Git would find a folder's files through such a link, and so not write them again.
///
/// `folders` must list each folder before those inside it, so that nothing is removed through a link.
async fn remove_links_in_place_of(folders: &[Folder], slot: &Slot) -> Result<()> {
    let paths = Vec::from_iter(folders.iter().map(|folder| slot.files().join(&folder.path)));
    blocking(&slot.files(), move || {
        paths.iter().filter(|path| path.is_symlink()).try_for_each(|link| remove(link))
    })
    .await
}

/// A folder of a tree, by its path in the worktree.
#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// The commit that it names, if it is a submodule.
    pub(super) commit: Option<String>,
}

impl Folder {
    /// What is in it that git neither adds nor cleans: a `.git`, or anything under a submodule.
    fn unrecordable_paths(&self, root: &Path) -> Vec<PathBuf> {
        if self.commit.is_some() && is_folder(&root.join(&self.path)) {
            let children = fs::read_dir(root.join(&self.path)).into_iter().flatten().flatten();
            return children.map(|entry| self.path.join(entry.file_name())).collect();
        }
        let git_dir = self.path.join(".git");
        let found = root.join(&git_dir).symlink_metadata().is_ok();
        if found && is_folder(&root.join(&self.path)) { vec![git_dir] } else { Vec::new() }
    }

    /// Fails if it holds what a tree cannot carry.
    pub(super) fn check_recordable(&self, root: &Path) -> Result<()> {
        let paths = self.unrecordable_paths(root);
        if paths.iter().any(|path| path.ends_with(".git")) {
            return Err(cannot_snapshot(&format!(
                "{} is a nested git repository",
                self.path.display()
            )));
        }
        match paths.first() {
            Some(path) => Err(inside_submodule(path, &self.path)),
            None => Ok(()),
        }
    }
}

/// The paths of those `folders` that are not submodules.
pub(super) fn plain_paths(folders: &[Folder]) -> BTreeSet<PathBuf> {
    let plain = folders.iter().filter(|folder| folder.commit.is_none());
    plain.map(|folder| folder.path.clone()).collect()
}

fn inside_submodule(file: &Path, submodule: &Path) -> Error {
    cannot_snapshot(&format!("{} is inside the submodule {}", file.display(), submodule.display()))
}
