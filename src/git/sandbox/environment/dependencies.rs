//! Finds the packages that the user has installed in their checkout.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::git::sandbox::files::{children, file_name};

/// What a virtual environment is called below the top folder. At the top, any name is found.
const VENV_NAMES: [&str; 3] = [".venv", "venv", "env"];

/// Folders of installed packages, by their paths from the top of the checkout.
#[derive(Debug, Default)]
pub(super) struct Dependencies {
    pub node_modules: Vec<PathBuf>,
    /// The likeliest to be the project's own comes first.
    pub venvs: Vec<PathBuf>,
}

impl Dependencies {
    /// Looks in each of the tree's `folders`, the top included. What the tree holds itself is left out.
    pub(super) fn find(checkout: &Path, folders: &BTreeSet<PathBuf>) -> Self {
        let mut found = Self::default();
        let mut venvs = BTreeSet::new();
        for folder in folders {
            let modules = folder.join("node_modules");
            if checkout.join(&modules).is_dir() && !folders.contains(&modules) {
                found.node_modules.push(modules);
            }
            venvs.extend(VENV_NAMES.map(|name| folder.join(name)));
        }
        venvs.extend(children(checkout).iter().map(|path| PathBuf::from(file_name(path))));
        found.venvs = Vec::from_iter(venvs);
        found.venvs.retain(|venv| !folders.contains(venv) && is_venv(&checkout.join(venv)));
        found.venvs.sort_by_key(|venv| {
            let rank = VENV_NAMES.iter().position(|name| *name == file_name(venv));
            (venv.components().count(), rank.unwrap_or(VENV_NAMES.len()))
        });
        found
    }

    /// The virtual environment to use if none is active: one at the top, or else the only one.
    pub(super) fn main_venv(&self) -> Option<&PathBuf> {
        let first = self.venvs.first()?;
        let is_at_the_top = first.components().count() == 1;
        (is_at_the_top || self.venvs.len() == 1).then_some(first)
    }
}

pub(in crate::git::sandbox) fn is_venv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}
