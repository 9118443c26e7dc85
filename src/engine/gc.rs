//! Removing what finished plans left.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    Engine,
    service::{LifecycleService, retry_transient},
};
use crate::{
    changeset::ChangesetStore,
    lifecycle::{Plan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::Revision,
    },
    store::{Filter, Lease},
};

/// What [`Engine::gc`] removed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// How many pins.
    pub pins: usize,
    /// Which files and folders.
    pub paths: Vec<PathBuf>,
}

impl Engine {
    /// Removes the prompts and logs of ended plans, the pins that they no longer need, and whatever
    /// lies idle in the sandbox. The record stays, and so does everything of an unfinished plan.
    pub async fn gc(&self) -> Result<Collected> {
        let mut collected = Collected::default();
        let Some(context) = &self.0.components.context else { return Ok(collected) };
        let sandbox = context.sandbox();
        let changesets = context.changeset_store();
        for row in self.list(&Filter::default()).await? {
            if !row.standing.state.is_finished() || !changesets.keeps(row.id).await? {
                continue;
            }
            collected.paths.extend(self.remove_checkouts(row.id).await?);
            let plan = self.plan(row.id).await?;
            let kept = worth_keeping(&plan, &**changesets).await?;
            collected.pins += changesets.release(row.id, &kept).await?;
            collected.paths.extend(remove(&sandbox.files(row.id))?);
        }
        collected.paths.extend(sandbox.sweep().await?);
        Ok(collected)
    }

    /// Deletes a plan that has ended, for good: its record, its key, and any files and pins that are here.
    ///
    /// A child plan is refused while its parent could still need it. Purge the parent first.
    pub async fn purge(&self, id: PlanId) -> Result<()> {
        let engine = self.clone();
        self.to_the_end(async move {
            // A plan whose log is damaged belongs to nobody, and can only be purged.
            if let Ok(plan) = engine.plan(id).await {
                engine.check_reach(&plan).await?;
                engine.check_parent_is_done_with(&plan).await?;
            }
            let lease = engine.0.service.claim(id).await?;
            let purged = engine.purge_under(&lease).await;
            if purged.is_err() {
                engine.0.service.release(&lease).await?;
            }
            purged
        })
        .await
    }

    /// Even a parent that is complete or cancelled can be undone, and it then undoes its children.
    async fn check_parent_is_done_with(&self, plan: &Plan) -> Result<()> {
        let Some(parent) = plan.parent().map(|parent| parent.plan) else { return Ok(()) };
        let state = match self.row(parent).await {
            Err(purged) if purged.kind() == ErrorKind::NotFound => return Ok(()),
            row => row?.standing.state,
        };
        if matches!(state, State::Applied | State::Undone) {
            return Ok(());
        }
        let message = format!("its parent, plan {}, may still need it", parent.short());
        Err(Error::new(ErrorKind::Plan, message).with_hint("purge the parent first"))
    }

    async fn purge_under(&self, lease: &Lease) -> Result<()> {
        let id = lease.plan_id;
        let state = self.row(id).await?.standing.state;
        if !state.is_finished() {
            return Err(Error::new(
                ErrorKind::Plan,
                format!("the plan has not ended: it is {state}"),
            )
            .with_hint("cancel it first"));
        }
        if let Some(context) = &self.0.components.context {
            self.remove_checkouts(id).await?;
            context.changeset_store().release(id, &[]).await?;
            remove(&context.sandbox().files(id))?;
        }
        retry_transient(|| self.store().purge(lease)).await
    }
}

/// The commits and trees of an ended plan that stay pinned. None keeps alive what the user has dropped.
async fn worth_keeping<'a>(
    plan: &'a Plan,
    changesets: &dyn ChangesetStore,
) -> Result<Vec<&'a str>> {
    let head = plan.head().and_then(|head| head.revision.as_ref());
    let mut kept = Vec::new();
    for revision in [plan.first_base(), plan.base(), head].into_iter().flatten() {
        if changesets.is_in_history(revision).await? {
            kept.push(revision.commit.as_str());
        }
    }
    let is_kept =
        |base: Option<&Revision>| base.is_some_and(|it| kept.contains(&it.commit.as_str()));
    // Work that never landed exists nowhere else. It holds its base's files, so it goes with its base.
    if plan.state() != State::Applied && is_kept(plan.first_base()) && is_kept(plan.base()) {
        let finished =
            plan.steps().filter_map(|(_, step)| step.result.as_ref()?.changeset.as_ref());
        kept.extend(finished.flat_map(|change| [change.input.as_str(), change.output.as_str()]));
        kept.extend(head.map(|head| head.commit.as_str()));
    }
    Ok(kept)
}

/// `folder`, if it was there to remove.
pub(super) fn remove(folder: &Path) -> Result<Option<PathBuf>> {
    match std::fs::remove_dir_all(folder) {
        Ok(()) => Ok(Some(folder.to_owned())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("remove", folder)(cause)),
    }
}
