//! The ignored files that `.worktreeinclude` lists.

use std::{collections::BTreeSet, path::PathBuf};

use crate::{
    domain::error::Result,
    system::git::{Git, Repository, fields, path},
};

const LIST: &str = ".worktreeinclude";

/// The files of the user's checkout that match the list and that git ignores.
pub(super) async fn listed(user: &Repository) -> Result<BTreeSet<PathBuf>> {
    let list = user.root().join(LIST);
    if !list.is_file() {
        return Ok(BTreeSet::new());
    }
    let (matching, ignored) = tokio::try_join!(
        paths(user.git().verb("ls-files -z --others --ignored --exclude-from").arg(&list)),
        paths(user.git().verb("ls-files -z --others --ignored --exclude-standard")),
    )?;
    Ok(&matching & &ignored)
}

/// The paths that a git command prints with `-z`.
pub(in super::super) async fn paths(git: Git<'_>) -> Result<BTreeSet<PathBuf>> {
    Ok(fields(&git.run().await?).map(path).collect())
}
