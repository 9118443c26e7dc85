//! Moves a branch, together with the checkouts that are on it.

use std::fs::File;

use super::checkout::CheckoutWriter;
use crate::{
    engine::applier::Intent,
    git::repository::{Branch, Repository},
    import::Ticks,
    plan::{
        error::{Error, ErrorKind, Result},
        record::Revision,
    },
};

/// One move of a branch.
pub(super) struct BranchMove<'a> {
    pub(super) branch: Branch,
    pub(super) old: &'a Revision,
    /// Whether the branch is at `old`, or else is yet to be made.
    pub(super) exists: bool,
    pub(super) new: &'a Revision,
    /// For the reflog.
    pub(super) reason: String,
    /// What the move ticks in the plan's file.
    pub(super) ticks: Option<&'a Ticks>,
}

impl BranchMove<'_> {
    /// Moves a branch and its checkouts, unless the user's work is in the way.
    pub(super) async fn run(
        self,
        repository: &Repository,
        intent: &mut dyn Intent,
        lock: File,
    ) -> Result<()> {
        let Self { branch, old, exists, new, reason, ticks } = self;
        let changes = repository.changes(&old.tree, &new.tree).await?;
        let mut checkouts = Vec::new();
        for checkout in repository.checkouts(&branch).await? {
            checkouts.push(
                CheckoutWriter::check(checkout, &changes, ticks, intent.is_recorded()).await?,
            );
        }
        // From the checkout, so that its `HEAD` gets a line in the reflog too.
        let ref_repository =
            checkouts.first().map_or(repository, CheckoutWriter::repository).clone();
        // To git, an empty old value means that the branch must not exist.
        let expected = if exists { old.commit.clone() } else { String::new() };
        let new = new.commit.clone();
        refuse_locked(&ref_repository, &branch, &new, &expected).await?;
        if !intent.is_recorded() {
            intent.record().await?;
        }

        // A task of its own, so that dropping this call cannot abandon the intent half way.
        let writing = tokio::spawn(async move {
            for checkout in &checkouts {
                checkout.write(&changes, &lock).await?;
            }
            let update = ref_repository
                .git()
                .subcommand("update-ref -m")
                .arg(reason)
                .holding(&lock)
                .uninterruptible();
            update.names([&branch.reference(), &new, &expected]).run().await
        });
        let cut_short = |cause| Error::caused(ErrorKind::Interrupted, "Apply was cut short", cause);
        writing.await.map_err(cut_short)?.map(drop)
    }
}

/// Takes the locks that moving `branch` would need, and lets them go again.
async fn refuse_locked(
    ref_repository: &Repository,
    branch: &Branch,
    new: &str,
    old: &str,
) -> Result<()> {
    let commands = format!("start\nupdate {} {new} {old}\nprepare\nabort\n", branch.reference());
    let timeouts = ["core.filesRefLockTimeout=2000", "reftable.lockTimeout=2000"];
    let trial =
        ref_repository.git().settings(&timeouts).subcommand("update-ref --stdin").uninterruptible();
    let trial = trial.input(commands.as_bytes()).output().await?;
    if trial.status.success() || !trial.stderr.contains("lock") {
        return trial.success().map(drop);
    }
    let cause = trial.stderr.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
    Err(Error::new(ErrorKind::Conflict, format!("the branch {branch} cannot be moved: {cause}"))
        .with_hint(
            "wait for the other git, or if there is none remove its lock file; then try again",
        ))
}
