//! Judges one tree against its base. It knows nothing of plans.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::{
    evidence::{Finding, Status},
    outcome::{Measured, Outcome},
    run::{Run, TestCommand},
};
use crate::{
    domain::{
        error::Result,
        id::TreeId,
        record::{Changeset, Check, Judgement, TestSettings, Verdict},
    },
    parts::{
        changeset::ChangesetStore,
        sandbox::{Purpose, Sandbox},
    },
};

pub(super) const COLLECT: &str = "collect";
const TESTS: &str = "tests";

/// How many names a check's detail lists.
const LISTED: usize = 20;

pub(super) struct Judge<'a> {
    pub sandbox: &'a dyn Sandbox,
    pub changesets: &'a dyn ChangesetStore,
    pub settings: &'a TestSettings,
    /// Where logs and reports go.
    pub files: PathBuf,
    /// What the runs' processes can be found by.
    pub tag: String,
    pub cancel: &'a CancellationToken,
}

impl Judge<'_> {
    /// The outcome goes on the check that it stopped at. A later one is then not evaluated.
    pub(super) async fn verdict(&self, base: &TreeId, head: &TreeId) -> Result<Verdict> {
        let run = self.run(head, "tests").await?;
        let Finding { outcome, runner, .. } = run.finding;
        let selected = run.evidence.selected.max(run.evidence.tally.total());
        let mut verdict = if selected > 0 && outcome != Outcome::DoesNotBuild {
            let plural = if selected == 1 { "" } else { "s" };
            let collect = Check::passed(COLLECT, format!("{selected} test{plural} selected"));
            Verdict::new([collect, self.check(TESTS, &run, base, head).await?])
        } else {
            let collect = self.check(COLLECT, &run, base, head).await?;
            let why = format!("not evaluated, because {}", outcome.row(runner).meaning);
            let tests = Check::blind(TESTS, why, &collect.remedy);
            Verdict::new([collect, tests])
        };
        verdict.output = run.output;
        Ok(verdict)
    }

    async fn run(&self, tree: &TreeId, name: &str) -> Result<Run> {
        let workspace = self.sandbox.open(tree, Purpose::Gate).await?;
        let command = TestCommand { settings: self.settings, tag: &self.tag, cancel: self.cancel };
        let run = command.run(workspace.root(), &self.files.join(name)).await;
        workspace.close().await;
        run
    }

    /// The check `name`, answered by the outcome of `run`.
    async fn check(&self, name: &str, run: &Run, base: &TreeId, head: &TreeId) -> Result<Check> {
        let row = run.finding.outcome.row(run.finding.runner);
        let detail = describe(&run.finding);
        let mut check = match row.measured {
            Measured::Pass => Check::passed(name, &run.finding.proof),
            Measured::Failure => Check::failed(name, failures(run), row.remedy),
            Measured::Nothing => Check::blind(name, detail, row.remedy),
            Measured::FailureIfNew => {
                let before = match base == head {
                    true => run.finding.clone(),
                    false => self.run(base, "base").await?.finding,
                };
                if before.outcome.built() && before.outcome != run.finding.outcome {
                    let change = Changeset { input: base.clone(), output: head.clone() };
                    let paths = list(&self.changesets.paths(&change).await?);
                    let detail =
                        format!("{detail}\nThe base is free of this. The change touches:{paths}");
                    Check::failed(name, detail, row.remedy)
                } else {
                    let base = describe(&before);
                    let detail = format!("{detail}; the base is no better\nAt the base, {base}");
                    Check::blind(
                        name,
                        detail,
                        "make the test command work in a fresh checkout of the base: it may need a dependency or an untracked file",
                    )
                }
            }
        };
        if check.judgement != Judgement::Passed {
            check.detail += &format!("\nThe output is in {}", run.log.display());
        }
        Ok(check)
    }
}

fn describe(finding: &Finding) -> String {
    let meaning = finding.outcome.row(finding.runner).meaning;
    match finding.proof.as_str() {
        "" => meaning.to_owned(),
        proof => format!("{meaning} ({proof})"),
    }
}

/// The counts and the first failed test on one line, then the others.
fn failures(run: &Run) -> String {
    let failed = run.evidence.tests.iter().filter(|(_, status)| *status == Status::Failed);
    let names: Vec<_> = failed.map(|(name, _)| name.clone()).collect();
    let tally = run.evidence.tally;
    match &names[..] {
        [] => tally.to_string(),
        [only] => format!("{only} ({tally})"),
        [first, rest @ ..] => format!("{first} and {} more ({tally}){}", rest.len(), list(rest)),
    }
}

fn list(names: &[String]) -> String {
    let mut text: String = names.iter().take(LISTED).map(|name| format!("\n  {name}")).collect();
    if names.len() > LISTED {
        text += &format!("\n  and {} more", names.len() - LISTED);
    }
    text
}
