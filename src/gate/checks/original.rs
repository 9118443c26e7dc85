//! `original_tests`: the base's versions of the tests pass on the new code.
//!
//! No program can tell an intended change of behaviour from a cheat, so this check never fails a
//! change. It names the changed tests, for a person to decide.

use std::collections::{BTreeMap, BTreeSet};

use globset::Glob;

use super::{
    super::{
        compare::{Comparison, Losses, Originals},
        run::{Results, Status, names},
    },
    absence::shows_absence,
    baseline::known_base,
    basic::trusted_exit_code,
    wording::{flaky, headed, not_evaluated},
};
use crate::plan::{
    error::Result,
    id::Digest,
    record::{Check, Judgement, TestCheck, Verdict},
    text::counted,
};

const CHECK: TestCheck = TestCheck::OriginalTests;

/// The changed tests, each with what became of it, and the run that showed that.
struct Changes {
    tests: BTreeMap<String, &'static str>,
    run: Results,
}

/// Adds its answer to the checks that `verdict` has so far.
pub(super) async fn add_to(
    verdict: &mut Verdict,
    comparison: &Comparison<'_>,
    losses: &Losses,
) -> Result<()> {
    let Changes { mut tests, run } = match find(verdict, comparison, losses).await? {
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
            headed(
                &accepted,
                &format!("{}, allowed by name", counted(accepted.len(), "changed test")),
            )
        };
        verdict.checks.push(Check::passed(CHECK, detail));
        return Ok(());
    }

    let lines: Vec<_> = tests.iter().map(|(name, fate)| format!("{name} {fate}")).collect();
    let mut detail = headed(&lines, &counted(lines.len(), "changed test"));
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

/// The changed tests, or else the check's answer if there is no looking for them.
async fn find(
    so_far: &Verdict,
    comparison: &Comparison<'_>,
    losses: &Losses,
) -> Result<Result<Changes, Check>> {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    let is_trusted = trusted_exit_code(after, settings).is_some();
    if !is_trusted && (!after.is_complete || after.ran_no_test()) {
        return Ok(Err(not_evaluated(CHECK, after)));
    }
    if so_far.checks.iter().any(|check| check.judgement == Judgement::Failed) {
        return Ok(Err(Check::passed(CHECK, "not needed, since the change has failed already")));
    }
    if !is_trusted && let Err(blind) = known_base(CHECK, comparison).await? {
        return Ok(Err(blind));
    }
    if comparison.test_files().await?.is_empty() && losses.removed.is_empty() {
        return Ok(Err(Check::passed(CHECK, "no test was changed")));
    }
    if is_trusted {
        return by_exit_code(comparison).await.map(Ok);
    }

    let originals = Originals::of(comparison, losses).await?;
    if !originals.flaky.is_empty() {
        let detail = headed(&originals.flaky, "the original failed once, and passed once");
        return Ok(Err(flaky(CHECK, originals.run.with_log(&detail))));
    }
    let mut tests = BTreeMap::new();
    for (names, fate) in [
        (&originals.unproven, "was changed, and its original cannot run on the new code"),
        (&originals.broken, "fails on the new code as the base has it"),
        (&losses.removed, "was removed"),
    ] {
        tests.extend(names.iter().map(|name| (name.clone(), fate)));
    }
    let broken: BTreeSet<_> = originals.broken.iter().collect();
    // A test whose subject is gone fails for want of it. One that fails otherwise has found something.
    let lost_its_subject = !broken.is_empty() && shows_absence(&originals.run.log, None);
    for name in losses.removed.iter().chain(&losses.skipped).chain(&losses.inverted) {
        if broken.contains(name) && !lost_its_subject {
            tests.insert(name.clone(), "no longer runs, and would fail on the new code");
        } else if settings.allow_removed_tests {
            tests.remove(name);
        }
    }
    Ok(Ok(Changes { tests, run: originals.run }))
}

/// With no names of tests, the changed files stand for them.
async fn by_exit_code(comparison: &Comparison<'_>) -> Result<Changes> {
    let run = Originals::run(comparison, "original").await?;
    let succeeded = |run: &Results| run.exit_code == Some(0) && run.tally.of(Status::Failed) == 0;
    let mut tests = BTreeMap::new();
    if !succeeded(&run) && succeeded(comparison.before_today().await?) {
        let fate = "was changed, and the command fails with the base's version";
        tests.extend(comparison.test_files().await?.iter().map(|file| (file.path.clone(), fate)));
    }
    Ok(Changes { tests, run })
}

/// A glob may match a test's whole name, its file, its function or its title.
fn matcher(globs: &[String]) -> impl Fn(&str) -> bool {
    let compiled: Vec<_> =
        globs.iter().flat_map(|glob| Glob::new(glob)).map(|it| it.compile_matcher()).collect();
    move |name| {
        let parts = [
            name,
            names::place(name),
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
