//! `hollow_tests`: each new test fails when the code that it runs is broken.

use std::{collections::BTreeMap, fs};

use serde::Deserialize;
use serde_json::json;

use super::{
    super::{
        change::Kind,
        compare::{Comparison, Losses},
        run::{Plugin, Results, Status, files::lines},
    },
    absence::shows_absence,
    baseline::known_base,
    wording::headed,
};
use crate::{
    changeset::sandbox::Workspace,
    plan::{
        error::{Error, Result},
        record::{Check, TestCheck},
        text::counted,
    },
};

const CHECK: TestCheck = TestCheck::HollowTests;

/// How many tests the second try takes on.
const MAX_BROKEN: usize = 500;

/// What is known of a new test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Finding {
    Hollow,
    FailsAlready,
    NotAlone,
    CallsNothing,
    OnlyCrashes,
    TooMany,
    NoProof,
    PassesOnBase,
    Real,
}

impl Finding {
    /// The table: what it says of the test, and the remedy.
    #[rustfmt::skip]
    fn row(self) -> (&'static str, &'static str) {
        const ONLY_PYTEST: &str = "review these tests yourself, and leave hollow_tests out of --checks: \
            functions are broken only under a pytest that keeps $PYTHONPATH, within --test-timeout";
        match self {
            Self::Hollow => (
                "passes whatever the code does",
                "make these tests assert on what the code returns, raises or changes"),
            Self::FailsAlready => (
                "fails before anything is broken",
                "make these tests pass first"),
            Self::NotAlone => (
                "does not pass when it is run alone, or again",
                "make these tests independent of other tests and of earlier runs"),
            Self::CallsNothing => (
                "calls no function of the project in its own process",
                "call the code from the test, or leave hollow_tests out of --checks"),
            Self::OnlyCrashes => (
                "fails on broken code, but not by an assertion",
                "have these tests assert on what the code returns, raises or changes"),
            Self::TooMany => (
                "is past the limit of tests that are tried",
                "split the change, or leave hollow_tests out of --checks"),
            Self::NoProof => (
                "cannot run on the base's code, which is no proof",
                ONLY_PYTEST),
            Self::PassesOnBase => (
                "passes on the base's code too",
                ONLY_PYTEST),
            Self::Real => (
                "failed on broken code",
                ""),
        }
    }

    /// Whether the first try left it to the second.
    fn is_open(self) -> bool {
        matches!(self, Self::NoProof | Self::PassesOnBase)
    }
}

type Findings = BTreeMap<String, Finding>;

/// It runs the test command twice at most, however many tests are new.
pub(super) async fn check(comparison: &Comparison<'_>, losses: &Losses) -> Result<Check> {
    let before = match known_base(CHECK, comparison).await? {
        Ok(before) => before,
        Err(blind) => return Ok(blind),
    };
    let mut findings = Findings::new();
    for (name, status) in &comparison.after.tests {
        match (before.status(name), status) {
            (Some(Status::Passed | Status::Failed), _) | (_, Status::Skipped) => None,
            (_, Status::Passed) => findings.insert(name.clone(), Finding::PassesOnBase),
            (_, Status::Failed) => findings.insert(name.clone(), Finding::FailsAlready),
        };
    }
    for successor in losses.renamed.values() {
        findings.remove(successor);
    }
    let is_code = |path: &String| Kind::of(path).is_code();
    if !open(&findings).is_empty() && comparison.change.project_paths().any(is_code) {
        let files = comparison.test_files().await?.iter().filter(|file| !file.is_guessed);
        let edits: Vec<_> = files.map(|file| (file.path.as_str(), file.with_new_tests())).collect();
        let workspace = comparison.tester.open(&comparison.change.trees.input, &edits).await?;
        let found = on_base(comparison, workspace.as_ref(), &open(&findings)).await;
        workspace.close().await;
        findings.extend(found?);
    }
    let found = with_broken_functions(comparison, &open(&findings)).await?;
    findings.extend(found);
    Ok(conclude(&findings))
}

