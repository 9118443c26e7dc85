//! Apply on a branch: check, record the intent, write the checkout, move the branch.

mod checkout;
#[cfg(feature = "cli")]
mod files;
mod plan_file;
mod replace;
mod rollback;
mod survey;

use std::{
    fs::{self, File},
    path::Path,
};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use self::checkout::Checkout;
#[cfg(feature = "cli")]
pub(crate) use self::files::FilesApplier;
use super::{
    changesets::GitChangesetStore,
    repository::{Branch, Repository},
};
use crate::{
    changeset::{ChangesetStore, Replay},
    engine::{
        applier::{Applier, Intent, Landing},
        candidate::Candidate,
    },
    import::Ticks,
    plan::{
        error::{Error, ErrorKind, Result},
        record::{Changeset, Revision},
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

    /// Waits until no other Apply, nor any git that one left running, is at work here.
    async fn lock(&self, cancellation: &CancellationToken) -> Result<File> {
        let stopped = || Error::new(ErrorKind::Interrupted, "stopped behind another Apply");
        cancellation.run_until_cancelled(self.repository.lock("apply")).await.ok_or_else(stopped)?
    }

    /// Moves a branch and its checkouts, unless the user's work is in the way.
    async fn swap(&self, swap: Swap<'_>, intent: &mut dyn Intent, lock: File) -> Result<()> {
        let Swap { branch, old, exists, new, reason, ticks } = swap;
        let repository = &self.repository;
        let changes = repository.changes(&old.tree, &new.tree).await?;
        let mut checkouts = Vec::new();
        for place in repository.checkouts(&branch).await? {
            checkouts.push(Checkout::check(place, &changes, ticks, intent.is_recorded()).await?);
        }
        // From the checkout, so that its `HEAD` gets a line in the reflog too.
        let mover = checkouts.first().map_or(repository, Checkout::repository).clone();
        // To git, an empty old value means that the branch must not exist.
        let expected = if exists { old.commit.clone() } else { String::new() };
        let new = new.commit.clone();
        refuse_locked(&mover, &branch, &new, &expected).await?;
        if !intent.is_recorded() {
            intent.record().await?;
        }

        // A task of its own, so that dropping this call cannot abandon the intent half way.
        let writing = tokio::spawn(async move {
            for checkout in &checkouts {
                checkout.write(&changes, &lock).await?;
            }
            let swap = mover.git().verb("update-ref -m").arg(reason).holding(&lock).lasting();
            swap.names([&branch.reference(), &new, &expected]).run().await
        });
        let cut_short = |cause| Error::caused(ErrorKind::Interrupted, "Apply was cut short", cause);
        writing.await.map_err(cut_short)?.map(drop)
    }

    /// A rebase detaches `HEAD`, so the branch seems free, yet would be overwritten at its end.
    fn refuse_rebase(&self, branch: &Branch) -> Result<()> {
        let common = self.repository.common_dir();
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
}

#[async_trait]
impl Applier for GitApplier {
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        let (target, old, new) = landed(candidate)?;
        if old == new {
            return Ok(Landing::Landed);
        }
        let repository = &self.repository;
        let branch = repository.branch(target).await?;
        let lock = self.lock(&candidate.cancellation).await?;

        let tip = repository.tip(&branch).await?;
        if let Some(tip) = &tip
            && repository.holds(tip, new).await?
        {
            return Ok(Landing::Landed);
        }
        if tip.is_none() && !candidate.spec.settings.create_target {
            return Err(Error::new(ErrorKind::Conflict, format!("the branch {branch} is gone"))
                .with_hint("restore it, or resume the plan with --into BRANCH"));
        }
        self.refuse_rebase(&branch)?;
        if let Some(tip) = tip.as_ref().filter(|tip| *tip != old) {
            return Ok(Landing::Moved(tip.clone()));
        }
        let reason = format!("planloom: apply {}", candidate.plan_id);
        let ticks = candidate.ticks.as_ref();
        self.swap(Swap { branch, old, exists: tip.is_some(), new, reason, ticks }, intent, lock)
            .await?;
        Ok(Landing::Landed)
    }

    async fn is_in_place(&self, candidate: &Candidate) -> Result<bool> {
        let repository = &self.repository;
        let (target, base, head) = landed(candidate)?;
        if base == head {
            return Ok(true);
        }
        let Some(tip) = repository.tip(&repository.branch(target).await?).await? else {
            return Ok(false);
        };
        if repository.git().verb("cat-file -e").arg(&head.commit).answer().await?.is_none() {
            return Ok(false);
        }
        // A rollback is on the plan's record, which says so.
        if tip == *head || self.find_revert(candidate).await?.is_some() {
            return Ok(true);
        }
        // The changes count, and not the commits: those may have been rebased, squashed or reverted.
        let work = Changeset::new(base.tree.clone(), head.tree.clone());
        match GitChangesetStore::new(repository.clone()).replay(&work, &tip.tree).await? {
            Replay::Clean(tree) => Ok(tree == tip.tree),
            // Later commits have changed those lines, so only the history can tell.
            Replay::Conflict(_) => {
                let search = repository.git().verb("rev-list -1 --fixed-strings");
                let search = search.arg(format!("--grep=Planloom-Plan: {}", candidate.plan_id));
                Ok(!search.names([&tip.commit, "--"]).run().await?.is_empty())
            }
        }
    }

    async fn rollback(&self, candidate: &Candidate) -> Result<()> {
        self.revert(candidate).await
    }

    async fn rolled_back(&self, candidate: &Candidate) -> Result<Option<String>> {
        self.find_revert(candidate).await
    }
}

/// Takes the locks that moving `branch` would need, and lets them go again.
async fn refuse_locked(mover: &Repository, branch: &Branch, new: &str, old: &str) -> Result<()> {
    let orders = format!("start\nupdate {} {new} {old}\nprepare\nabort\n", branch.reference());
    let patience = ["core.filesRefLockTimeout=2000", "reftable.lockTimeout=2000"];
    let trial = mover.git().settings(&patience).verb("update-ref --stdin").lasting();
    let trial = trial.input(orders.as_bytes()).output().await?;
    if trial.status.success() || !trial.stderr.contains("lock") {
        return trial.success().map(drop);
    }
    let cause = trial.stderr.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
    Err(Error::new(ErrorKind::Conflict, format!("the branch {branch} cannot be moved: {cause}"))
        .with_hint(
            "wait for the other git, or if there is none remove its lock file; then try again",
        ))
}

/// One move of a branch.
struct Swap<'a> {
    branch: Branch,
    old: &'a Revision,
    /// Whether the branch is at `old`, as against yet to be made.
    exists: bool,
    new: &'a Revision,
    /// For the reflog.
    reason: String,
    /// What the move ticks in the plan's file.
    ticks: Option<&'a Ticks>,
}

/// The target, base and head of `candidate`.
fn landed(candidate: &Candidate) -> Result<(&str, &Revision, &Revision)> {
    match (&candidate.spec.settings.target, &candidate.base, &candidate.head.revision) {
        (Some(target), Some(base), Some(head)) => Ok((target, base, head)),
        _ => Err(Error::validation("the plan has no commits to land on a branch")
            .with_hint("run it with a git changeset store and sandbox")),
    }
}

fn under_way(what: &str) -> Error {
    Error::new(ErrorKind::Conflict, what).with_hint("finish or abort it, then try again")
}

#[cfg(test)]
mod tests;
