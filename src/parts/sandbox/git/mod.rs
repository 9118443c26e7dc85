//! Pooled worktrees, reset and snapshotted through the user's repository.

mod pool;
mod sweep;
mod throwaway;

use std::{
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use async_trait::async_trait;

use self::pool::{Slot, is_folder, remove};
use super::{Purpose, Sandbox, Workspace};
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::{Digest, PlanId, TreeId},
    },
    system::{
        git::{Entry, Git, Repository, copy_index, listing, text},
        process::stop_tagged,
    },
};

/// What `git add` says when the fault lies in the files, and not in the machine.
const UNFIT_FILES: [&str; 5] = [
    "does not have a commit checked out",
    "could not open directory",
    "error: open(",
    "invalid path",
    "can only add regular files",
];

/// A [`Sandbox`] for a [`GitChangesetStore`](crate::GitChangesetStore).
///
/// Worktrees are reused, by any process, and keep their ignored files so that builds stay
/// incremental. Each has a throwaway repository, where git commands touch nothing of the user's.
#[derive(Debug, Clone)]
pub struct GitSandbox {
    repository: Repository,
    home: PathBuf,
}

impl GitSandbox {
    /// Keeps worktrees of `repository` under `home`, which should lie outside its checkout.
    pub fn new(repository: Repository, home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self { repository, home: std::path::absolute(&home).unwrap_or(home) }
    }

    fn pool(&self, purpose: Purpose) -> PathBuf {
        let repository = Digest::of(&self.repository.common_dir().as_os_str().as_bytes());
        self.home.join("worktrees").join(format!("{repository:.16}")).join(match purpose {
            Purpose::Step => "step",
            Purpose::Gate => "gate",
        })
    }
}

#[async_trait]
impl Sandbox for GitSandbox {
    fn root(&self) -> &Path {
        &self.home
    }

    async fn open(&self, tree: &TreeId, purpose: Purpose) -> Result<Box<dyn Workspace>> {
        let (pool, wanted) = (self.pool(purpose), tree.clone());
        let slot = blocking(&self.pool(purpose), move || Slot::take(&pool, &wanted)).await?;
        let repository = self.repository.clone();
        let mut worktree = Worktree { repository, root: slot.files(), slot, tree: tree.clone() };
        while let Err(error) = worktree.reset().await {
            if !worktree.slot.used {
                return Err(error);
            }
            tracing::debug!(%error, "discarding a worktree that cannot be reset");
            let root = worktree.root.clone();
            worktree = blocking(&root, move || worktree.slot.discard().map(|()| worktree)).await?;
        }
        Ok(Box::new(worktree))
    }

    fn cache(&self) -> PathBuf {
        self.pool(Purpose::Gate).with_file_name("baselines")
    }

    async fn sweep(&self) -> Result<Vec<PathBuf>> {
        let sandbox = self.clone();
        blocking(&self.home, move || sandbox.remove_idle()).await
    }

    fn origin(&self) -> Option<&Path> {
        Some(self.repository.root())
    }

    async fn recover(&self, plan: PlanId) -> Result<()> {
        stop_tagged(&plan.to_string()).await;
        Ok(())
    }
}

struct Worktree {
    repository: Repository,
    slot: Slot,
    root: PathBuf,
    /// The tree that it last held.
    tree: TreeId,
}

impl Worktree {
    fn git(&self) -> Git<'_> {
        self.repository.git_with_index(&self.root, &self.slot.index()).holding(&self.slot.lock)
    }

    async fn reset(&self) -> Result<()> {
        let git_dir = self.root.join(".git");
        // Joined to the end, so that nothing is still writing if the folder is then discarded.
        let (files, folders, throwaway) = tokio::join!(
            self.reset_files(),
            self.folders(&self.tree),
            throwaway::create(&self.repository, &git_dir, &self.tree),
        );
        let folders = files.and(throwaway).and(folders)?;
        let (root, index) = (self.root.clone(), self.slot.index());
        blocking(&self.root, move || {
            for stray in folders.iter().flat_map(|folder| folder.strays(&root)) {
                remove(&root.join(stray))?;
            }
            // So that `git status` is clean and quick there.
            copy_index(&index, &git_dir.join("index"))
        })
        .await
    }

    async fn reset_files(&self) -> Result<()> {
        self.git().verb("read-tree --reset -u").names([self.tree.as_str()]).run().await?;
        // Removing a `.gitignore` uncovers files, which would pass for the next step's work.
        let mut again = self.slot.used;
        while again {
            again = text(&self.git().verb("clean -ffd").run().await?).contains(".gitignore");
        }
        Ok(())
    }

    async fn folders(&self, tree: &TreeId) -> Result<Vec<Folder>> {
        let list = self.repository.git().verb("ls-tree -r -d -z").names([tree.as_str()]);
        Ok(listing(&list.run().await?)
            .map(|(row, path)| Folder { path, is_submodule: row.starts_with(Entry::SUBMODULE) })
            .collect())
    }
}

#[async_trait]
impl Workspace for Worktree {
    fn root(&self) -> &Path {
        &self.root
    }

    async fn snapshot(&mut self) -> Result<TreeId> {
        if !is_folder(&self.root) {
            return Err(unfit("the worktree itself was removed"));
        }
        let added = self.git().verb("add --all").output().await?;
        // A folder that git cannot read is only a warning to it.
        if UNFIT_FILES.iter().any(|sign| added.stderr.contains(sign)) {
            return Err(unfit(&added.stderr));
        }
        added.success()?;
        self.tree = self.git().verb("write-tree").line().await?.into();
        for folder in self.folders(&self.tree).await? {
            let strays = folder.strays(&self.root);
            let name = folder.path.display();
            if strays.iter().any(|stray| stray.ends_with(".git")) {
                return Err(unfit(&format!("{name} is a nested git repository")));
            }
            if let Some(stray) = strays.first() {
                return Err(unfit(&format!("{} is inside the submodule {name}", stray.display())));
            }
        }
        Ok(self.tree.clone())
    }

    async fn close(self: Box<Self>) {
        if let Err(error) = self.slot.hand_back(&self.tree) {
            tracing::warn!(%error, "cannot keep a worktree for reuse");
        }
    }
}

/// A folder of a tree.
struct Folder {
    path: PathBuf,
    is_submodule: bool,
}

impl Folder {
    /// What is in it that git neither adds nor cleans: a `.git`, or anything under a submodule.
    fn strays(&self, root: &Path) -> Vec<PathBuf> {
        if self.is_submodule && is_folder(&root.join(&self.path)) {
            let inside = fs::read_dir(root.join(&self.path)).into_iter().flatten().flatten();
            return inside.map(|entry| self.path.join(entry.file_name())).collect();
        }
        let git_dir = self.path.join(".git");
        let found = root.join(&git_dir).symlink_metadata().is_ok();
        Vec::from_iter((found && is_folder(&root.join(&self.path))).then_some(git_dir))
    }
}

fn unfit(cause: &str) -> Error {
    Error::new(ErrorKind::Actor, format!("cannot keep the step's files: {cause}")).with_hint(
        "leave only readable files and links, with no nested repository and no change in a submodule",
    )
}

/// Does file work under `folder` that may take long, away from the runtime's threads.
async fn blocking<T: Send + 'static>(
    folder: &Path,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten();
    done.map_err(Error::io("prepare", folder))
}
