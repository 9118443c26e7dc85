//! The ignored files that `.worktreeinclude` lists.

use std::{collections::BTreeSet, path::PathBuf};

use super::dotenv;
use crate::{
    git::repository::{Git, Repository, fields, path},
    import::decode,
    plan::error::Result,
};

const LIST: &str = ".worktreeinclude";

/// The files of the user's checkout that match the list and that git ignores.
pub(super) async fn listed(user: &Repository) -> Result<BTreeSet<PathBuf>> {
    let list = user.root().join(LIST);
    if !list.is_file() {
        return Ok(BTreeSet::new());
    }
    let (matching, ignored) = tokio::try_join!(
        paths(user.git().subcommand("ls-files -z --others --ignored --exclude-from").arg(&list)),
        paths(user.git().subcommand("ls-files -z --others --ignored --exclude-standard")),
    )?;
    Ok(&matching & &ignored)
}

/// The names and values in the `.env` files among those.
pub(in crate::git::sandbox) async fn env_file_variables(
    user: &Repository,
) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for name in listed(user).await?.iter().filter(|name| dotenv::is_env_file(name)) {
        // One that cannot be read cannot be copied either, and that is reported then.
        let bytes = std::fs::read(user.root().join(name)).unwrap_or_default();
        let text = decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
        variables.extend(dotenv::variables(&text));
    }
    Ok(variables)
}

/// The paths that a git command prints with `-z`.
pub(in crate::git::sandbox) async fn paths(git: Git<'_>) -> Result<BTreeSet<PathBuf>> {
    Ok(fields(&git.run().await?).map(path).collect())
}
