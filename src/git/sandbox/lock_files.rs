//! Cargo's lock files, in a project that has git ignore them.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    files::blocking,
    leftovers::{CARGO_LOCK, ignored_among},
    worktree::Worktree,
};
use crate::plan::error::{Error, Result};

impl Worktree {
    /// Copies the checkout's ignored lock files into the top and the other `folders`.
    ///
    /// Without them cargo would ask its registry before each build, and might choose other versions than the user has.
    pub(super) async fn copy_lock_files(&self, folders: &BTreeSet<PathBuf>) -> Result<()> {
        let names = folders.iter().map(|folder| folder.join(CARGO_LOCK)).chain([CARGO_LOCK.into()]);
        let mut lacking = Vec::from_iter(names);
        let checkout = self.repository.root().to_owned();
        let root = self.root.clone();
        let lacking = blocking(&self.root, move || {
            lacking.retain(|name| checkout.join(name).is_file());
            lacking.retain(|name| root.join(name).symlink_metadata().is_err());
            Ok(lacking)
        })
        .await?;
        if lacking.is_empty() {
            return Ok(());
        }
        for name in ignored_among(self.git(), &lacking.iter().collect()).await? {
            let original = self.repository.root().join(&name);
            let copied = tokio::fs::copy(&original, self.root.join(name)).await;
            copied.map_err(Error::io("copy", &original))?;
        }
        Ok(())
    }
}
