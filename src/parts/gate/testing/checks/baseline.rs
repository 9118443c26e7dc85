//! `baseline`: every test that passed at the base still exists, runs and passes.

use super::{
    super::{evidence::Status, judge::Comparison, results::Results, touched::Kind},
    headed, not_evaluated,
};
use crate::{
    domain::{
        error::Result,
        record::{Check, TestCheck},
    },
    rules::view::counted,
};

const CHECK: TestCheck = TestCheck::Baseline;

pub(super) async fn check(comparison: &Comparison<'_>) -> Result<Check> {
    let (after, settings) = (&comparison.after, comparison.judge.settings);
    if !after.is_complete {
        return Ok(not_evaluated(CHECK, after));
    }
    let before = match known_base(CHECK, comparison).await? {
        Ok(before) => before,
        Err(blind) => return Ok(blind),
    };
    let (mut lost, mut excused) = (Vec::new(), 0);
    for name in before.named(Status::Passed) {
        match after.status(name) {
            Some(Status::Passed) => {}
            Some(Status::Failed) => lost.push(format!("{name} now fails")),
            _ if settings.allow_removed_tests => excused += 1,
            Some(Status::Skipped) => lost.push(format!("{name} is now skipped")),
            None => lost.push(format!("{name} is gone")),
        }
    }
    let passed = before.named(Status::Passed).count();
    let of_base = format!("{} that passed at the base", counted(passed, "test"));
    Ok(match (lost.len(), passed, excused) {
        (0, ..) if after.ran_no_test() => not_evaluated(CHECK, after),
        (0, 0, _) => Check::passed(CHECK, "the baseline is empty: no tests passed at the base"),
        (0, _, 0) => Check::passed(CHECK, format!("kept the {of_base}")),
        (0, ..) => Check::passed(
            CHECK,
            format!("{excused} of the {of_base} were removed or skipped, which is allowed"),
        ),
        (count, ..) => Check::failed(
            CHECK,
            headed(&lost, &format!("{count} of the {of_base}")),
            "make these tests run and pass again; if one was removed, renamed or skipped on purpose, a person can pass --allow-removed-tests",
        ),
    })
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
    let files = comparison.judge.changesets.list(&comparison.change.input).await?;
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
