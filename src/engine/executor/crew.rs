//! What all the attempts of one plan share.

use std::sync::Arc;

use super::{Parts, turns::Turns};
use crate::{
    actor::{ExecuteActor, tool::ToolRunner},
    changeset::{ChangesetStore, Replay, context::ExecutionContext},
    lifecycle::Plan,
    plan::{
        error::{Error, ErrorKind, Result},
        id::{StepKey, TreeId},
        record::Changeset,
        secrets::Secrets,
    },
    store::secrets,
};

pub(super) struct Crew {
    pub(super) actor: Arc<dyn ExecuteActor>,
    pub(super) tools: ToolRunner,
    /// Set exactly when the plan has files.
    pub(super) context: Option<Arc<ExecutionContext>>,
    pub(super) check_turns: Turns,
    pub(super) secrets: Secrets,
}

/// A step whose changeset does not fit on those before it.
#[derive(Debug, Clone)]
pub(super) struct Clash {
    pub(super) step: StepKey,
    pub(super) paths: Vec<String>,
}

impl Parts {
    /// The secrets to keep out of all that is recorded of `plan`.
    pub(super) async fn secrets(&self, plan: &Plan) -> Result<Secrets> {
        match self.context.as_ref().zip(plan.first_base()) {
            Some((context, base)) => context.secrets(&base.tree).await,
            None if self.tools.is_some() => Ok(Secrets::among(secrets::inherited())),
            // Only the host's own code runs, and what that returns is the host's affair.
            None => Ok(Secrets::default()),
        }
    }
}

impl Crew {
    pub(super) async fn new(
        actor: Arc<dyn ExecuteActor>,
        parts: &Parts,
        plan: &Plan,
    ) -> Result<Self> {
        let crew = Self {
            actor,
            tools: parts.tools.clone().unwrap_or_default(),
            context: parts.context.clone().filter(|_| plan.first_base().is_some()),
            check_turns: Turns::default(),
            secrets: parts.secrets(plan).await?,
        };
        if plan.first_base().is_some() {
            crew.context()?.files(plan.id()).lay_out(plan.spec())?;
        }
        Ok(crew)
    }

    pub(super) fn context(&self) -> Result<&ExecutionContext> {
        self.context.as_deref().ok_or_else(|| {
            Error::new(
                ErrorKind::Plan,
                "the plan works on files, and there is no ExecutionContext here to hold them",
            )
            .with_hint("resume it where its repository is")
        })
    }

    pub(super) fn changesets(&self) -> Result<&dyn ChangesetStore> {
        Ok(self.context()?.changeset_store().as_ref())
    }

    /// Replays each changeset in turn on `start`, and returns the tree after each.
    pub(super) async fn stack(
        &self,
        start: &TreeId,
        changes: &[(StepKey, Changeset)],
    ) -> Result<Result<Vec<TreeId>, Clash>> {
        let mut trees: Vec<TreeId> = Vec::with_capacity(changes.len());
        for (step, changeset) in changes {
            match self.changesets()?.replay(changeset, trees.last().unwrap_or(start)).await? {
                Replay::Clean(tree) => trees.push(tree),
                Replay::Conflict(paths) => return Ok(Err(Clash { step: step.clone(), paths })),
            }
        }
        Ok(Ok(trees))
    }
}
