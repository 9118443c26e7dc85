//! Pooled worktrees, reset and snapshotted through the user's repository.

mod checkout;
mod include;
mod origin;
mod pool;
mod sweep;
mod throwaway;

use std::{
    collections::{BTreeSet, HashMap},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;

use self::{
    checkout::Checkout,
    pool::{Slot, is_folder},
};
use super::{Purpose, Sandbox, Workspace};
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::{Digest, PlanId, TreeId},
    },
    system::{git::Repository, process::stop_tagged},
};

/// What `git add` says when the fault lies in the files, and not in the machine.
const UNFIT_FILES: [&str; 5] = [
    "does not have a commit checked out",
    "could not open directory",
    "error: open(",
    "invalid path",
    "can only add regular files",
];

/// The file beside a lent worktree that names the checkout which it came from.
const LENDER: &str = "planloom-lender";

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

    /// The user's own checkout, if `root` is a worktree that was lent from it.
    #[cfg(feature = "cli")]
    pub(crate) fn lender(root: &Path) -> Option<PathBuf> {
        let note = fs::read(root.with_file_name(LENDER)).ok().filter(|_| root.ends_with("work"))?;
        Some(crate::system::git::path(&note))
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
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        while let Err(error) = worktree.reset().await {
            if !worktree.slot.is_used() {
                return Err(error);
            }
            tracing::debug!(%error, "discarding a worktree that cannot be reset");
            let root = worktree.root.clone();
            worktree = blocking(&root, move || worktree.slot.discard().map(|()| worktree)).await?;
        }
        Ok(Box::new(worktree))
    }

    async fn lend(&self, folder: &Path, tree: &TreeId) -> Result<Box<dyn Workspace>> {
        let place = folder.to_owned();
        let slot = blocking(folder, move || Slot::lasting(&place)).await?;
        let note = folder.join(LENDER);
        fs::write(&note, self.repository.root().as_os_str().as_bytes())
            .map_err(Error::io("write", &note))?;
        let mut worktree = Worktree::new(self.repository.clone(), slot, tree.clone());
        if worktree.slot.is_used() {
            worktree.reopen().await?
        } else {
            worktree.reset().await?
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
    /// The submodules that have files here, nested ones too.
    submodules: Vec<Checkout>,
    /// The files that `.worktreeinclude` brought.
    included: BTreeSet<PathBuf>,
}

impl Worktree {
    fn new(repository: Repository, slot: Slot, tree: TreeId) -> Self {
        let (submodules, included) = Default::default();
        Self { repository, root: slot.files(), slot, tree, submodules, included }
    }

    fn project(&self) -> Checkout {
        Checkout::of_project(self.repository.clone(), self.tree.clone())
    }

    async fn reset(&mut self) -> Result<()> {
        let project = self.project();
        let mut waiting = project.reset(&self.slot).await?;
        self.submodules.clear();
        while let Some(submodule) = waiting.pop() {
            waiting.extend(submodule.reset(&self.slot).await?);
            self.submodules.push(submodule);
        }
        self.included = include::bring(&self.repository, &project, &self.slot).await?;
        Ok(())
    }

    /// Finds again what a reset left here, and touches nothing.
    async fn reopen(&mut self) -> Result<()> {
        let mut waiting = self.project().submodules().await?;
        while let Some(submodule) = waiting.pop() {
            waiting.extend(submodule.submodules().await?);
            self.submodules.push(submodule);
        }
        self.included = include::brought(&self.slot);
        Ok(())
    }

    /// Adds every file to the index, except those that are ignored or were brought.
    async fn add_files(&self) -> Result<()> {
        let project = self.project();
        let git = || project.git(&self.slot);
        let uncovered = include::uncovered(&self.included, git()).await?;
        let mark = async |verb| match uncovered.is_empty() {
            true => Ok(()),
            false => git().verb(verb).input(&uncovered).run().await.map(drop),
        };
        // Git passes over what it takes to be added already, so no secret becomes an object.
        mark("update-index --add --replace --info-only -z --stdin").await?;
        mark("update-index --assume-unchanged -z --stdin").await?;
        let added = git().verb("add --all").output().await?;
        mark("update-index --force-remove -z --stdin").await?;
        // A folder that git cannot read is only a warning to it.
        if UNFIT_FILES.iter().any(|sign| added.stderr.contains(sign)) {
            return Err(unfit(&added.stderr));
        }
        added.success().map(drop)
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
        let (project, mut folders) = (self.project(), Vec::new());
        // Innermost first, so that a failure names the submodule that holds the change.
        for submodule in self.submodules.iter().rev() {
            submodule.check_unchanged(&self.slot).await?;
            folders.extend(submodule.folders(submodule.head.id()).await?);
        }
        self.add_files().await?;
        self.tree = project.git(&self.slot).verb("write-tree").line().await?.into();
        folders.extend(project.folders(self.tree.as_str()).await?);

        let placed: HashMap<_, _> =
            self.submodules.iter().map(|it| (&it.place, it.head.id())).collect();
        for folder in folders {
            match placed.get(&folder.path).zip(folder.commit.as_ref()) {
                Some((old, new)) if old != new => {
                    let name = folder.path.display();
                    return Err(unfit(&format!("the submodule {name} is at another commit")));
                }
                Some(_) => {}
                None => folder.check_no_strays(&self.root)?,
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
