//! What must hold before Apply or a rollback writes anything.

use std::{
    fs::{self, File},
    path::Path,
};

use tokio_util::sync::CancellationToken;

use crate::{
    engine::candidate::Candidate,
    git::repository::{Branch, Repository},
    plan::{
        error::{Error, ErrorKind, Result},
        id::Digest,
        record::Revision,
    },
};

/// The files that mark an unfinished operation. With reftable, the `_HEAD` ones are refs.
const OPERATIONS: [(&str, &str); 4] = [
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("rebase-apply", "a `git am`"),
];

/// The target, base and head of `candidate`.
pub(super) fn target_and_revisions(candidate: &Candidate) -> Result<(&str, &Revision, &Revision)> {
    match (&candidate.spec.settings.target, &candidate.base, &candidate.head.revision) {
        (Some(target), Some(base), Some(head)) => Ok((target, base, head)),
        _ => Err(Error::validation("the plan has no commits to land on a branch")
            .with_hint("run it with a git changeset store and sandbox")),
    }
}

/// Waits until no other Apply, nor any git that one left running, is at work here.
pub(super) async fn lock_for_apply(
    repository: &Repository,
    cancellation: &CancellationToken,
) -> Result<File> {
    lock(repository, "apply", cancellation).await
}

/// Waits until no other plan is being judged for `target`, or is landing there.
pub(super) async fn lock_for_turn(
    repository: &Repository,
    target: &str,
    cancellation: &CancellationToken,
) -> Result<File> {
    lock(repository, &format!("turn-{:.16}", Digest::of(&target)), cancellation).await
}

async fn lock(repository: &Repository, name: &str, stop: &CancellationToken) -> Result<File> {
    let stopped = || Error::new(ErrorKind::Interrupted, "stopped behind another Apply");
    stop.run_until_cancelled(repository.lock(name)).await.ok_or_else(stopped)?
}

/// A rebase detaches `HEAD`, so the branch seems free, yet would be overwritten at its end.
pub(super) fn refuse_rebase(repository: &Repository, branch: &Branch) -> Result<()> {
    let common = repository.common_dir();
    let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let mut git_dirs = linked.map(|entry| entry.path()).chain([common.to_owned()]);
    let names_branch = |file: &Path| {
        fs::read(file).is_ok_and(|name| name.trim_ascii_end() == branch.reference().as_bytes())
    };
    let files = ["rebase-merge/head-name", "rebase-apply/head-name"];
    if git_dirs.any(|git_dir| files.iter().any(|file| names_branch(&git_dir.join(file)))) {
        return Err(under_way(&format!("a rebase of {branch} is under way")));
    }
    Ok(())
}

/// Fails if git is in the middle of something in this checkout.
pub(super) async fn refuse_operations(repository: &Repository) -> Result<()> {
    let root = repository.root().display();
    let git_dir = repository.git_dir();
    let has_reftable = repository.common_dir().join("reftable").is_dir();
    for (name, what) in OPERATIONS {
        let as_ref =
            || repository.git().subcommand("rev-parse --quiet --verify").names([name]).answer();
        if git_dir.join(name).exists()
            || (has_reftable && name.ends_with("_HEAD") && as_ref().await?.is_some())
        {
            return Err(under_way(&format!("{what} is under way in {root}")));
        }
    }
    let lock = git_dir.join("index.lock");
    if lock.exists() {
        return Err(Error::new(ErrorKind::Conflict, format!("another git is at work in {root}"))
            .with_hint(format!("wait for it, or remove {}; then try again", lock.display())));
    }
    Ok(())
}

fn under_way(what: &str) -> Error {
    Error::new(ErrorKind::Conflict, what).with_hint("finish or abort it, then try again")
}
