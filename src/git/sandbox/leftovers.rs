//! The files in a worktree that its index lacks, sorted by whether they are somebody's work.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{
    environment::{Environment, is_venv, nul_separated, paths},
    files::{blocking, file_name},
    pathspecs::Pathspecs,
};
use crate::{
    git::repository::{Git, fields, path, text},
    plan::error::Result,
};

/// Like virtual environments, these folders never land, even if no rule ignores them.
const INSTALLED: [&str; 2] = ["node_modules", "__pycache__"];

const VENV_PARTS: [&str; 5] = ["bin", "include", "lib", "lib64", "pyvenv.cfg"];

/// What tools leave as they run. Nobody misses these if git ignores them.
const CACHES: [&str; 12] = [
    ".DS_Store",
    ".cache",
    ".coverage",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".nox",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
];
const CACHE_ENDINGS: [&str; 3] = [".egg-info", ".pyc", ".tsbuildinfo"];

pub(super) const CARGO_LOCK: &str = "Cargo.lock";

#[derive(Default)]
pub(super) struct Leftovers {
    /// The outermost untracked files and folders that git does not ignore.
    pub unignored: BTreeSet<PathBuf>,
    /// The files that `git add` will take.
    pub new: BTreeSet<PathBuf>,
    /// The files that git ignores, other than packages, caches and cargo's lock files.
    pub ignored: BTreeSet<PathBuf>,
    /// The new folders of packages or compiled code that git does not ignore.
    pub installed: BTreeSet<PathBuf>,
    /// What came from the user's checkout, and git does not ignore.
    pub provided: BTreeSet<PathBuf>,
}

impl Leftovers {
    /// What `git add` is to read, so that it takes `wanted` but for what is installed or provided.
    pub(super) fn pathspecs(&self, wanted: &Pathspecs) -> Vec<u8> {
        wanted.without(self.installed.iter().chain(&self.provided))
    }

