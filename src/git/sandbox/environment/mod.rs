//! The one environment that every command in a worktree runs in.
//!
//! Files that git ignores are of three kinds. Dependencies come from the user's checkout, caches
//! stay between uses, and everything else is removed. No path leads back to the checkout.

mod clean;
mod dependencies;
mod dotenv;
mod include;
mod mirror;
mod overlay;
mod python;
mod relocate;
mod variables;

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::OnceCell;

pub(crate) use self::overlay::PYTHON_REDIRECT;
pub(super) use self::{
    clean::Caches,
    dependencies::is_venv,
    include::{env_file_variables, paths},
    variables::CARGO_FOLDER,
};
use self::{
    dependencies::Dependencies,
    mirror::{Mirror, change_time},
    overlay::Overlay,
    python::Python,
    relocate::Relocation,
};
use super::files::{blocking, is_folder};
use crate::{
    changeset::sandbox::{ENVIRONMENT_SCRIPT, Variables},
    git::repository::{Git, Repository, fields, path},
    plan::error::Result,
};

/// In a worktree's state folder: the paths that came from the checkout, each ended by a NUL.
const PROVIDED_FILE: &str = "brought";

/// In a worktree's state folder: the overlay of a Python environment that is outside the checkout.
pub(super) const PYTHON_FOLDER: &str = "python";

/// How many folders near the top are searched for Python files.
const SEARCHED_FOLDERS: usize = 100;

/// The user's checkout, as the source of each worktree's environment.
#[derive(Debug, Clone)]
pub(super) struct EnvironmentSource {
    repository: Repository,
    /// The Python to use if the checkout has none. Finding it takes a process, so it is found once.
    default_python: Arc<OnceCell<Option<Python>>>,
}

/// A worktree whose tracked files are in place.
pub(super) struct Destination {
    pub root: PathBuf,
    /// A folder outside it, for what planloom keeps about it.
    pub state: PathBuf,
    /// The folders of its tree.
    pub folders: BTreeSet<PathBuf>,
    /// What is in it that its tree lacks. A folder stands for all that it holds.
    pub untracked: BTreeSet<PathBuf>,
    pub caches: Caches,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Environment {
    pub variables: Variables,
    /// The files and folders that came from the checkout. They never enter a changeset.
    pub provided: BTreeSet<PathBuf>,
    pub caches: Caches,
}

impl EnvironmentSource {
    pub(super) fn new(repository: Repository) -> Self {
        Self { repository, default_python: Arc::default() }
    }

    /// Gives the worktree its environment. `git` works on that worktree.
    pub(super) async fn prepare(
        &self,
        mut destination: Destination,
        git: Git<'_>,
    ) -> Result<Environment> {
        let checkout = self.repository.root();
        destination.folders.insert(PathBuf::new());
        let mut included = include::listed(&self.repository).await?;
        if !included.is_empty() {
            let tracked = paths(git.subcommand("ls-files -z")).await?;
            // Git lists a nested repository as one folder.
            included.retain(|name| !overlaps(&tracked, name) && !is_folder(&checkout.join(name)));
        }
        let dependencies = Dependencies::find(checkout, &destination.folders);
        let python = self.python(&dependencies, &destination).await;
        let relocation = Relocation { from: checkout.to_owned(), to: destination.root.clone() };
        let root = destination.root.clone();
        let preparation = Preparation { destination, relocation, dependencies, included, python };
        blocking(&root, move || preparation.run()).await
    }

    /// The Python environment that the project's commands should get.
    async fn python(&self, found: &Dependencies, destination: &Destination) -> Option<Python> {
        let checkout = self.repository.root();
        let own = || Python::in_venv(&checkout.join(found.main_venv()?));
        if let Some(venv) = Python::active().or_else(own) {
            return Some(venv);
        }
        let near_the_top = destination.folders.iter().filter(|it| it.components().count() <= 2);
        let searched = near_the_top.take(SEARCHED_FOLDERS).map(|it| destination.root.join(it));
        if !python::is_used_in(searched) {
            return None;
        }
        self.default_python.get_or_init(|| Python::outside(checkout)).await.clone()
    }
}

impl Environment {
    /// What was provided when the worktree with this `state` folder was prepared.
    pub(super) fn load(state: &Path) -> Self {
        let record = fs::read(state.join(PROVIDED_FILE)).unwrap_or_default();
        Self { provided: fields(&record).map(path).collect(), ..Self::default() }
    }