fn open(findings: &Findings) -> Vec<&String> {
    findings.iter().filter(|(_, finding)| finding.is_open()).map(|(name, _)| name).collect()
}

/// The first try: the new tests on the base's code.
async fn on_base(
    comparison: &Comparison<'_>,
    workspace: &dyn Workspace,
    tests: &[&String],
) -> Result<Findings> {
    let request = json!({ "on_base": true, "tests": tests, "code": [], "test_code": [] });
    let (run, mut found) = ask(comparison, workspace, "hollow-base", request).await?;
    let junit = comparison.tester.settings.junit.as_deref();
    let in_doubt = shows_absence(&run.log, junit.map(|glob| (workspace.root(), glob)));
    for name in tests {
        found.entry((*name).clone()).or_insert(match run.status(name) {
            Some(Status::Passed) => Finding::PassesOnBase,
            Some(Status::Failed) if !in_doubt => Finding::Real,
            _ => Finding::NoProof,
        });
    }
    Ok(found)
}

async fn with_broken_functions(comparison: &Comparison<'_>, tests: &[&String]) -> Result<Findings> {
    let tester = comparison.tester;
    let head = &tester.trees.output;
    let python: Vec<_> = tests.iter().filter(|name| name.contains(".py::")).collect();
    let (tried, rest) = python.split_at(python.len().min(MAX_BROKEN));
    if tried.is_empty() {
        return Ok(Findings::new());
    }
    let files = tester.changesets.list(head).await?.into_iter().filter(|it| it.ends_with(".py"));
    let (code, test_code): (Vec<_>, Vec<_>) = files.partition(|it| Kind::of(it) == Kind::Other);
    let request = json!({ "on_base": false, "tests": tried, "code": code, "test_code": test_code });
    let workspace = tester.open(head, &[]).await?;
    let answer = ask(comparison, workspace.as_ref(), "hollow", request).await;
    workspace.close().await;
    let untried = rest.iter().map(|name| (name.to_string(), Finding::TooMany));
    Ok(answer?.1.into_iter().chain(untried).collect())
}

/// Runs the tests with the plugin, which answers `request` if they are pytest's.
async fn ask(
    comparison: &Comparison<'_>,
    workspace: &dyn Workspace,
    name: &str,
    request: serde_json::Value,
) -> Result<(Results, Findings)> {
    let plugin = Plugin::install(&comparison.tester.files, name, include_str!("trials.py"))?;
    let path = plugin.folder.join("request.json");
    fs::write(&path, request.to_string()).map_err(Error::io("write", &path))?;
    let run = comparison.tester.run_in(workspace, name, plugin.env()).await?;
    // A test that has no line here stays undecided.
    let path = plugin.folder.join("findings.jsonl");
    let records = lines(&path).into_iter().flatten();
    let found = records.map_while(|line| serde_json::from_str::<(_, _)>(&line.ok()?).ok());
    Ok((run, found.collect()))
}

fn conclude(findings: &Findings) -> Check {
    let Some(&worst) = findings.values().min() else {
        return Check::passed(CHECK, "no test is new");
    };
    let ((meaning, remedy), new) = (worst.row(), counted(findings.len(), "new test"));
    let is_named = |finding| match worst {
        Finding::Hollow => finding == worst,
        _ => finding != Finding::Real,
    };
    let mut named: Vec<_> = findings.iter().filter(|(_, finding)| is_named(**finding)).collect();
    named.sort_by_key(|(_, finding)| **finding);
    let named: Vec<_> = named.iter().map(|(name, it)| format!("{name} {}", it.row().0)).collect();
    let detail = |word| headed(&named, &format!("{word}: {} of {new}", named.len()));
    match worst {
        Finding::Real => Check::passed(CHECK, format!("{new} {meaning}")),
        Finding::Hollow => Check::failed(CHECK, detail("hollow"), remedy),
        _ => Check::blind(CHECK, detail("undecided"), remedy),
    }
}
