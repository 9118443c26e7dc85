//! The gate that runs a project's tests.
//!
//! An exit code proves nothing, so each `runner` gathers `evidence` from a `run`. The evidence
//! comes to one `outcome`, whose meaning is in one table, and `judge` turns that into checks.

mod evidence;
mod judge;
mod outcome;
mod run;
mod runner;

use std::sync::Arc;

use async_trait::async_trait;

use self::judge::Judge;
use super::Gate;
use crate::{
    domain::{
        error::Result,
        record::{Check, Settings, Verdict},
    },
    parts::{candidate::Candidate, changeset::ChangesetStore, sandbox::Sandbox},
};

/// A [`Gate`] that runs a plan's test command on its finished tree.
///
/// It passes only when pytest or `cargo test` reports that a test ran and none failed, and the
/// command exits 0. The output is kept in `gate/tests.log`, among the plan's [files](Sandbox::files).
pub struct TestGate {
    sandbox: Arc<dyn Sandbox>,
    changesets: Arc<dyn ChangesetStore>,
}

impl TestGate {
    /// Runs the tests in `sandbox`, on trees that `changesets` keeps.
    pub fn new(sandbox: Arc<dyn Sandbox>, changesets: Arc<dyn ChangesetStore>) -> Self {
        Self { sandbox, changesets }
    }
}

#[async_trait]
impl Gate for TestGate {
    fn judges(&self, settings: &Settings) -> bool {
        settings.test.is_some() && !settings.read_only
    }

    async fn judge(&self, candidate: &Candidate) -> Result<Verdict> {
        let (Some(settings), Some(base), Some(head)) =
            (&candidate.spec.settings.test, &candidate.base, &candidate.head.revision)
        else {
            return Ok(Verdict::new([Check::blind(
                judge::COLLECT,
                "the plan has no test command, or no files to run it on",
                "give the plan a test command, and its engine a sandbox and a changeset store",
            )]));
        };
        let judge = Judge {
            sandbox: &*self.sandbox,
            changesets: &*self.changesets,
            settings,
            files: self.sandbox.files(candidate.plan_id).join("gate"),
            tag: format!("{}/gate", candidate.plan_id),
            cancel: &candidate.cancellation,
        };
        judge.verdict(&base.tree, &head.tree).await
    }
}
