//! What a plan's steps left beside its log: their changes, and what they printed.

use super::Engine;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        record::Changeset,
    },
    parts::changeset::{ChangesetStore, Replay},
    rules::lifecycle::{Plan, Refusal, State},
};

impl Engine {
    /// What one step changed, or else the whole plan. A step that failed shows its last attempt.
    ///
    /// A plan with no head yet shows its finished steps, less any that conflict and have yet to run again.
    pub async fn diff(&self, plan: &Plan, step: Option<&str>) -> Result<Vec<u8>> {
        let changesets =
            self.0.parts.context.as_ref().map(|context| context.changeset_store()).ok_or_else(
                || {
                    Error::new(ErrorKind::Plan, "there are no changesets here to show")
                        .with_hint("ask where the plan's repository is")
                },
            )?;
        let changeset = match step {
            Some(key) => {
                let step = plan.step(key).ok_or_else(|| Refusal::UnknownStep(key.into()))?;
                let failed =
                    step.last_failure.as_ref().and_then(|failure| failure.changeset.clone());
                failed.or_else(|| step.result.as_ref()?.changeset.clone())
            }
            None => whole(plan, changesets.as_ref()).await?,
        };
        match changeset {
            Some(changeset) => changesets.diff(&changeset).await.map_err(|cause| match step {
                Some(key) if plan.state() == State::Applied => {
                    let message =
                        format!("cannot read the files of step {key}, which gc does not keep");
                    Error::caused(ErrorKind::NotFound, message, cause)
                        .with_hint("leave out the step, to see the whole plan's diff")
                }
                _ => cause,
            }),
            None => Ok(Vec::new()),
        }
    }

    /// What each attempt of a step printed, oldest first. One whose log is not here is empty.
    pub fn attempt_logs(&self, plan: &Plan, step: &str) -> Result<Vec<String>> {
        let attempts = plan.step(step).ok_or_else(|| Refusal::UnknownStep(step.into()))?.attempts;
        let files = self.0.parts.context.as_ref().map(|context| context.files(plan.id()));
        let read = |attempt| std::fs::read(files.as_ref()?.log(&step.into(), attempt)).ok();
        Ok((1..=attempts)
            .map(|attempt| String::from_utf8_lossy(&read(attempt).unwrap_or_default()).into_owned())
            .collect())
    }
}

async fn whole(plan: &Plan, changesets: &dyn ChangesetStore) -> Result<Option<Changeset>> {
    if let Some((base, head)) = plan.base().zip(plan.head().and_then(|head| head.revision.as_ref()))
    {
        return Ok(Some(Changeset::new(base.tree.clone(), head.tree.clone())));
    }
    let Some(base) = plan.first_base() else { return Ok(None) };
    let mut tree = base.tree.clone();
    for (_, changeset) in plan.changesets() {
        if let Replay::Clean(next) = changesets.replay(&changeset, &tree).await? {
            tree = next;
        }
    }
    Ok(Some(Changeset::new(base.tree.clone(), tree)))
}
