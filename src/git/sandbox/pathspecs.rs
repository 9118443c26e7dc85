//! The part of a worktree that git is asked about.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::environment::nul_separated;

/// Git matches each pathspec against each file. Past this many, it is quicker to look at every file.
const MOST_PATHS: usize = 100;

pub(super) enum Pathspecs {
    Everything,
    /// A folder stands for all that it holds.
    Only(BTreeSet<PathBuf>),
}

impl Pathspecs {
    /// Covers at least `paths`.
    pub(super) fn covering(paths: &BTreeSet<PathBuf>) -> Self {
        let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|it| paths.contains(it));
        let outermost = BTreeSet::from_iter(paths.iter().filter(is_outermost).cloned());
        if outermost.len() > MOST_PATHS || outermost.contains(&PathBuf::new()) {
            return Self::Everything;
        }
        Self::Only(outermost)
    }

    /// Git must then not be asked, since it takes no pathspec to mean every file.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Only(paths) if paths.is_empty())
    }

    pub(super) fn arguments(&self) -> Vec<OsString> {
        let Self::Only(paths) = self else { return vec![".".into()] };
        paths.iter().map(|path| pathspec(":(literal)", path)).collect()
    }

    /// What `--pathspec-from-file` is to read, to take these paths but not those that are `excluded`.
    pub(super) fn without<'a>(&self, excluded: impl Iterator<Item = &'a PathBuf>) -> Vec<u8> {
        let excluded = excluded.map(|path| pathspec(":(exclude,literal)", path));
        nul_separated(self.arguments().into_iter().chain(excluded))
    }
}

fn pathspec(magic: &str, path: &Path) -> OsString {
    let mut pathspec = OsString::from(magic);
    pathspec.push(path);
    pathspec
}
