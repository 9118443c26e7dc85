//! What a plan's steps left beside its log: their changes, their prompts, and what they printed.

use std::path::Path;

use super::{Engine, executor::next_prompt, workspace_note::WorkspaceNote};
use crate::{
    changeset::{ChangesetStore, Replay, context::ExecutionContext},
    lifecycle::{Plan, Refusal, State, StepState},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{PlanId, StepKey, TreeId},
        record::Changeset,
    },
};

/// How much of a change a patch holds.
#[derive(Clone, Copy, Default)]
pub(crate) enum PatchForm {
    /// All that it takes to apply the change.
    #[default]
    Whole,
    /// What a person can read.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    Readable,
}

impl Engine {
    /// What one step changed, or else the whole plan. A step that failed shows its last attempt, and
    /// one that is running shows its work so far.
    ///
    /// A plan with no head yet shows its finished steps, less any that conflict and have yet to run again.
    pub async fn diff(&self, plan: &Plan, step: Option<&str>) -> Result<Vec<u8>> {
        self.check_reach(plan).await?;
        let changeset = match step {
            Some(key) if let Some(patch) = self.diff_so_far(plan, key).await? => return Ok(patch),
            Some(key) => {
                let step = plan.step(key).ok_or_else(|| Refusal::UnknownStep(key.into()))?;
                step.latest_changeset().cloned()
            }
            None => self.whole_changeset(plan).await?,
        };
        self.patch(plan, changeset.as_ref(), PatchForm::Whole).await
    }

    /// From the plan's base to its head, or to its finished steps if it has no head yet.
    pub(crate) async fn whole_changeset(&self, plan: &Plan) -> Result<Option<Changeset>> {
        let changesets = self.context()?.changeset_store().as_ref();
        let head = plan.head().and_then(|head| head.revision.as_ref());
        if let Some((base, head)) = plan.base().zip(head) {
            return Ok(Some(Changeset::new(base.tree.clone(), head.tree.clone())));
        }
        let Some(base) = plan.first_base() else { return Ok(None) };
        let tree = stacked(changesets, base.tree.clone(), &plan.changesets()).await?;
        Ok(Some(Changeset::new(base.tree.clone(), tree)))
    }

    /// What the step `key` has changed in its workspace, if it is at work there now.
    pub(crate) async fn diff_so_far(&self, plan: &Plan, key: &str) -> Result<Option<Vec<u8>>> {
        let Some((step, progress)) = plan.tree().get(key).zip(plan.step(key)) else {
            return Ok(None);
        };
        let now = self.components().clock.now();
        if progress.state != StepState::Running || !self.row(plan.id()).await?.is_driven(now) {
            return Ok(None);
        }
        let context = self.context()?;
        let path = context.files(plan.id()).workspace_note(step.lineage(), progress.attempts);
        let Some(WorkspaceNote { root, input }) = WorkspaceNote::read(&path) else {
            return Ok(None);
        };
        let patch = context.sandbox().diff_so_far(&root, &input).await;
        // The attempt may have ended meanwhile, and its workspace gone to another.
        if !path.exists() {
            return Ok(None);
        }
        let secrets = self.components().secrets(plan).await?;
        Ok(patch?.map(|mut patch| secrets.drain(&mut patch, true)))
    }

    /// Any changeset in the plan's log, a superseded one too, as a patch.
    pub(crate) async fn patch(
        &self,
        plan: &Plan,
        changeset: Option<&Changeset>,
        form: PatchForm,
    ) -> Result<Vec<u8>> {
        self.check_reach(plan).await?;
        let changesets = self.context()?.changeset_store();
        let Some(changeset) = changeset else { return Ok(Vec::new()) };
        let patch = match form {
            PatchForm::Whole => changesets.diff(changeset).await,
            PatchForm::Readable => changesets.readable_diff(changeset).await,
        };
        patch.map_err(|cause| match plan.state() {
            State::Applied => {
                let message = "cannot read the files of a single step, which gc does not keep";
                Error::caused(ErrorKind::NotFound, message, cause)
                    .with_hint("leave out the step, to see the whole plan's diff")
            }
            _ => cause,
        })
    }

    /// What each attempt of a step printed, oldest first. One whose log is not here is empty.
    pub fn attempt_logs(&self, plan: &Plan, step: &str) -> Result<Vec<String>> {
        self.check_scope(plan)?;
        let found = plan.tree().get(step).zip(plan.step(step));
        let (step, progress) = found.ok_or_else(|| Refusal::UnknownStep(step.into()))?;
        let attempts = 1..=progress.attempts;
        Ok(attempts.map(|number| self.transcript(plan.id(), step.lineage(), number).1).collect())
    }

    /// The prompt that `step` would get if it started now. Nothing runs, and nothing is recorded.
    pub async fn prompt(&self, plan: &Plan, step: &str) -> Result<String> {
        self.check_reach(plan).await?;
        next_prompt(&self.0.components, plan, &step.into()).await
    }

    /// The prompt and the output of one attempt, with its reviewer's output at the end. What is not here is empty.
    pub(crate) fn transcript(
        &self,
        id: PlanId,
        lineage: &StepKey,
        attempt: u32,
    ) -> (String, String) {
        let read = |path: &Path| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
        };
        let Ok(context) = self.context() else { return Default::default() };
        let files = context.files(id);
        let log = files.log(lineage, attempt);
        let mut output = read(&log);
        let review = read(&files.review_log(lineage, attempt));
        if !review.is_empty() {
            output += &format!("\n[the reviewer]\n{review}");
        }
        (read(&log.with_extension("prompt.md")), output)
    }

    pub(crate) fn context(&self) -> Result<&ExecutionContext> {
        self.0.components.context.as_deref().ok_or_else(|| {
            Error::new(ErrorKind::Plan, "the plan's files are not here")
                .with_hint("ask where the plan's repository is")
        })
    }
}

/// `tree`, with each of `changes` that fits on it.
pub(super) async fn stacked(
    changesets: &dyn ChangesetStore,
    mut tree: TreeId,
    changes: &[(StepKey, Changeset)],
) -> Result<TreeId> {
    for (_, changeset) in changes {
        if let Replay::Clean(next) = changesets.replay(changeset, &tree).await? {
            tree = next;
        }
    }
    Ok(tree)
}
