//! Cargo's lock files, in a project that has git ignore them.

use std::{collections::BTreeSet, fs, path::PathBuf};

use super::{
    leftovers::{CARGO_LOCK, ignored_among},
    worktree::Worktree,
};
use crate::plan::error::{Error, Result};

impl Worktree {
    /// Copies the checkout's ignored lock files into the top and the other `folders`.
    ///
    /// Without them cargo would ask its registry before each build, and might choose other versions than the user has.
    pub(super) async fn copy_lock_files(&self, folders: &BTreeSet<PathBuf>) -> Result<()> {
        let checkout = self.repository.root();
        let is_lacking = |name: &PathBuf| {
            checkout.join(name).is_file() && self.root.join(name).symlink_metadata().is_err()
        };
        let names = folders.iter().map(|folder| folder.join(CARGO_LOCK)).chain([CARGO_LOCK.into()]);
        let lacking = Vec::from_iter(names.filter(is_lacking));
        if lacking.is_empty() {
            return Ok(());
        }
        for name in ignored_among(self.git(), &lacking.iter().collect()).await? {
            let original = checkout.join(&name);
            fs::copy(&original, self.root.join(name)).map_err(Error::io("copy", &original))?;
        }
        Ok(())
    }
}