    /// Whether the file at `name` came from the checkout, alone or with a folder.
    pub(super) fn was_provided(&self, name: &Path) -> bool {
        name.ancestors().any(|it| self.provided.contains(it))
    }
}

/// The file work of [`EnvironmentSource::prepare`].
struct Preparation {
    destination: Destination,
    relocation: Relocation,
    dependencies: Dependencies,
    included: BTreeSet<PathBuf>,
    python: Option<Python>,
}

impl Preparation {
    fn run(mut self) -> io::Result<Environment> {
        let Dependencies { node_modules, venvs } = &mut self.dependencies;
        let Destination { root, state, untracked, caches, .. } = &self.destination;
        // A tree may hold a file or a link where the checkout has such a folder.
        let is_free = |name: &PathBuf| {
            untracked.contains(name) || root.join(name).symlink_metadata().is_err()
        };
        node_modules.retain(is_free);
        venvs.retain(is_free);
        let folders = || node_modules.iter().chain(venvs.iter());
        self.included.retain(|file| !folders().any(|folder| file.starts_with(folder)));
        let provided: BTreeSet<_> = folders().chain(&self.included).cloned().collect();

        for name in untracked {
            caches.clean(root, name, &provided)?;
        }
        if self.python.is_some()
            && untracked.difference(&provided).any(|it| python::may_be_built(it))
        {
            python::invalidate_builds(
                self.destination.folders.iter().map(|folder| root.join(folder)),
            )?;
        }
        self.copy_dependencies()?;
        let overlay = self.create_overlays()?;
        let variables = variables::variables(&self.relocation, overlay.as_deref(), state);
        fs::write(state.join(ENVIRONMENT_SCRIPT), variables::as_script(&variables))?;
        fs::write(state.join(PROVIDED_FILE), nul_separated(provided.iter()))?;
        Ok(Environment { variables, provided, caches: caches.clone() })
    }

    fn copy_dependencies(&self) -> io::Result<()> {
        let record = self.destination.state.join(PROVIDED_FILE).metadata();
        let mirror = Mirror {
            relocation: &self.relocation,
            caches: &self.destination.caches,
            synced_at: record.map(|record| change_time(&record)).unwrap_or_default(),
        };
        self.dependencies.node_modules.iter().try_for_each(|name| mirror.copy_folder(name))?;
        self.included.iter().try_for_each(|name| mirror.copy_file(name))
    }

    /// Each of the checkout's virtual environments gets an overlay in its place. Returns the one to use.
    fn create_overlays(&self) -> io::Result<Option<PathBuf>> {
        let relocation = &self.relocation;
        let mut chosen = None;
        for name in &self.dependencies.venvs {
            let Some(python) = Python::in_venv(&relocation.from.join(name)) else { continue };
            let folder = relocation.to.join(name);
            Overlay { python: &python, folder: &folder, relocation }.create()?;
            if self.python.as_ref().is_some_and(|wanted| wanted.venv == python.venv) {
                chosen = Some(folder);
            }
        }
        if chosen.is_none()
            && let Some(python) = &self.python
        {
            let folder = self.destination.state.join(PYTHON_FOLDER);
            Overlay { python, folder: &folder, relocation }.create()?;
            chosen = Some(folder);
        }
        Ok(chosen)
    }
}

/// Whether `tracked` has something at `name`, above it or below it.
fn overlaps(tracked: &BTreeSet<PathBuf>, name: &Path) -> bool {
    let next = tracked.range(name.to_owned()..).next();
    name.ancestors().any(|above| tracked.contains(above))
        || next.is_some_and(|next| next.starts_with(name))
}

pub(super) fn nul_separated(names: impl Iterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    names.flat_map(|name| [name.as_ref().as_bytes(), b"\0"].concat()).collect()
}
