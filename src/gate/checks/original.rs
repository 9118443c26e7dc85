//! `original_tests`: the base's versions of the tests pass on the new code.
//!
//! No program can tell an intended change of behaviour from a cheat, so this check never fails a
//! change. It names the changed tests, for a person to decide.

use std::collections::{BTreeMap, BTreeSet};

use globset::Glob;

use super::{
    absence::shows_absence,
    baseline::complete_base,
    basic::trusted_exit_code,
    wording::{flaky, not_evaluated, summarize},
};
use crate::{
    gate::{
        compare::{Comparison, LostTests, OriginalResults},
        run::{Status, TestResults, names},
    },
    plan::{
        error::Result,
        id::Digest,
        record::{Check, Judgement, TestCheck, Verdict},
        text::counted,
    },
};

const CHECK: TestCheck = TestCheck::OriginalTests;

/// The changed tests, each with what became of it, and the run that showed that.
struct ChangedTests {
    tests: BTreeMap<String, &'static str>,
    run: TestResults,
}

/// Adds its answer to the checks that `verdict` has so far.
pub(super) async fn add_to(
    verdict: &mut Verdict,
    comparison: &Comparison<'_>,
    losses: &LostTests,
) -> Result<()> {
    let ChangedTests { mut tests, run } = match find(verdict, comparison, losses).await? {
        Ok(changes) => changes,
        Err(answer) => {
            verdict.checks.push(answer);
            return Ok(());
        }
    };
    let allowed = &comparison.tester.settings.allow_changed_tests;
    let is_allowed = matcher(allowed);
    let accepted: Vec<_> =
        tests.extract_if(.., |name, _| is_allowed(name)).map(|(name, _)| name).collect();
    if tests.is_empty() {
        let detail = if accepted.is_empty() {
            "the original tests accept the new code".to_owned()
        } else {
            summarize(
                &accepted,
                &format!("{}, allowed by name", counted(accepted.len(), "changed test")),
            )
        };
        verdict.checks.push(Check::passed(CHECK, detail));
        return Ok(());
    }

    let lines: Vec<_> =
        tests.iter().map(|(name, description)| format!("{name} {description}")).collect();
    let mut detail = summarize(&lines, &counted(lines.len(), "changed test"));
    if !run.is_complete {
        detail += &format!("\nWith the original tests, {}", run.describe());
    }
    let remedy = "a person must look at these changes to the tests; --allow-changed-tests GLOB accepts them by name";
    verdict.checks.push(Check::blind(CHECK, run.with_log(&detail), remedy));
    verdict.changed_tests = tests.into_keys().collect();
    let files = comparison.test_files().await?.iter().map(|file| (&file.path, file.tests()));
    verdict.test_changes = Some(Digest::of(&(&verdict.changed_tests, Vec::from_iter(files))));
    Ok(())
}

/// The changed tests, or else the check's answer if it is settled without looking for them.
async fn find(
    so_far: &Verdict,
    comparison: &Comparison<'_>,
    losses: &LostTests,
) -> Result<Result<ChangedTests, Check>> {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    let is_trusted = trusted_exit_code(after, settings).is_some();
    if !is_trusted && (!after.is_complete || after.ran_no_test()) {
        return Ok(Err(not_evaluated(CHECK, after)));
    }
    if so_far.checks.iter().any(|check| check.judgement == Judgement::Failed) {
        return Ok(Err(Check::passed(CHECK, "not needed, since the change has failed already")));
    }
    if !is_trusted && let Err(blind) = complete_base(CHECK, comparison).await? {
        return Ok(Err(blind));
    }
    if comparison.test_files().await?.is_empty() && losses.removed.is_empty() {
        return Ok(Err(Check::passed(CHECK, "no test was changed")));
    }
    if is_trusted {
        return by_exit_code(comparison).await.map(Ok);
    }

    let originals = OriginalResults::of(comparison, losses).await?;
    if !originals.flaky.is_empty() {
        let detail = summarize(&originals.flaky, "the original failed once, and passed once");
        return Ok(Err(flaky(CHECK, originals.run.with_log(&detail))));
    }
    let mut tests = BTreeMap::new();
    for (names, description) in [
        (&originals.unproven, "was changed, and its original cannot run on the new code"),
        (&originals.broken, "fails on the new code as the base has it"),
        (&losses.removed, "was removed"),
    ] {
        tests.extend(names.iter().map(|name| (name.clone(), description)));
    }
    let broken: BTreeSet<_> = originals.broken.iter().collect();
    // If the code under test was removed too, its old test is bound to fail. Any other failure counts.
    let tested_code_is_gone = !broken.is_empty() && shows_absence(&originals.run.log, None);
    for name in losses.removed.iter().chain(&losses.skipped).chain(&losses.inverted) {
        if broken.contains(name) && !tested_code_is_gone {
            tests.insert(name.clone(), "no longer runs, and would fail on the new code");
        } else if settings.allow_removed_tests {
            tests.remove(name);
        }
    }
    Ok(Ok(ChangedTests { tests, run: originals.run }))
}

/// An exit code names no test, so the changed files are reported instead.
async fn by_exit_code(comparison: &Comparison<'_>) -> Result<ChangedTests> {
    let run = OriginalResults::run(comparison, "original").await?;
    let succeeded =
        |run: &TestResults| run.exit_code == Some(0) && run.tally.of(Status::Failed) == 0;
    let mut tests = BTreeMap::new();
    if !succeeded(&run) && succeeded(comparison.before_fresh().await?) {
        let description = "was changed, and the command fails with the base's version";
        tests.extend(
            comparison.test_files().await?.iter().map(|file| (file.path.clone(), description)),
        );
    }
    Ok(ChangedTests { tests, run })
}

/// A glob may match a test's whole name, its file, its function or its title.
fn matcher(globs: &[String]) -> impl Fn(&str) -> bool {
    let compiled: Vec<_> =
        globs.iter().flat_map(|glob| Glob::new(glob)).map(|it| it.compile_matcher()).collect();
    move |name| {
        let parts = [
            name,
            names::file_or_package(name),
            names::function(name),
            names::own_part(name),
            names::title(name),
        ];
        // A name with parameters in brackets is no glob for itself.
        parts.iter().any(|part| {
            globs.iter().any(|it| it == part) || compiled.iter().any(|it| it.is_match(part))
        })
    }
}
