//! `hollow_tests`: each new test fails when the code that it runs is broken.

use std::{collections::BTreeMap, fs};

use serde::Deserialize;
use serde_json::json;

use super::{absence::shows_absence, baseline::complete_base, wording::summarize};
use crate::{
    changeset::sandbox::Workspace,
    gate::{
        change::FileKind,
        compare::{Comparison, LostTests},
        run::{Plugin, Status, TestResults, files::lines},
    },
    plan::{
        error::{Error, Result},
        record::{Check, TestCheck},
        text::counted,
    },
};

const CHECK: TestCheck = TestCheck::HollowTests;

/// The most tests that are run against broken functions.
const MAX_BROKEN: usize = 500;

/// What is known of a new test, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TrialResult {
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

impl TrialResult {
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

    /// Whether another trial could still decide it.
    fn is_undecided(self) -> bool {
        matches!(self, Self::NoProof | Self::PassesOnBase)
    }
}

type TrialResults = BTreeMap<String, TrialResult>;

/// It runs the test command twice at most, however many tests are new.
pub(super) async fn check(comparison: &Comparison<'_>, losses: &LostTests) -> Result<Check> {
    let before = match complete_base(CHECK, comparison).await? {
        Ok(before) => before,
        Err(blind) => return Ok(blind),
    };
    let mut trials = TrialResults::new();
    for (name, status) in &comparison.after.tests {
        let ran_at_base = matches!(before.status(name), Some(Status::Passed | Status::Failed));
        if ran_at_base {
            continue;
        }
        // A test that passes is taken to pass on the base too, until a trial shows otherwise.
        let trial = match status {
            Status::Skipped => continue,
            Status::Passed => TrialResult::PassesOnBase,
            Status::Failed => TrialResult::FailsAlready,
        };
        trials.insert(name.clone(), trial);
    }
    for successor in losses.renamed.values() {
        trials.remove(successor);
    }
    let is_code = |path: &String| FileKind::of(path).is_code();
    if !undecided(&trials).is_empty() && comparison.change.project_paths().any(is_code) {
        let files = comparison.test_files().await?.iter().filter(|file| !file.is_guessed);
        let edits: Vec<_> = files.map(|file| (file.path.as_str(), file.with_new_tests())).collect();
        let workspace = comparison.tester.open(&comparison.change.trees.input, &edits).await?;
        let found = on_base(comparison, workspace.as_ref(), &undecided(&trials)).await;
        workspace.close().await;
        trials.extend(found?);
    }
    let found = with_broken_functions(comparison, &undecided(&trials)).await?;
    trials.extend(found);
    Ok(conclude(&trials))
}

fn undecided(trials: &TrialResults) -> Vec<&String> {
    trials.iter().filter(|(_, trial)| trial.is_undecided()).map(|(name, _)| name).collect()
}

/// The first trial: the new tests on the base's code.
async fn on_base(
    comparison: &Comparison<'_>,
    workspace: &dyn Workspace,
    tests: &[&String],
) -> Result<TrialResults> {
    let request = json!({ "on_base": true, "tests": tests, "code": [], "test_code": [] });
    let (run, mut found) = run_trial(comparison, workspace, "hollow-base", request).await?;
    let junit = comparison.tester.settings.junit.as_deref();
    let in_doubt = shows_absence(&run.log, junit.map(|glob| (workspace.root(), glob)));
    for name in tests {
        found.entry((*name).clone()).or_insert(match run.status(name) {
            Some(Status::Passed) => TrialResult::PassesOnBase,
            Some(Status::Failed) if !in_doubt => TrialResult::Real,
            _ => TrialResult::NoProof,
        });
    }
    Ok(found)
}

/// The second trial, for pytest only: each test is run with the functions that it calls broken.
async fn with_broken_functions(
    comparison: &Comparison<'_>,
    tests: &[&String],
) -> Result<TrialResults> {
    let tester = comparison.tester;
    let head = &tester.trees.output;
    let python: Vec<_> = tests.iter().filter(|name| name.contains(".py::")).collect();
    let (tried, rest) = python.split_at(python.len().min(MAX_BROKEN));
    if tried.is_empty() {
        return Ok(TrialResults::new());
    }
    let files = tester.changesets.list(head).await?.into_iter().filter(|it| it.ends_with(".py"));
    let (code, test_code): (Vec<_>, Vec<_>) =
        files.partition(|it| FileKind::of(it) == FileKind::Other);
    let request = json!({ "on_base": false, "tests": tried, "code": code, "test_code": test_code });
    let workspace = tester.open(head, &[]).await?;
    let answer = run_trial(comparison, workspace.as_ref(), "hollow", request).await;
    workspace.close().await;
    let (_, mut trials) = answer?;
    trials.extend(rest.iter().map(|name| (name.to_string(), TrialResult::TooMany)));
    Ok(trials)
}

/// Runs the tests with the plugin, which answers `request` if they are pytest's.
async fn run_trial(
    comparison: &Comparison<'_>,
    workspace: &dyn Workspace,
    name: &str,
    request: serde_json::Value,
) -> Result<(TestResults, TrialResults)> {
    let plugin = Plugin::install(&comparison.tester.files, name, include_str!("trials.py"))?;
    let path = plugin.folder.join("request.json");
    fs::write(&path, request.to_string()).map_err(Error::io("write", &path))?;
    let run = comparison.tester.run_in(workspace, name, Some(&plugin), plugin.env()).await?;
    // A test that has no line here stays undecided.
    let path = plugin.folder.join("findings.jsonl");
    let records = lines(&path).into_iter().flatten();
    let found = records.map_while(|line| serde_json::from_str::<(_, _)>(&line.ok()?).ok());
    Ok((run, found.collect()))
}

fn conclude(trials: &TrialResults) -> Check {
    let Some(&worst) = trials.values().min() else {
        return Check::passed(CHECK, "no test is new");
    };
    let (meaning, remedy) = worst.row();
    let new = counted(trials.len(), "new test");
    let is_named = |trial| match worst {
        TrialResult::Hollow => trial == worst,
        _ => trial != TrialResult::Real,
    };
    let mut named: Vec<_> = trials.iter().filter(|(_, trial)| is_named(**trial)).collect();
    named.sort_by_key(|(_, trial)| **trial);
    let named: Vec<_> = named.iter().map(|(name, it)| format!("{name} {}", it.row().0)).collect();
    let detail = |word| summarize(&named, &format!("{word}: {} of {new}", named.len()));
    match worst {
        TrialResult::Real => Check::passed(CHECK, format!("{new} {meaning}")),
        TrialResult::Hollow => Check::failed(CHECK, detail("hollow"), remedy),
        _ => Check::blind(CHECK, detail("undecided"), remedy),
    }
}
