//! The files of code that a run loaded, as the hooks in Python and node record them.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::files::lines;

#[derive(Debug, Clone, Default)]
pub(crate) struct LoadedFiles {
    /// Those in the tree under test, by their paths in it.
    pub in_tree: BTreeSet<String>,
    /// Those of them that are copies of the checkout's, which no command has written since.
    pub copies: BTreeSet<String>,
    /// Those in the user's checkout, by their paths in it.
    pub in_checkout: BTreeSet<String>,
}

impl LoadedFiles {
    /// `record` has an absolute path on each line. Installed packages are not in it.
    pub(super) fn read(record: &Path, tree: &Path, checkout: Option<&Path>) -> Self {
        let recorded: BTreeSet<_> = lines(record).into_iter().flatten().flatten().collect();
        let mut loaded = Self::default();
        for file in recorded.iter().filter_map(|file| PathBuf::from(file).canonicalize().ok()) {
            let within = |folder| Some(file.strip_prefix(folder).ok()?.to_str()?.to_owned());
            if let Some(name) = within(tree) {
                if checkout.is_some_and(|checkout| is_copy(&checkout.join(&name), &file)) {
                    loaded.copies.insert(name.clone());
                }
                loaded.in_tree.insert(name);
            } else if let Some(name) = checkout.and_then(within) {
                loaded.in_checkout.insert(name);
            }
        }
        loaded
    }
}

/// A copy keeps the time of its original, and a file that git or a build wrote does not.
fn is_copy(original: &Path, file: &Path) -> bool {
    let time = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    time(original).is_some() && time(original) == time(file)
}
