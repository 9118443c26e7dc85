//! Pooled worktrees, reset and snapshotted through the user's repository.

mod checkout;
mod disk;
mod environment;
mod files;
mod leftovers;
mod number;
mod origin;
mod pool;
mod snapshot;
mod sweep;
mod throwaway;
mod worktree;

use std::{
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;

use self::{
    environment::{Caches, Source},
    files::{blocking, file_name, inside},
    number::SlotNumber,
    pool::Slot,
    worktree::Worktree,
};
use super::repository::{Repository, lfs};
use crate::{
    changeset::sandbox::{Purpose, Sandbox, Workspace},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{Digest, PlanId, TreeId},
    },
    process::stop_tagged,
    store::private,
};

/// What planloom keeps in its home. The first two hold only text that it wrote.
const FOLDERS: [&str; 6] = ["jobs", "plans", "checkouts", "sessions", "slots", "worktrees"];

/// The file beside a lent worktree that names the checkout which it came from.
const LENDER: &str = "planloom-lender";

/// The Python module `planloom_tree`.
pub(crate) const PYTHON_REDIRECT: &str = include_str!("planloom_tree.py");

/// A [`Sandbox`] for a [`GitChangesetStore`](crate::GitChangesetStore).
///
/// Worktrees are reused, by any process. Each behaves like a fresh clone that has the user's
/// installed packages and its own build cache. Each has a throwaway repository, where git commands
/// touch nothing of the user's.
#[derive(Debug, Clone)]
pub struct GitSandbox {
    repository: Repository,
    home: PathBuf,
    source: Source,
}

impl GitSandbox {
    /// Keeps worktrees of `repository` under `home`, which should lie outside its checkout.
    pub fn new(repository: Repository, home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        restrict(&home);
        let source = Source::new(repository.clone());
        Self { repository, source, home: std::path::absolute(&home).unwrap_or(home) }
    }

    /// The user's own checkout, if `root` is a worktree that was lent from it.
    #[cfg(feature = "cli")]
    pub(crate) fn lender(root: &Path) -> Option<PathBuf> {
        let note = fs::read(root.with_file_name(LENDER)).ok().filter(|_| root.ends_with("work"))?;
        Some(super::repository::path(&note))
    }

    /// Gives `worktree`, a new linked worktree, the environment that a pooled one has.
    ///
    /// Its variables are written in the script [`ENVIRONMENT_SCRIPT`](crate::changeset::sandbox::ENVIRONMENT_SCRIPT) beside it.
    #[cfg(feature = "cli")]
    pub(crate) async fn prepare_linked(checkout: &Repository, worktree: &Repository) -> Result<()> {
        let folders = worktree.git().verb("ls-tree -r -d -z --name-only HEAD");
        let destination = environment::Destination {
            root: worktree.root().to_owned(),
            state: worktree.root().parent().unwrap_or(worktree.root()).to_owned(),
            folders: environment::paths(folders).await?,
            untracked: Default::default(),
            caches: Caches::default(),
        };
        Source::new(checkout.clone()).prepare(destination, worktree.git()).await.map(drop)
    }

    /// The ignored files in the linked `worktree`, other than caches and what it was given.
    #[cfg(feature = "cli")]
    pub(crate) async fn ignored_work(worktree: &Repository) -> Result<Vec<String>> {
        let root = worktree.root();
        let environment = environment::Environment::recall(root.parent().unwrap_or(root));
        let found = leftovers::Leftovers::find(|| worktree.git(), root, &environment).await?;
        Ok(found.ignored.iter().map(|name| name.display().to_string()).collect())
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
        self.open_keeping(tree, purpose, &[]).await
    }

    async fn open_keeping(
        &self,
        tree: &TreeId,
        purpose: Purpose,
        keep: &[String],
    ) -> Result<Box<dyn Workspace>> {
        let caches = Caches::new(keep)?;
        lfs::restore(&self.repository)?;
        let (pool, wanted) = (self.pool(purpose), tree.clone());
        let slot = blocking(&self.pool(purpose), move || Slot::take(&pool, &wanted)).await?;
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        while let Err(error) = worktree.reset(&self.source, &caches).await {
            if !worktree.slot.is_used() {
                return Err(error);
            }
            tracing::debug!(%error, "discarding a worktree that cannot be reset");
            let root = worktree.root.clone();
            worktree = blocking(&root, move || worktree.slot.discard().map(|()| worktree)).await?;
        }
        let numbers = self.home.join("slots");
        worktree.number = Some(SlotNumber::take(&numbers).map_err(Error::io("lock", &numbers))?);
        Ok(Box::new(worktree))
    }

    async fn lend(&self, folder: &Path, tree: &TreeId) -> Result<Box<dyn Workspace>> {
        lfs::restore(&self.repository)?;
        let place = folder.to_owned();
        let slot = blocking(folder, move || Slot::lasting(&place)).await?;
        let note = folder.join(LENDER);
        fs::write(&note, self.repository.root().as_os_str().as_bytes())
            .map_err(Error::io("write", &note))?;
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        if worktree.slot.is_used() {
            worktree.reopen().await?
        } else {
            worktree.reset(&self.source, &Caches::default()).await?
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

    async fn changed_in_origin(&self, since: SystemTime) -> Vec<String> {
        let changed = origin::changed(&self.repository, since).await;
        changed
            .inspect_err(|error| tracing::warn!(%error, "cannot look at the checkout"))
            .unwrap_or_default()
    }

    async fn copied_variables(&self) -> Result<Vec<(String, String)>> {
        environment::env_file_variables(&self.repository).await
    }

    async fn recover(&self, plan: PlanId) -> Result<()> {
        stop_tagged(&plan.to_string()).await;
        Ok(())
    }
}

/// Makes what is in `home` its owner's alone. A home that is shared with other files keeps its own rights.
fn restrict(home: &Path) {
    let is_ours =
        |path: &PathBuf| FOLDERS.contains(&file_name(path)) || path.ends_with("tmux.sock");
    if inside(home).iter().all(is_ours) {
        private::restrict(home);
    }
    let [jobs, plans, with_projects @ ..] = FOLDERS.map(|name| home.join(name));
    for folder in with_projects {
        private::restrict(&folder);
    }
    let mut open = vec![jobs, plans];
    while let Some(path) = open.pop() {
        if !path.is_symlink() && private::restrict(&path) {
            open.extend(inside(&path));
        }
    }
}

fn unfit(cause: &str) -> Error {
    Error::new(ErrorKind::Actor, format!("cannot keep the step's files: {cause}")).with_hint(
        "leave only readable files and links, with no nested repository and no change in a submodule",
    )
}
