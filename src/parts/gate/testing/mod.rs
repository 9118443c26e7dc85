//! The gate that runs a project's own tests.

mod cache;
mod checks;
mod evidence;
mod files;
mod judge;
mod outcome;
mod results;
mod run;
mod runner;
mod touched;

use std::sync::Arc;

use async_trait::async_trait;

use self::judge::Judge;
use super::Gate;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{Check, Settings, TestCheck, Verdict},
    },
    parts::{candidate::Candidate, changeset::ChangesetStore, sandbox::Sandbox},
    system::process::Secrets,
};

/// A [`Gate`] that runs a plan's test command on its finished tree, and makes the checks that its
/// [`TestSettings`](crate::TestSettings) choose.
///
/// To judge two trees with no plan, give it a [`Candidate::new`]. The output is kept in
/// `gate/tests.log`, among the plan's [files](Sandbox::files).
pub struct TestGate {
    sandbox: Arc<dyn Sandbox>,
    changesets: Arc<dyn ChangesetStore>,
}

impl TestGate {
    /// Runs the tests in `sandbox`, on trees that `changesets` keeps.
    pub fn new(sandbox: Arc<dyn Sandbox>, changesets: Arc<dyn ChangesetStore>) -> Self {
        Self { sandbox, changesets }
    }

    /// The judge of `candidate`, its base and its head.
    fn prepare<'a>(
        &'a self,
        candidate: &'a Candidate,
    ) -> Result<(Judge<'a>, &'a TreeId, &'a TreeId)> {
        let (Some(settings), Some(base), Some(head)) =
            (&candidate.spec.settings.test, &candidate.base, &candidate.head.revision)
        else {
            return Err(Error::validation(
                "the plan has no test command, or no files to run it on",
            )
            .with_hint(
                "give the plan a test command, and its engine a sandbox and a changeset store",
            ));
        };
        settings.validate()?;
        let judge = Judge {
            sandbox: &*self.sandbox,
            changesets: &*self.changesets,
            settings,
            setup: candidate.spec.settings.setup.as_deref(),
            files: self.sandbox.files(candidate.plan_id).join("gate"),
            tag: format!("{}/gate", candidate.plan_id),
            cancel: &candidate.cancellation,
        };
        Ok((judge, &base.tree, &head.tree))
    }
}

#[async_trait]
impl Gate for TestGate {
    fn judges(&self, settings: &Settings) -> bool {
        settings.test.is_some() && !settings.read_only
    }

    async fn preflight(&self, candidate: &Candidate) -> Result<Option<Verdict>> {
        let (judge, base, _) = self.prepare(candidate)?;
        let tried = async {
            judge.refuse_origin(base).await?;
            Ok(Verdict::new([checks::preflight(&judge.results(base).await?, judge.settings)]))
        };
        tried.await.or_else(blind).map(without_secrets).map(Some)
    }

    async fn judge(&self, candidate: &Candidate) -> Result<Verdict> {
        let (judge, base, head) = self.prepare(candidate)?;
        judge.verdict(base, head).await.or_else(blind).map(without_secrets)
    }
}

/// The probes read the output as it came, since a mask could alter the name of a test.
fn without_secrets(mut verdict: Verdict) -> Verdict {
    let secrets = Secrets::inherited();
    let details = verdict.checks.iter_mut().map(|check| &mut check.detail);
    details.chain([&mut verdict.output]).for_each(|text| *text = secrets.hide(text.as_bytes()));
    verdict
}

/// What kept the tests from being run at all is a verdict too.
fn blind(error: Error) -> Result<Verdict> {
    match error.kind() {
        ErrorKind::CouldNotMeasure => {
            Ok(Verdict::new([Check::blind(TestCheck::Collect, error.to_string(), error.hint())]))
        }
        _ => Err(error),
    }
}
