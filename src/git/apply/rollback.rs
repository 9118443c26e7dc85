//! Undoing landed work. The branch's own history is the record: the new commit has a trailer.

use async_trait::async_trait;

use super::{GitApplier, Intent, Swap, landed};
use crate::{
    changeset::{ChangesetStore, Replay},
    engine::{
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

impl GitApplier {
    pub(super) async fn revert(&self, candidate: &Candidate) -> Result<()> {
        let (repository, plan) = (&self.repository, candidate.plan_id);
        let (target, base, head) = landed(candidate)?;
        let branch = repository.branch(target).await?;
        let lock = self.lock(&candidate.cancellation).await?;
        if self.find_revert(candidate).await?.is_some() {
            return Ok(());
        }
        self.refuse_rebase(&branch)?;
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
                let message =
                    format!("later work on {branch} conflicts with the rollback in {paths}");
                return Err(Error::new(ErrorKind::Conflict, message)
                    .with_hint(format!("undo or settle that change on {branch}, then try again")));
            }
        };
        let message = rollback_message(plan, &candidate.spec.title);
        let commit = repository.committer().await?.commit(&tree, &tip.commit, &message).await?;
        let new = Revision::new(commit, tree);

        let name = format!("refs/planloom/{plan}/rollback");
        let earlier = repository.git().verb("rev-parse --quiet --verify").names([&name]);
        let recorded = earlier.answer().await?.is_some();
        let mut intent = Pinned { repository, name, commit: &new.commit, recorded };
        let reason = format!("planloom: rollback {plan}");
        self.swap(
            Swap { branch, old: &tip, exists: true, new: &new, reason, ticks: None },
            &mut intent,
            lock,
        )
        .await?;
        repository.git().verb("update-ref -d").names([&intent.name]).run().await.map(drop)
    }

    pub(super) async fn find_revert(&self, candidate: &Candidate) -> Result<Option<String>> {
        let (target, base, _) = landed(candidate)?;
        let search = self.repository.git().verb("rev-list -1 --ignore-missing --basic-regexp");
        let search = search.arg(format!("--grep=^{}$", rollback_trailer(candidate.plan_id)));
        let (tip, since) = (format!("refs/heads/{target}"), format!("^{}", base.commit));
        let commit = search.names([&tip, &since, "--"]).line().await?;
        Ok(Some(commit).filter(|commit| !commit.is_empty()))
    }
}

/// An applied plan's log is closed, so a rollback's intent is a ref to its commit.
struct Pinned<'a> {
    repository: &'a Repository,
    name: String,
    commit: &'a str,
    recorded: bool,
}

#[async_trait]
impl Intent for Pinned<'_> {
    fn is_recorded(&self) -> bool {
        self.recorded
    }

    async fn record(&mut self) -> Result<()> {
        self.repository.git().verb("update-ref").names([&self.name, self.commit]).run().await?;
        self.recorded = true;
        Ok(())
    }
}
