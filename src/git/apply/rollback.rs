//! Undoing landed work. The branch's own history is the record: the new commit has a trailer.

use async_trait::async_trait;

use super::{
    branch_move::BranchMove,
    preconditions::{lock_for_apply, refuse_rebase, target_and_revisions},
};
use crate::{
    changeset::{ChangesetStore, Replay},
    engine::{
        applier::Intent,
        candidate::Candidate,
        commit_message::{rollback_message, rollback_trailer},
    },
    git::{changesets::GitChangesetStore, repository::Repository},
    plan::{
        error::{Error, ErrorKind, Result},
        record::{Changeset, Revision},
        text::listed,
    },
};

/// Adds a commit that undoes the plan's work, unless the branch has one already.
pub(super) async fn revert(repository: &Repository, candidate: &Candidate) -> Result<()> {
    let plan = candidate.plan_id;
    let (target, base, head) = target_and_revisions(candidate)?;
    let branch = repository.branch(target).await?;
    let lock = lock_for_apply(repository, &candidate.cancellation).await?;
    if find_revert(repository, candidate).await?.is_some() {
        return Ok(());
    }
    refuse_rebase(repository, &branch)?;
    let tip = repository.tip(&branch).await?.ok_or_else(|| {
        Error::new(ErrorKind::Plan, format!("the branch {branch} no longer exists"))
            .with_hint("make it again, or use `git revert` where the commits are now")
    })?;
    let undo = Changeset::new(head.tree.clone(), base.tree.clone());
    let changesets = GitChangesetStore::new(repository.clone());
    let tree = match changesets.replay(&undo, &tip.tree).await? {
        Replay::Clean(tree) if tree == tip.tree => return Ok(()),
        Replay::Clean(tree) => tree,
        Replay::Conflict(paths) => {
            let paths = listed(&paths);
            let message = format!("later work on {branch} conflicts with the rollback in {paths}");
            return Err(Error::new(ErrorKind::Conflict, message)
                .with_hint(format!("undo or settle that change on {branch}, then try again")));
        }
    };
    let message = rollback_message(plan, &candidate.spec.title);
    let commit = repository.committer().await?.commit(&tree, &tip.commit, &message).await?;
    let new = Revision::new(commit, tree);

    let name = format!("refs/planloom/{plan}/rollback");
    let earlier = repository.git().subcommand("rev-parse --quiet --verify").names([&name]);
    let recorded = earlier.answer().await?.is_some();
    let mut intent = RollbackIntent { repository, name, commit: &new.commit, recorded };
    let reason = format!("planloom: rollback {plan}");
    let branch_move =
        BranchMove { branch, old: &tip, exists: true, new: &new, reason, ticks: None };
    branch_move.run(repository, &mut intent, lock).await?;
    repository.git().subcommand("update-ref -d").names([&intent.name]).run().await.map(drop)
}

/// The commit that rolled the plan back, if its branch has one.
pub(super) async fn find_revert(
    repository: &Repository,
    candidate: &Candidate,
) -> Result<Option<String>> {
    let (target, base, _) = target_and_revisions(candidate)?;
    let search = repository.git().subcommand("rev-list -1 --ignore-missing --basic-regexp");
    let search = search.arg(format!("--grep=^{}$", rollback_trailer(candidate.plan_id)));
    let tip = format!("refs/heads/{target}");
    let since = format!("^{}", base.commit);
    let commit = search.names([&tip, &since, "--"]).line().await?;
    Ok(if commit.is_empty() { None } else { Some(commit) })
}

/// The ids in the rollback trailers that any branch has gained since about that time.
#[cfg(feature = "cli")]
pub(crate) async fn plans_rolled_back_since(
    repository: &Repository,
    since: jiff::Timestamp,
) -> Result<Vec<String>> {
    // A day's margin allows for clocks that differ.
    let oldest = format!("--max-age={}", since.as_second() - 24 * 60 * 60);
    let search = repository.git().subcommand("rev-list --branches --no-commit-header").arg(oldest);
    let ids = search.arg("--format=%(trailers:key=Planloom-Rollback,valueonly)").line().await?;
    Ok(ids.split_whitespace().map(str::to_owned).collect())
}

/// An applied plan's log is closed, so a rollback's intent is a ref to its commit.
struct RollbackIntent<'a> {
    repository: &'a Repository,
    name: String,
    commit: &'a str,
    recorded: bool,
}

#[async_trait]
impl Intent for RollbackIntent<'_> {
    fn is_recorded(&self) -> bool {
        self.recorded
    }

    async fn record(&mut self) -> Result<()> {
        self.repository
            .git()
            .subcommand("update-ref")
            .names([&self.name, self.commit])
            .run()
            .await?;
        self.recorded = true;
        Ok(())
    }
}
