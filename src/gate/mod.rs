//! The gate that runs a project's own tests. Each part imports only from those above it here.
//!
//! - `change` tells a change's tests from its code.
//! - `run` runs the tests on one tree.
//! - `compare` finds what differs between the base's run and the change's.
//! - `checks` gives the verdict.

mod change;
mod checks;
mod compare;
mod engine;
mod run;

use std::sync::Arc;

use async_trait::async_trait;

pub(crate) use self::change::only_tests;
use self::{compare::Comparison, run::Tester};
use crate::{
    changeset::{ChangesetStore, sandbox::Sandbox, screen},
    engine::{candidate::Candidate, gate::Gate},
    plan::{
        error::{Error, ErrorKind, Result},
        record::{Advice, Changeset, Check, Settings, TestCheck, Verdict},
        secrets::Secrets,
    },
    process::tells_of_a_refused_write,
    store::private,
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

    async fn tester<'a>(&'a self, candidate: &'a Candidate) -> Result<Tester<'a>> {
        let settings = &candidate.spec.settings;
        let (Some(test), Some(base), Some(head)) =
            (&settings.test, &candidate.base, &candidate.head.revision)
        else {
            return Err(Error::validation(
                "the plan has no test command, or no files to run it on",
            )
            .with_hint(
                "give the plan a test command, and its engine a sandbox and a changeset store",
            ));
        };
        test.validate()?;
        let files = self.sandbox.files(candidate.plan_id).join("gate");
        private::create_folder(&files).map_err(Error::io("create", &files))?;
        Ok(Tester {
            sandbox: &*self.sandbox,
            changesets: &*self.changesets,
            trees: Changeset::new(base.tree.clone(), head.tree.clone()),
            settings: test,
            setup: settings.setup.as_deref(),
            confinement: &settings.sandbox,
            keep: &settings.keep,
            folder: settings.folder.as_deref().unwrap_or_default(),
            secrets: screen::known_secrets(&*self.sandbox, &*self.changesets, &base.tree).await?,
            files,
            tag: format!("{}/gate", candidate.plan_id),
            cancel: &candidate.cancellation,
        })
    }
}

#[async_trait]
impl Gate for TestGate {
    fn judges(&self, settings: &Settings) -> bool {
        settings.test.is_some() && !settings.read_only
    }

    async fn preflight(&self, candidate: &Candidate) -> Result<Option<Verdict>> {
        let tester = self.tester(candidate).await?;
        let tried = async {
            tester.refuse_origin().await?;
            Ok(Verdict::new([checks::preflight(&tester.base().await?, tester.settings)]))
        };
        Ok(Some(for_the_user(tried.await.or_else(could_not_measure)?, &tester)))
    }

    async fn judge(&self, candidate: &Candidate) -> Result<Verdict> {
        let tester = self.tester(candidate).await?;
        let judged = async {
            tester.refuse_origin().await?;
            checks::verdict(&Comparison::start(&tester).await?).await
        };
        Ok(for_the_user(judged.await.or_else(could_not_measure)?, &tester))
    }
}

fn for_the_user(mut verdict: Verdict, tester: &Tester<'_>) -> Verdict {
    if tester.confinement.is_on() {
        advise_on_refused_write(&mut verdict);
    }
    without_secrets(verdict, &tester.secrets)
}

/// No outcome's own remedy helps if the sandbox is what stopped the tests.
fn advise_on_refused_write(verdict: &mut Verdict) {
    let Some(cause) = verdict.cause().cloned() else { return };
    if !tells_of_a_refused_write(&verdict.output) && !tells_of_a_refused_write(&cause.detail) {
        return;
    }
    let Some(check) = verdict.checks.iter_mut().find(|check| **check == cause) else { return };
    check.remedy = format!(
        "if the sandbox refused a write that is needed, add --allow-write PATH; otherwise {}",
        cause.remedy
    );
    check.advice = Some(Advice::AllowWrite);
}

/// Secrets are masked only here, at the end, since masking the output could alter a test's name.
fn without_secrets(mut verdict: Verdict, secrets: &Secrets) -> Verdict {
    let details = verdict.checks.iter_mut().map(|check| &mut check.detail);
    let names = verdict.changed_tests.iter_mut().chain(&mut verdict.excused_failures);
    for text in details.chain(names).chain([&mut verdict.output]) {
        *text = secrets.hide(text.as_bytes());
    }
    verdict
}

/// Turns an error that kept the tests from running into a verdict.
fn could_not_measure(error: Error) -> Result<Verdict> {
    match error.kind() {
        ErrorKind::CouldNotMeasure => {
            Ok(Verdict::new([Check::blind(TestCheck::Collect, error.to_string(), error.hint())]))
        }
        _ => Err(error),
    }
}
