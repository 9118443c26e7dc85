//! Bringing a checkout forward, in a way that can be repeated from any point.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    survey::{OnDisk, Survey, index_info, on_disk},
    under_way,
};
use crate::{
    domain::error::{Error, ErrorKind, Result},
    system::git::{Change, Repository},
};

/// What git keeps in a checkout's git directory while it waits for the user.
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
}

impl Checkout {
    /// Makes sure that `changes` would overwrite nothing. If `begun`, some may be written already.
    pub(super) async fn check(
        repository: Repository,
        changes: &[Change],
        begun: bool,
    ) -> Result<Self> {
        let (root, git_dir) = (repository.root().display(), repository.git_dir());
        if let Some((_, what)) = OPERATIONS.iter().find(|(file, _)| git_dir.join(file).exists()) {
            return Err(under_way(&format!("{what} is under way in {root}")));
        }
        let lock = git_dir.join("index.lock");
        if lock.exists() {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("another git is at work in {root}"),
            )
            .with_hint(format!("wait for it, or remove {}; then try again", lock.display())));
        }
        let survey = Survey::take(&repository, changes, begun).await?;
        let obstacles = survey.obstacles()?;
        if obstacles.is_empty() {
            let sparse = survey.sparse();
            return Ok(Self { repository, sparse });
        }
        let shown = obstacles.iter().take(MOST_PATHS_SHOWN).map(|path| path.display().to_string());
        let hidden = obstacles.len().saturating_sub(MOST_PATHS_SHOWN);
        let more = (hidden > 0).then(|| format!("and {hidden} more"));
        let paths = shown.chain(more).collect::<Vec<_>>().join(", ");
        let message = format!("uncommitted work in {root} is in the way: {paths}");
        Err(Error::new(ErrorKind::Conflict, message)
            .with_hint("commit, stash or move those files, then try again"))
    }

    pub(super) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Writes `changes` to the index and the disk.
    ///
    /// Git's own ways will not do: `merge --ff-only` cannot go on from half way, and `restore`
    /// fails when a folder becomes a file.
    pub(super) async fn write(&self, changes: &[Change], lock: &File) -> Result<()> {
        let git = async |verb, input: Vec<u8>| {
            if input.is_empty() {
                return Ok(());
            }
            let git = self.repository.git().verb(verb).input(&input);
            git.holding(lock).lasting().run().await.map(drop)
        };
        let (kept, removed): (Vec<_>, Vec<_>) = changes.iter().partition(|it| it.new.is_some());
        let entries = index_info(removed.iter().chain(&kept).copied(), |change| &change.new);
        git("update-index -z --index-info", entries).await?;
        for change in removed {
            unlink(self.repository.root(), &change.path)?;
        }
        let names = |sparse: bool| {
            let paths = kept.iter().map(|change| &change.path);
            let paths = paths.filter(|path| self.sparse.contains(*path) == sparse);
            paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
        };
        git("update-index --skip-worktree -z --stdin", names(true)).await?;
        git("checkout-index -f -u -z --stdin", names(false)).await
    }
}

/// Removes the file at `path`, and the folders that this leaves empty.
fn unlink(root: &Path, path: &Path) -> Result<()> {
    match on_disk(root, path)? {
        // An earlier try has put a file or a link in its folder's place.
        OnDisk::Behind(_) => return Ok(()),
        OnDisk::File => fs::remove_file(root.join(path)).map_err(Error::io("remove", path))?,
        OnDisk::Missing | OnDisk::Folder => {}
    }
    for folder in path.ancestors().filter(|folder| !folder.as_os_str().is_empty()) {
        // This fails on any that holds something, such as a submodule's files.
        _ = fs::remove_dir(root.join(folder));
    }
    Ok(())
}
