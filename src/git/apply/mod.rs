//! Apply on a branch: check, record the intent, write the checkout, move the branch.

mod branch_move;
mod checkout;
#[cfg(feature = "cli")]
mod files;
mod plan_file;
mod preconditions;
mod replace;
mod rollback;
mod survey;

use async_trait::async_trait;

use self::{
    branch_move::BranchMove,
    preconditions::{lock_for_apply, lock_for_turn, refuse_rebase, target_and_revisions},
};
#[cfg(feature = "cli")]
pub(crate) use self::{files::FilesApplier, rollback::plans_rolled_back_since};
use super::{changesets::GitChangesetStore, repository::Repository};
use crate::{
    changeset::{ChangesetStore, Replay},
    engine::{
        applier::{Applier, Intent, Landing, Turn},
        candidate::Candidate,
        commit_message::plan_trailer,
    },
    plan::{
        error::{Error, ErrorKind, Result},
        record::Changeset,
        remedy::Remedy,
    },
};

/// An [`Applier`] that fast-forwards a branch, and updates the checkout that is on it, if any.
///
/// It never overwrites uncommitted work, ignored files included: that is an error of the kind
/// [`Conflict`](ErrorKind::Conflict), with nothing touched.
#[derive(Debug, Clone)]
pub struct GitApplier {
    repository: Repository,
}

impl GitApplier {
    /// Lands plans on the branches of `repository`.
    pub fn new(repository: Repository) -> Self {
        Self { repository }
    }
}

#[async_trait]
impl Applier for GitApplier {
    async fn take_turn(&self, candidate: &Candidate) -> Result<Turn> {
        let (target, ..) = target_and_revisions(candidate)?;
        Ok(Box::new(lock_for_turn(&self.repository, target, &candidate.cancellation).await?))
    }

    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        let (target, old, new) = target_and_revisions(candidate)?;
        if old == new {
            return Ok(Landing::Landed);
        }
        let repository = &self.repository;
        let branch = repository.branch(target).await?;
        let lock = lock_for_apply(repository, &candidate.cancellation).await?;

        let tip = repository.tip(&branch).await?;
        if let Some(tip) = &tip
            && repository.holds(tip, new).await?
        {
            return Ok(Landing::Landed);
        }
        if tip.is_none() && !candidate.spec.settings.create_target {
            return Err(Error::new(ErrorKind::Conflict, format!("the branch {branch} is gone"))
                .with_remedy(Remedy::ChooseTarget));
        }
        refuse_rebase(repository, &branch)?;
        if let Some(tip) = &tip
            && tip != old
        {
            return Ok(Landing::Moved(tip.clone()));
        }
        if tip.is_none()
            && !intent.is_recorded()
            && let Some(source) = &candidate.source
            && let Some(start) = repository.tip(&repository.branch(source).await?).await?
            && start != *old
        {
            return Ok(Landing::Moved(start));
        }
        let reason = format!("planloom: apply {}", candidate.plan_id);
        let ticks = candidate.ticks.as_ref();
        let branch_move = BranchMove { branch, old, exists: tip.is_some(), new, reason, ticks };
        branch_move.run(repository, intent, lock).await?;
        Ok(Landing::Landed)
    }

    async fn is_in_place(&self, candidate: &Candidate) -> Result<bool> {
        let repository = &self.repository;
        let (target, base, head) = target_and_revisions(candidate)?;
        if base == head {
            return Ok(true);
        }
        let Some(tip) = repository.tip(&repository.branch(target).await?).await? else {
            return Ok(false);
        };
        if repository.git().subcommand("cat-file -e").arg(&head.commit).answer().await?.is_none() {
            return Ok(false);
        }
        // Work that was rolled back still counts as landed. The plan's record shows the rollback.
        if tip == *head || rollback::find_revert(repository, candidate).await?.is_some() {
            return Ok(true);
        }
        // The changes count, and not the commits: those may have been rebased, squashed or reverted.
        let work = Changeset::new(base.tree.clone(), head.tree.clone());
        match GitChangesetStore::new(repository.clone()).replay(&work, &tip.tree).await? {
            Replay::Clean(tree) => Ok(tree == tip.tree),
            // Later commits have changed those lines, so only the history can tell.
            Replay::Conflict(_) => {
                let search = repository.git().subcommand("rev-list -1 --fixed-strings");
                let search = search.arg(format!("--grep={}", plan_trailer(candidate.plan_id)));
                Ok(!search.names([&tip.commit, "--"]).run().await?.is_empty())
            }
        }
    }

    async fn rollback(&self, candidate: &Candidate) -> Result<()> {
        rollback::revert(&self.repository, candidate).await
    }

    async fn rolled_back(&self, candidate: &Candidate) -> Result<Option<String>> {
        rollback::find_revert(&self.repository, candidate).await
    }
}

#[cfg(test)]
mod tests;
