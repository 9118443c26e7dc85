//! What a worktree remembers from one snapshot to the next.

use std::{collections::BTreeSet, path::PathBuf};

use crate::plan::text::listed;

#[derive(Default)]
pub(super) struct SnapshotState {
    pub warnings: Vec<String>,
    /// The paths that a warning has named.
    named: BTreeSet<PathBuf>,
    /// A hook's new files count only if it stages them.
    pub is_after_hook: bool,
}

impl SnapshotState {
    /// Warns of those `paths` that no earlier warning has named.
    pub(super) fn warn(&mut self, what: &str, mut paths: BTreeSet<PathBuf>) {
        paths.retain(|path| self.named.insert(path.clone()));
        let shown: Vec<_> = paths.iter().map(|path| path.display()).collect();
        if !shown.is_empty() {
            self.warnings.push(format!("{what}: {}", listed(&shown)));
        }
    }
}
