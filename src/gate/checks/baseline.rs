//! `baseline`: every test that passed at the base still runs and passes.

use super::{
    super::{
        change::Kind,
        compare::{Comparison, Failures, Losses},
        run::{Results, Status},
    },
    wording::{each, flaky, headed, not_evaluated},
};
use crate::plan::{
    error::Result,
    record::{Check, TestCheck},
    text::counted,
};

const CHECK: TestCheck = TestCheck::Baseline;

pub(super) async fn check(
    comparison: &Comparison<'_>,
    failures: &Failures,
    losses: &Losses,
) -> Result<Check> {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    if !after.is_complete {
        return Ok(not_evaluated(CHECK, after));
    }
    let before = match known_base(CHECK, comparison).await? {
        Ok(before) => before,
        Err(blind) => return Ok(blind),
    };
    let passed_before = |name: &&String| before.status(name) == Some(Status::Passed);
    let mut lost = each(failures.new.iter().filter(passed_before), "now fails");
    let mut dropped = each(&losses.skipped, "is now skipped");
    dropped.extend(each(&losses.inverted, "is now expected to fail"));
    let mut gone = losses.removed.len();
    // Only `original_tests` can tell whether a successor tests as much.
    if !settings.asked().contains(&TestCheck::OriginalTests) {
        dropped.extend(each(&losses.removed, "is gone"));
        gone = 0;
        if !comparison.test_files().await?.is_empty() {
            dropped.extend(each(losses.renamed.keys(), "is gone"));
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
            headed(&lost, &format!("{} of the {of_base}", lost.len())),
            remedy,
        ));
    }
    let unsteady: Vec<_> = failures.flaky.iter().chain(&losses.flaky).cloned().collect();
    if !unsteady.is_empty() {
        return Ok(flaky(CHECK, headed(&unsteady, "not the same in every run")));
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

/// The base's results if they list all its tests, or else `check`'s answer that they do not.
pub(super) async fn known_base<'a>(
    check: TestCheck,
    comparison: &'a Comparison<'_>,
) -> Result<Result<&'a Results, Check>> {
    let before = comparison.before().await?;
    if before.is_complete {
        return Ok(Ok(before));
    }
    // Before a project's first test is written, its test command may not even start.
    let files = comparison.tester.changesets.list(&comparison.change.trees.input).await?;
    if before.selected == 0
        && !files.iter().any(|path| matches!(Kind::of(path), Kind::Tests | Kind::Rust))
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
