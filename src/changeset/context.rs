//! One plan's sandbox, changeset store and files.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use super::{ChangesetStore, sandbox::Sandbox, screen};
use crate::{
    plan::{
        error::{Error, Result},
        id::{PlanId, StepKey, TreeId},
        record::PlanSpec,
        secrets::Secrets,
    },
    store::private,
};

/// One plan's sandbox, and the store of the changesets that are made in it.
pub struct ExecutionContext {
    sandbox: Arc<dyn Sandbox>,
    changesets: Arc<dyn ChangesetStore>,
    pub(crate) root: OnceLock<StepKey>,
}

impl ExecutionContext {
    /// A context whose `sandbox` keeps its snapshots in `changesets`.
    pub fn new(sandbox: Arc<dyn Sandbox>, changesets: Arc<dyn ChangesetStore>) -> Self {
        Self { sandbox, changesets, root: OnceLock::new() }
    }

    /// Where the steps run.
    pub fn sandbox(&self) -> &Arc<dyn Sandbox> {
        &self.sandbox
    }

    /// Where their changes are kept.
    pub fn changeset_store(&self) -> &Arc<dyn ChangesetStore> {
        &self.changesets
    }

    /// The key of the plan's root decision, once Strategize has recorded it.
    pub fn decision_root_id(&self) -> Option<&StepKey> {
        self.root.get()
    }

    /// The secrets of a plan that starts from `base`.
    pub(crate) async fn secrets(&self, base: &TreeId) -> Result<Secrets> {
        screen::known_secrets(&*self.sandbox, &*self.changesets, base).await
    }

    /// Refuses `text` if it holds one of the plan's secrets. `what` names the text in the error.
    pub(crate) async fn refuse_secrets(&self, base: &TreeId, what: &str, text: &str) -> Result<()> {
        screen::refuse_secrets(&*self.sandbox, &*self.changesets, base, what, text).await
    }

    pub(crate) fn files(&self, plan: PlanId) -> PlanFiles {
        PlanFiles(self.sandbox.files(plan))
    }
}

/// Where a plan's prompts and logs are.
#[derive(Debug, Clone)]
pub(crate) struct PlanFiles(pub(crate) PathBuf);

impl PlanFiles {
    /// The whole plan, for an agent that wants more than the outline in its prompt.
    pub(crate) fn definition(&self) -> PathBuf {
        self.0.join("plan.md")
    }

    pub(crate) fn document(&self, name: &str) -> PathBuf {
        self.0.join("context").join(name)
    }

    /// Writes out the plan's text and documents, for prompts to point to.
    pub(crate) fn write_out(&self, spec: &PlanSpec) -> Result<()> {
        let write = |path: PathBuf, text: &str| {
            private::write(&path, text).map_err(Error::io("write", &path))
        };
        for (name, text) in &spec.documents {
            write(self.document(name), text)?;
        }
        write(self.definition(), &spec.definition)
    }

    pub(crate) fn log(&self, step: &StepKey, attempt: u32) -> PathBuf {
        self.0.join(step.file_name()).join(format!("{attempt}.log"))
    }

    /// Says where that attempt's workspace is, for as long as it has one.
    pub(crate) fn workspace_note(&self, step: &StepKey, attempt: u32) -> PathBuf {
        self.log(step, attempt).with_extension("workspace")
    }

    /// What the reviewer of that attempt printed.
    pub(crate) fn review_log(&self, step: &StepKey, attempt: u32) -> PathBuf {
        self.log(step, attempt).with_extension("review.log")
    }
}
