//! What an engine gains with git and the test gate.

use std::{path::PathBuf, sync::Arc};

use super::{TestGate, only_tests};
use crate::{
    changeset::{ChangesetStore, sandbox::Sandbox},
    engine::{Engine, EngineBuilder, evidence::PatchForm},
    git::{
        apply::GitApplier, changesets::GitChangesetStore, repository::Repository,
        sandbox::GitSandbox,
    },
    lifecycle::Plan,
    plan::{error::Result, record::Changeset},
};

impl EngineBuilder {
    /// Works on a git repository: worktrees and logs under `home`, the test gate, and Apply on a branch.
    ///
    /// A gate or an applier of your own, set after this, takes the place of the built-in one.
    pub fn repository(self, repository: Repository, home: impl Into<PathBuf>) -> Self {
        let sandbox: Arc<dyn Sandbox> = Arc::new(GitSandbox::new(repository.clone(), home));
        let changesets: Arc<dyn ChangesetStore> =
            Arc::new(GitChangesetStore::new(repository.clone()));
        self.gate(TestGate::new(Arc::clone(&sandbox), Arc::clone(&changesets)))
            .applier(GitApplier::new(repository))
            .files(sandbox, changesets)
    }
}

impl Engine {
    /// The part of the plan's diff that changes tests and test settings.
    pub async fn diff_of_tests(&self, plan: &Plan) -> Result<Vec<u8>> {
        self.check_reach(plan).await?;
        let Some(changeset) = self.whole_changeset(plan).await? else { return Ok(Vec::new()) };
        let tests = self.changes_to_tests(plan, changeset).await?;
        self.patch(plan, Some(&tests), PatchForm::Whole).await
    }

    /// The part of `changeset` that changes tests and test settings.
    pub(crate) async fn changes_to_tests(
        &self,
        plan: &Plan,
        changeset: Changeset,
    ) -> Result<Changeset> {
        let changesets = self.context()?.changeset_store().as_ref();
        let known = plan.verdict().map_or(&[][..], |verdict| &verdict.touched_tests);
        only_tests(changesets, changeset, plan.settings(), known).await
    }
}