    /// `git` works on the worktree at `root`.
    pub(super) async fn find<'a>(
        git: impl Fn() -> Git<'a>,
        root: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        let untracked = paths(git().subcommand("ls-files -z --others --directory")).await?;
        Self::among(untracked, git, root, environment).await
    }

    /// As [`Self::find`], if the `untracked` files and folders are known.
    pub(super) async fn among<'a>(
        untracked: BTreeSet<PathBuf>,
        git: impl Fn() -> Git<'a>,
        root: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        if untracked.is_empty() {
            return Ok(Self::default());
        }
        let top = root.to_owned();
        let environment = environment.clone();
        let mut all = blocking(root, move || Ok(Self::sort(untracked, &top, &environment))).await?;

        let lists = [&all.unignored, &all.new, &all.installed, &all.provided];
        let ignored = ignored_among(git(), &lists.into_iter().flatten().collect()).await?;
        all.unignored.retain(|name| !ignored.contains(name));
        all.ignored = all.new.extract_if(.., |name| ignored.contains(name)).collect();
        all.ignored.retain(|name| !name.ends_with(CARGO_LOCK));
        all.installed.retain(|name| !ignored.contains(name));
        all.provided.retain(|name| !ignored.contains(name));
        if !all.installed.is_empty() {
            all.sort_installed(git, root).await?;
        }
        Ok(all)
    }

    /// Leaves in `installed` only the folders that would land by accident.
    async fn sort_installed<'a>(&mut self, git: impl Fn() -> Git<'a>, root: &Path) -> Result<()> {
        // A rule such as `*.pyc` covers a folder's files, and not the folder.
        let uncovered = paths(git().subcommand("ls-files -z --others --exclude-standard")).await?;
        let first_from = |name: &PathBuf| uncovered.range(name.clone()..).next();
        self.installed.retain(|name| first_from(name).is_some_and(|it| it.starts_with(name)));

        // A project may track packages, for instance as a test's data.
        let deleted = paths(git().subcommand("ls-files -z --deleted")).await?;
        self.installed.retain(|name| !was_moved(root, name, &deleted));
        let wanted = unignored_by_name(git(), &self.installed.iter().collect()).await?;
        self.installed.retain(|name| !wanted.contains(name));
        Ok(())
    }

    /// Looks into each `untracked` folder. Nothing is known yet of what git ignores.
    fn sort(untracked: BTreeSet<PathBuf>, root: &Path, environment: &Environment) -> Self {
        let mut all = Self::default();
        // `python -m venv .` makes one in a folder that has other files.
        let is_part_of_venv = |name: &Path| {
            VENV_PARTS.contains(&file_name(name))
                && untracked.contains(&name.with_file_name("pyvenv.cfg"))
        };
        for top in &untracked {
            // Collecting the parts again drops the slash that git ends a folder with.
            let top: PathBuf = top.iter().collect();
            let mut entries = WalkDir::new(root.join(&top)).follow_root_links(false).into_iter();
            all.unignored.insert(top);
            while let Some(entry) = entries.next() {
                let Ok(entry) = entry else { continue };
                let path = entry.path();
                let name = path.strip_prefix(root).unwrap_or(path).to_owned();
                let is_folder = entry.file_type().is_dir();
                if environment.was_provided(&name) {
                    all.provided.insert(name);
                } else if INSTALLED.contains(&file_name(&name))
                    || is_venv(path)
                    || is_part_of_venv(&name)
                {
                    all.installed.insert(name);
                } else if is_cache(path) || environment.caches.holds(root, &name) {
                    // A cache is nobody's work, so it goes in no list.
                } else if !is_folder || path.join(".git").exists() {
                    all.new.insert(name);
                } else {
                    // An ordinary folder is sorted by what it holds.
                    continue;
                }
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        all
    }
}

/// Whether a `deleted` file now lies in `folder`.
fn was_moved(root: &Path, folder: &Path, deleted: &BTreeSet<PathBuf>) -> bool {
    deleted.iter().any(|file| {
        let old_places = file.ancestors().filter(|it| it.file_name() == folder.file_name());
        let mut inner_names = old_places.filter_map(|old| file.strip_prefix(old).ok());
        inner_names.any(|name| root.join(folder).join(name).exists())
    })
}

fn is_cache(path: &Path) -> bool {
    let name = file_name(path);
    CACHES.contains(&name)
        || CACHE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || path.join("CACHEDIR.TAG").exists()
}

pub(super) async fn ignored_among(
    git: Git<'_>,
    names: &BTreeSet<&PathBuf>,
) -> Result<BTreeSet<PathBuf>> {
    let rules = matching_rules(git, names).await?.into_iter();
    Ok(rules.filter(|(_, rule)| !rule.starts_with('!')).map(|(name, _)| name).collect())
}

/// Those of `folders` that a rule such as `!node_modules` asks for.
async fn unignored_by_name(
    git: Git<'_>,
    folders: &BTreeSet<&PathBuf>,
) -> Result<BTreeSet<PathBuf>> {
    let mut rules = matching_rules(git, folders).await?;
    rules.retain(|(folder, rule)| rule.starts_with('!') && rule.contains(file_name(folder)));
    Ok(rules.into_iter().map(|(folder, _)| folder).collect())
}

/// Each of `names` that an ignore rule matches, with the rule that decides.
async fn matching_rules(
    git: Git<'_>,
    names: &BTreeSet<&PathBuf>,
) -> Result<Vec<(PathBuf, String)>> {
    // With `./` in front, no name is read as a magic pathspec.
    let names = nul_separated(names.iter().map(|name| Path::new(".").join(name)));
    let check = git.only_reading().subcommand("check-ignore --no-index --verbose -z --stdin");
    let output = check.input(&names).output().await?;
    let has_no_match = output.status.code() == Some(1);
    let rows = if has_no_match { Vec::new() } else { output.success()? };
    let fields = Vec::from_iter(fields(&rows));
    let rules = fields.as_chunks().0.iter().map(|[_file, _line, rule, name]| {
        (path(name.strip_prefix(b"./").unwrap_or(name)), text(rule))
    });
    Ok(rules.collect())
}
