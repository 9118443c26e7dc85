//! What all the attempts of one plan share.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use tokio::sync::Mutex;

use crate::{
    actor::{progress::MoveSender, tool::ToolRunner},
    changeset::{ChangesetStore, Replay, context::ExecutionContext},
    lifecycle::Plan,
    plan::{
        error::{Error, ErrorKind, Result},
        id::{StepKey, TreeId},
        record::Changeset,
        secrets::Secrets,
    },
};

pub(super) struct StepServices {
    pub tools: ToolRunner,
    /// Set exactly when the plan has files.
    pub context: Option<Arc<ExecutionContext>>,
    pub secrets: Secrets,
    pub move_requests: MoveSender,
    /// The paths of each changeset that a conflict has met, by its input and output.
    pub known_paths: Mutex<HashMap<(TreeId, TreeId), Vec<String>>>,
}

/// A step whose changeset does not fit on those before it.
#[derive(Debug, Clone)]
pub(super) struct StepConflict {
    pub step: StepKey,
    pub paths: Vec<String>,
}

/// The tree after each of some changesets, or else the first that did not fit.
pub(super) type Stacked = Result<Vec<TreeId>, StepConflict>;

impl StepServices {
    pub(super) fn context(&self) -> Result<&ExecutionContext> {
        self.context.as_deref().ok_or_else(|| {
            let message =
                "the plan works on files, and there is no ExecutionContext here to hold them";
            Error::new(ErrorKind::Plan, message).with_hint("resume it where its repository is")
        })
    }

    pub(super) fn changesets(&self) -> Result<&dyn ChangesetStore> {
        Ok(self.context()?.changeset_store().as_ref())
    }

    /// Writes out the text and documents of a plan that has files, for prompts to point to.
    pub(super) fn write_out(&self, plan: &Plan) -> Result<()> {
        if plan.first_base().is_none() {
            return Ok(());
        }
        self.context()?.files(plan.id()).write_out(plan.spec())
    }

    /// Whether `changeset` changes any of `paths`.
    pub(super) async fn touches(&self, changeset: &Changeset, paths: &[String]) -> Result<bool> {
        let mut known = self.known_paths.lock().await;
        let own = match known.entry((changeset.input.clone(), changeset.output.clone())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.changesets()?.paths(changeset).await?),
        };
        Ok(own.iter().any(|path| paths.contains(path)))
    }

    /// Replays each changeset in turn on `start`.
    pub(super) async fn stack(
        &self,
        start: &TreeId,
        changes: &[(StepKey, Changeset)],
    ) -> Result<Stacked> {
        let mut trees: Vec<TreeId> = Vec::with_capacity(changes.len());
        for (step, changeset) in changes {
            match self.changesets()?.replay(changeset, trees.last().unwrap_or(start)).await? {
                Replay::Clean(tree) => trees.push(tree),
                Replay::Conflict(paths) => {
                    return Ok(Err(StepConflict { step: step.clone(), paths }));
                }
            }
        }
        Ok(Ok(trees))
    }
}
