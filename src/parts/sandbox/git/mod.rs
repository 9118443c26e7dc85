//! Pooled worktrees, reset and snapshotted through the user's repository.

mod checkout;
mod environment;
mod files;
mod number;
mod origin;
mod pool;
mod sweep;
mod throwaway;

use std::{
    collections::HashMap,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;

use self::{
    checkout::Checkout,
    environment::{Caches, Destination, Environment, Source},
    files::{blocking, is_folder, remove},
    number::SlotNumber,
    pool::Slot,
};
use super::{Purpose, Sandbox, Variables, Workspace};
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::{Digest, PlanId, TreeId},
    },
    system::{
        git::{Repository, fields, text},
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
    source: Source,
}

impl GitSandbox {
    /// Keeps worktrees of `repository` under `home`, which should lie outside its checkout.
    pub fn new(repository: Repository, home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        let source = Source::new(repository.clone());
        Self { repository, source, home: std::path::absolute(&home).unwrap_or(home) }
    }

    /// The user's own checkout, if `root` is a worktree that was lent from it.
    #[cfg(feature = "cli")]
    pub(crate) fn lender(root: &Path) -> Option<PathBuf> {
        let note = fs::read(root.with_file_name(LENDER)).ok().filter(|_| root.ends_with("work"))?;
        Some(crate::system::git::path(&note))
    }

    /// Gives `worktree`, a new linked worktree, the environment that a pooled one has.
    ///
    /// Its variables are written in the script [`ENVIRONMENT_SCRIPT`](super::ENVIRONMENT_SCRIPT) beside it.
    #[cfg(feature = "cli")]
    pub(crate) async fn prepare_linked(checkout: &Repository, worktree: &Repository) -> Result<()> {
        let folders = worktree.git().verb("ls-tree -r -d -z --name-only HEAD");
        let destination = Destination {
            root: worktree.root().to_owned(),
            state: worktree.root().parent().unwrap_or(worktree.root()).to_owned(),
            folders: environment::paths(folders).await?,
            untracked: Default::default(),
            caches: Caches::default(),
        };
        Source::new(checkout.clone()).prepare(destination, worktree.git()).await.map(drop)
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
    environment: Environment,
    /// A worktree that is lent to a person has none.
    number: Option<SlotNumber>,
}

impl Worktree {
    fn new(repository: Repository, slot: Slot, tree: TreeId) -> Self {
        Self {
            repository,
            root: slot.files(),
            slot,
            tree,
            submodules: Vec::new(),
            environment: Environment::default(),
            number: None,
        }
    }

    fn project(&self) -> Checkout {
        Checkout::of_project(self.repository.clone(), self.tree.clone())
    }

    async fn reset(&mut self, source: &Source, caches: &Caches) -> Result<()> {
        let project = self.project();
        let mut found = project.reset(&self.slot).await?;
        self.submodules.clear();
        while let Some(submodule) = found.submodules.pop() {
            let inner = submodule.reset(&self.slot).await?;
            found.submodules.extend(inner.submodules);
            found.untracked.extend(inner.untracked);
            self.submodules.push(submodule);
        }
        let may_hold_caches = !found.untracked.is_empty();
        let destination = Destination {
            root: self.root.clone(),
            state: self.slot.folder().to_owned(),
            folders: found.folders,
            untracked: found.untracked,
            caches: caches.clone(),
        };
        self.environment = source.prepare(destination, project.git(&self.slot)).await?;
        if may_hold_caches {
            self.remove_unignored().await?;
        }
        Ok(())
    }

    /// A cache that git does not ignore would pass for the next step's work.
    async fn remove_unignored(&self) -> Result<()> {
        let list = self.project().git(&self.slot).verb("ls-files -z --others --exclude-standard");
        let mut names = environment::paths(list).await?;
        names.retain(|name| !self.environment.has_brought(name));
        let root = self.root.clone();
        blocking(&self.root, move || names.iter().try_for_each(|name| remove(&root.join(name))))
            .await
    }

    /// Finds again what a reset left here, and touches nothing.
    async fn reopen(&mut self) -> Result<()> {
        let mut waiting = self.project().submodules().await?;
        while let Some(submodule) = waiting.pop() {
            waiting.extend(submodule.submodules().await?);
            self.submodules.push(submodule);
        }
        self.environment = Environment::recall(self.slot.folder());
        Ok(())
    }

    /// Adds every file to the index, except those that are ignored or were brought.
    async fn add_files(&self) -> Result<()> {
        let project = self.project();
        let git = || project.git(&self.slot);
        let uncovered = self.environment.uncovered(git()).await?;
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

    fn environment(&self) -> Variables {
        let mut variables = self.environment.variables.clone();
        if let Some(number) = &self.number {
            variables.push(("PLANLOOM_SLOT".to_owned(), number.value.to_string().into()));
        }
        variables
    }

    async fn rewritten(&self) -> Result<Vec<String>> {
        let modified = self.project().git(&self.slot).verb("ls-files -z --modified").run().await?;
        let is_submodule = |name: &String| self.submodules.iter().any(|it| it.place == *name);
        Ok(fields(&modified).map(text).filter(|name| !is_submodule(name)).collect())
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
