//! What has lately changed in the user's own checkout, found with no record of how it was before.

use std::{
    collections::BTreeSet,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use super::files::blocking;
use crate::{
    git::repository::{Repository, fields, path},
    plan::error::Result,
};

/// The paths, uncommitted or newly committed, that were written or removed after `since`.
pub(super) async fn changed(user: &Repository, since: SystemTime) -> Result<Vec<String>> {
    let since = since.duration_since(UNIX_EPOCH).unwrap_or_default();
    let since = (since.as_secs().cast_signed(), i64::from(since.subsec_nanos()));
    let (uncommitted, committed) = tokio::try_join!(user.uncommitted(), committed(user, since.0))?;
    let candidates = uncommitted.into_iter().map(Into::into).chain(fields(&committed).map(path));
    let candidates = BTreeSet::from_iter(candidates);
    let root = user.root().to_owned();
    blocking(user.root(), move || {
        let recent = candidates.iter().filter(|name| last_change(&root.join(name)) >= Some(since));
        Ok(recent.map(|name| name.display().to_string()).collect())
    })
    .await
}

/// The paths in the commits that were made in or after `second`.
async fn committed(user: &Repository, second: i64) -> Result<Vec<u8>> {
    let commits =
        user.git().subcommand("rev-list --ignore-missing").arg(format!("--max-age={second}"));
    let commits = commits.names(["HEAD", "--"]).run().await?;
    if commits.is_empty() {
        return Ok(commits);
    }
    let diff =
        user.git().subcommand("diff-tree --stdin -r -z --name-only --no-commit-id --no-renames");
    diff.input(&commits).run().await
}

/// The change time of `file`. For a file that is gone, that of the nearest folder above it.
fn last_change(file: &Path) -> Option<(i64, i64)> {
    let found = file.ancestors().find_map(|path| path.symlink_metadata().ok())?;
    Some((found.ctime(), found.ctime_nsec()))
}
