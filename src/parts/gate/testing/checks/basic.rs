//! `collect` and `tests`. An outcome goes on the check that it stopped at; a later one is not evaluated.

use super::{
    super::{
        evidence::Status,
        judge::Comparison,
        outcome::{Measured, Outcome},
        results::Results,
    },
    headed, list, not_evaluated,
};
use crate::{
    domain::{
        error::Result,
        record::{Check, TestCheck, TestSettings},
    },
    rules::view::counted,
};

pub(super) async fn collect(comparison: &Comparison<'_>) -> Result<Check> {
    let after = &comparison.after;
    if is_collected(after) {
        return Ok(Check::passed(
            TestCheck::Collect,
            format!("{} selected", counted(after.selected as usize, "test")),
        ));
    }
    by_outcome(TestCheck::Collect, comparison).await
}

pub(super) async fn tests(comparison: &Comparison<'_>) -> Result<Check> {
    let (after, settings) = (&comparison.after, comparison.judge.settings);
    if let Some(code) = trusted_exit_code(after, settings) {
        let detail =
            format!("the test command exited with code {code}; an exit code was the only evidence");
        return Ok(match code {
            0 => Check::passed(TestCheck::Tests, detail),
            _ => Check::failed(
                TestCheck::Tests,
                after.with_log(&detail),
                "fix what the command's output reports",
            ),
        });
    }
    let collect_has_the_cause =
        settings.checks.contains(&TestCheck::Collect) && !settings.trust_exit_code;
    if collect_has_the_cause && !is_collected(after) {
        return Ok(not_evaluated(TestCheck::Tests, after));
    }
    by_outcome(TestCheck::Tests, comparison).await
}

/// Whether a base's results could be compared with, so that work on it is not spent for nothing.
pub(in super::super) fn preflight(base: &Results, settings: &TestSettings) -> Check {
    let was_measured = matches!(base.row().measured, Measured::Pass | Measured::Failure);
    match trusted_exit_code(base, settings) {
        Some(code) => {
            Check::passed(TestCheck::Collect, format!("the test command exited with code {code}"))
        }
        None if was_measured => Check::passed(TestCheck::Collect, base.tally.to_string()),
        None => {
            Check::blind(TestCheck::Collect, base.with_log(&base.describe()), base.row().remedy)
        }
    }
}

fn is_collected(run: &Results) -> bool {
    run.selected > 0 && run.finding.outcome != Outcome::DoesNotBuild
}

/// Trust never overrules what a runner or the shell is known to have said.
fn trusted_exit_code(run: &Results, settings: &TestSettings) -> Option<i32> {
    run.exit_code
        .filter(|_| settings.trust_exit_code && run.finding.outcome == Outcome::NothingShown)
}

async fn by_outcome(check: TestCheck, comparison: &Comparison<'_>) -> Result<Check> {
    let after = &comparison.after;
    let row = after.row();
    Ok(match row.measured {
        Measured::Pass => Check::passed(check, &after.finding.proof),
        Measured::Failure => failures(check, comparison).await?,
        Measured::Nothing => Check::blind(check, after.with_log(&after.describe()), row.remedy),
        Measured::FailureIfNew => {
            let (before, cause) = (comparison.before().await?, after.describe());
            if before.finding.outcome.built() && before.finding.outcome != after.finding.outcome {
                let detail = format!(
                    "{cause}\nThe base is free of this. The change touches:{}",
                    list(&comparison.changed)
                );
                Check::failed(check, after.with_log(&detail), row.remedy)
            } else {
                let detail =
                    format!("{cause}; the base is no better\nAt the base, {}", before.describe());
                let remedy = "make the test command work in a fresh checkout of the base: it may need a dependency or an untracked file";
                Check::blind(check, after.with_log(&detail), remedy)
            }
        }
    })
}

async fn failures(check: TestCheck, comparison: &Comparison<'_>) -> Result<Check> {
    let (before, after) = (comparison.before().await?, &comparison.after);
    let (known, new): (Vec<_>, Vec<_>) =
        after.named(Status::Failed).partition(|name| before.status(name) == Some(Status::Failed));
    // A failure that has no name cannot be known.
    let all_known = new.is_empty() && known.len() as u64 >= after.tally.of(Status::Failed);
    let marked = known.iter().map(|name| format!("{name} [fails at the base too]"));
    let names: Vec<_> = new.into_iter().cloned().chain(marked).collect();
    let detail = after.with_log(&headed(&names, &after.tally.to_string()));
    let settings = comparison.judge.settings;
    Ok(match (all_known, settings.allow_known_failures) {
        (true, true) if settings.command.contains("&&") || after.tally.of(Status::Passed) == 0 => {
            Check::blind(
                check,
                format!(
                    "{}; each failure is known, but they may have kept other tests from running",
                    after.tally
                ),
                "use a command that goes on past a failure, with `;` in place of `&&`, and that runs a test which passes",
            )
        }
        (true, true) if after.is_complete => Check::passed(
            check,
            format!("{}; each failure is known and excused{}", after.tally, list(&names)),
        ),
        (true, true) => not_evaluated(check, after),
        (true, false) => Check::failed(
            check,
            detail,
            format!("{}, or excuse them with --allow-known-failures", after.row().remedy),
        ),
        (false, _) => Check::failed(check, detail, after.row().remedy),
    })
}
