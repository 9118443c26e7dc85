//! Pooled worktrees, reset and snapshotted through the user's repository.

mod disk;
mod environment;
mod error;
mod files;
mod history;
mod home;
mod leftovers;
mod lock_files;
mod number;
mod origin;
mod pathspecs;
mod peek;
mod pool;
mod repository_files;
mod scan;
mod snapshot;
mod snapshot_state;
mod staging;
mod sweep;
mod throwaway;
mod tracker;
mod workspace;
mod worktree;

use std::{
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

pub(crate) use self::environment::PYTHON_REDIRECT;
use self::{
    environment::{Caches, EnvironmentSource},
    files::blocking,
    number::SlotNumber,
    pool::Slot,
    tracker::IdleTrackers,
    worktree::Worktree,
};
use super::repository::{Repository, lfs};
use crate::{
    changeset::sandbox::{Access, Purpose, Sandbox, Workspace},
    plan::{
        error::{Error, Result},
        id::{Digest, PlanId, TreeId},
        record::{Ancestry, SandboxSettings},
    },
    process::{Confinement, check_confinement, stop_tagged},
};

/// The file beside a lent worktree that names the checkout which it came from.
const LENDER: &str = "planloom-lender";

/// A [`Sandbox`] for a [`GitChangesetStore`](crate::GitChangesetStore).
///
/// Worktrees are reused, by any process. Each behaves like a fresh clone that has the user's
/// installed packages and its own build cache. Each has a throwaway repository, where git commands
/// touch nothing of the user's.
#[derive(Debug, Clone)]
pub struct GitSandbox {
    repository: Repository,
    home: PathBuf,
    source: EnvironmentSource,
    trackers: IdleTrackers,
}

impl GitSandbox {
    /// Keeps worktrees of `repository` under `home`, which should lie outside its checkout.
    pub fn new(repository: Repository, home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        home::restrict(&home);
        let source = EnvironmentSource::new(repository.clone());
        let home = std::path::absolute(&home).unwrap_or(home);
        Self { repository, source, home, trackers: IdleTrackers::default() }
    }

    /// The user's own checkout, if `root` is a worktree that was lent from it.
    #[cfg(feature = "cli")]
    pub(crate) fn source_checkout(root: &Path) -> Option<PathBuf> {
        if !root.ends_with("work") {
            return None;
        }
        let note = fs::read(root.with_file_name(LENDER)).ok()?;
        Some(super::repository::path(&note))
    }

    /// Gives `worktree`, a new linked worktree, the environment that a pooled one has.
    ///
    /// Its variables are written in the script [`ENVIRONMENT_SCRIPT`](crate::changeset::sandbox::ENVIRONMENT_SCRIPT) beside it.
    #[cfg(feature = "cli")]
    pub(crate) async fn prepare_linked(checkout: &Repository, worktree: &Repository) -> Result<()> {
        let folders = worktree.git().subcommand("ls-tree -r -d -z --name-only HEAD");
        let destination = environment::Destination {
            root: worktree.root().to_owned(),
            state: worktree.root().parent().unwrap_or(worktree.root()).to_owned(),
            folders: environment::paths(folders).await?,
            untracked: Default::default(),
            caches: Caches::default(),
        };
        EnvironmentSource::new(checkout.clone())
            .prepare(destination, worktree.git())
            .await
            .map(drop)
    }

    /// The ignored files in the linked `worktree`, other than caches and what it was given.
    #[cfg(feature = "cli")]
    pub(crate) async fn ignored_work(worktree: &Repository) -> Result<Vec<String>> {
        let root = worktree.root();
        let environment = environment::Environment::load(root.parent().unwrap_or(root));
        let found = leftovers::Leftovers::find(|| worktree.git(), root, &environment).await?;
        Ok(found.ignored.iter().map(|name| name.display().to_string()).collect())
    }

    /// Takes a worktree from the pool, and resets it to `tree`.
    async fn take_worktree(
        &self,
        tree: &TreeId,
        purpose: Purpose,
        keep: &[String],
        ancestry: Option<&Ancestry>,
    ) -> Result<Box<dyn Workspace>> {
        let caches = Caches::new(keep)?;
        lfs::restore(&self.repository)?;
        let pool = self.pool(purpose);
        let wanted = tree.clone();
        let slot = blocking(&self.pool(purpose), move || Slot::take(&pool, &wanted)).await?;
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        worktree.ancestry = ancestry.cloned();
        worktree.idle_trackers = self.trackers.clone();
        while let Err(error) = worktree.reset(&self.source, &caches).await {
            if !worktree.slot.is_used() {
                return Err(error);
            }
            tracing::debug!(%error, "discarding a worktree that cannot be reset");
            let root = worktree.root.clone();
            worktree = blocking(&root, move || worktree.slot.discard().map(|()| worktree)).await?;
        }
        worktree.protection = self.protection();
        let numbers = self.home.join("slots");
        worktree.number = Some(SlotNumber::take(&numbers).map_err(Error::io("lock", &numbers))?);
        Ok(Box::new(worktree))
    }

    /// What no confined command may touch.
    fn protection(&self) -> Access {
        let checkout = self.repository.root().to_owned();
        let git_dir = self.repository.common_dir().to_owned();
        Access {
            writable: Vec::new(),
            read_only: vec![checkout, git_dir, self.home.clone()],
            // The sessions' server would start any command, unconfined.
            hidden: vec![self.home.join("tmux.sock")],
        }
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
        self.take_worktree(tree, purpose, keep, None).await
    }

    async fn open_for_step(
        &self,
        tree: &TreeId,
        keep: &[String],
        ancestry: Option<&Ancestry>,
    ) -> Result<Box<dyn Workspace>> {
        self.take_worktree(tree, Purpose::Step, keep, ancestry).await
    }

    fn history_guide(&self) -> Option<&'static str> {
        Some(history::GUIDE)
    }

    async fn lend(&self, folder: &Path, tree: &TreeId) -> Result<Box<dyn Workspace>> {
        lfs::restore(&self.repository)?;
        let slot_folder = folder.to_owned();
        let slot = blocking(folder, move || Slot::permanent(&slot_folder)).await?;
        let note = folder.join(LENDER);
        fs::write(&note, self.repository.root().as_os_str().as_bytes())
            .map_err(Error::io("write", &note))?;
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        worktree.protection = self.protection();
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

    async fn diff_so_far(&self, root: &Path, input: &TreeId) -> Result<Option<Vec<u8>>> {
        peek::diff_so_far(&self.repository, root, input).await.map(Some)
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

    async fn check_confinement(&self, settings: &SandboxSettings) -> Result<()> {
        let Some(confinement) = Confinement::of(settings, self.protection()) else { return Ok(()) };
        check_confinement(&confinement, "sandbox/", &CancellationToken::new()).await
    }

    async fn recover(&self, plan: PlanId) -> Result<()> {
        stop_tagged(&plan.to_string()).await;
        Ok(())
    }
}
