//! `baseline`: every test that passed at the base still runs and passes.

use super::wording::{flaky, not_evaluated, summarize, with_suffix};
use crate::{
    gate::{
        change::FileKind,
        compare::{Comparison, Failures, LostTests},
        run::{Status, TestResults},
    },
    plan::{
        error::Result,
        record::{Check, TestCheck},
        text::counted,
    },
};

const CHECK: TestCheck = TestCheck::Baseline;

pub(super) async fn check(
    comparison: &Comparison<'_>,
    failures: &Failures,
    losses: &LostTests,
) -> Result<Check> {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    if !after.is_complete {
        return Ok(not_evaluated(CHECK, after));
    }
    let before = match complete_base(CHECK, comparison).await? {
        Ok(before) => before,
        Err(blind) => return Ok(blind),
    };
    let passed_before = |name: &&String| before.status(name) == Some(Status::Passed);
    let mut lost = with_suffix(failures.new.iter().filter(passed_before), "now fails");
    let mut dropped = with_suffix(&losses.skipped, "is now skipped");
    dropped.extend(with_suffix(&losses.inverted, "is now expected to fail"));
    let mut gone = losses.removed.len();
    // Only `original_tests` can tell whether a renamed test still checks as much.
    if !settings.asked().contains(&TestCheck::OriginalTests) {
        dropped.extend(with_suffix(&losses.removed, "is gone"));
        gone = 0;
        if !comparison.test_files().await?.is_empty() {
            dropped.extend(with_suffix(losses.renamed.keys(), "is gone"));
        }
    }
    if !settings.allow_removed_tests {
        lost.append(&mut dropped);
    }

    let passed = before.named(Status::Passed).count();
    let of_base = format!("{} that passed at the base", counted(passed, "test"));
    if !lost.is_empty() {
        let remedy = "make these tests run and pass again; if one was removed or skipped on purpose, a person can pass --allow-removed-tests";
        return Ok(Check::failed(
            CHECK,
            summarize(&lost, &format!("{} of the {of_base}", lost.len())),
            remedy,
        ));
    }
    let flaky_tests: Vec<_> = failures.flaky.iter().chain(&losses.flaky).cloned().collect();
    if !flaky_tests.is_empty() {
        return Ok(flaky(CHECK, summarize(&flaky_tests, "not the same in every run")));
    }
    if after.ran_no_test() {
        return Ok(not_evaluated(CHECK, after));
    }
    Ok(Check::passed(
        CHECK,
        match (passed, dropped.len() + gone) {
            (0, _) => "the baseline is empty: no tests passed at the base".to_owned(),
            (_, 0) => format!("kept the {of_base}"),
            (_, count) if settings.allow_removed_tests => {
                format!("{count} of the {of_base} were removed or skipped, which is allowed")
            }
            (_, count) => format!("{count} of the {of_base} are gone, and the rest pass"),
        },
    ))
}

/// The base's results. If its run did not complete, the `could_not_measure` answer for `check` instead.
pub(super) async fn complete_base<'a>(
    check: TestCheck,
    comparison: &'a Comparison<'_>,
) -> Result<Result<&'a TestResults, Check>> {
    let before = comparison.before().await?;
    if before.is_complete {
        return Ok(Ok(before));
    }
    // Before a project's first test is written, its test command may not even start.
    let files = comparison.tester.changesets.list(&comparison.change.trees.input).await?;
    if before.selected == 0
        && !files.iter().any(|path| matches!(FileKind::of(path), FileKind::Tests | FileKind::Rust))
    {
        return Ok(Ok(before));
    }
    let why =
        format!("not evaluated, because the base's run did not complete: {}", before.describe());
    let remedy =
        format!("make the test command work at the base, or leave {check} out of --checks");
    Ok(Err(Check::blind(
        check,
        format!("{why}\nIts output is in {}", before.log.display()),
        remedy,
    )))
}
