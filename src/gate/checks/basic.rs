//! The `collect` and `tests` checks. If no test was collected, `collect` says why, and `tests` is not evaluated.

use super::wording::{flaky, list, not_evaluated, summarize, with_suffix};
use crate::{
    gate::{
        compare::{Comparison, Failures},
        run::{Measured, RunOutcome, Status, TestResults},
    },
    plan::{
        error::Result,
        record::{Advice, Check, TestCheck, TestSettings},
        text::{counted, listed},
    },
};

const KNOWN_FAILURES_REMEDY: &str = "fix these tests, or excuse them with --allow-known-failures";

pub(super) async fn collect(comparison: &Comparison<'_>, failures: &Failures) -> Result<Check> {
    let after = &comparison.after;
    if is_collected(after) {
        let detail = format!("{} selected", counted(after.selected as usize, "test"));
        return Ok(Check::passed(TestCheck::Collect, detail));
    }
    by_outcome(TestCheck::Collect, comparison, failures).await
}

pub(super) async fn tests(comparison: &Comparison<'_>, failures: &Failures) -> Result<Check> {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    if let Some(code) = trusted_exit_code(after, settings) {
        return by_exit_code(comparison, code).await;
    }
    if settings.asked().contains(&TestCheck::Collect) && !is_collected(after) {
        return Ok(not_evaluated(TestCheck::Tests, after));
    }
    by_outcome(TestCheck::Tests, comparison, failures).await
}

/// Checks, before any step runs, that the base's results can serve as a baseline.
///
/// A base that fails is no reason to stop, since mending it may be the plan's very job.
pub(crate) fn preflight(base: &TestResults, settings: &TestSettings) -> Check {
    let passed = |detail: String| Check::passed(TestCheck::Collect, detail);
    match (trusted_exit_code(base, settings), base.row().measured) {
        (Some(0), _) => passed("the test command exited with code 0".to_owned()),
        (Some(code), _) => passed(format!(
            "the test command exited with code {code}; warning: the plan cannot pass unless it \
            makes that command succeed, so have it do that, or give it another with --test"
        )),
        (None, Measured::Failure) if !settings.allow_known_failures => passed(format!(
            "{}; warning: the plan cannot pass while these fail: {}; {KNOWN_FAILURES_REMEDY}",
            base.tally,
            listed(&Vec::from_iter(base.named(Status::Failed)))
        )),
        (None, Measured::Pass | Measured::Failure) => passed(base.tally.to_string()),
        (None, _) => {
            Check::blind(TestCheck::Collect, base.with_log(&base.describe()), base.row().remedy)
        }
    }
}

fn is_collected(run: &TestResults) -> bool {
    run.selected > 0 && run.finding.outcome != RunOutcome::DoesNotBuild
}

/// The exit code, if `trust_exit_code` is set and the run gave no better evidence.
pub(super) fn trusted_exit_code(run: &TestResults, settings: &TestSettings) -> Option<i32> {
    let shows_nothing =
        matches!(run.finding.outcome, RunOutcome::NothingShown | RunOutcome::FailedUnseen);
    if settings.trust_exit_code && shows_nothing { run.exit_code } else { None }
}

async fn by_exit_code(comparison: &Comparison<'_>, code: i32) -> Result<Check> {
    const CHECK: TestCheck = TestCheck::Tests;
    let after = &comparison.after;
    let detail =
        format!("the test command exited with code {code}; an exit code was the only evidence");
    if code == 0 {
        return Ok(Check::passed(CHECK, detail));
    }
    if comparison.after_again().await?.exit_code == Some(0) {
        return Ok(flaky(CHECK, after.with_log(&format!("{detail}, and a second run succeeded"))));
    }
    let before = comparison.before_fresh().await?;
    if before.exit_code != Some(0) {
        let detail = format!("{detail}, and it fails at the base too ({})", before.finding.proof);
        let remedy = "make the test command succeed at the base";
        let blind = Check::blind(CHECK, after.with_log(&detail), remedy);
        return Ok(blind.advising(Advice::RunAgain));
    }
    Ok(Check::failed(CHECK, after.with_log(&detail), "fix what the command's output reports"))
}

async fn by_outcome(
    check: TestCheck,
    comparison: &Comparison<'_>,
    failures: &Failures,
) -> Result<Check> {
    let after = &comparison.after;
    let row = after.row();
    Ok(match row.measured {
        Measured::Pass => Check::passed(check, &after.finding.proof),
        Measured::Failure => by_failures(check, comparison, failures),
        Measured::FailureIfNew => failed_if_new(check, comparison).await?,
        Measured::Nothing => {
            let blind = Check::blind(check, after.with_log(&after.describe()), row.remedy);
            match after.finding.outcome {
                RunOutcome::MissingPackage | RunOutcome::StaleCopy => blind.advising(Advice::SetUp),
                RunOutcome::NothingShown => blind.advising(Advice::NameReports),
                _ => blind,
            }
        }
    })
}

async fn failed_if_new(check: TestCheck, comparison: &Comparison<'_>) -> Result<Check> {
    let after = &comparison.after;
    let cause = after.describe();
    if comparison.after_again().await?.finding.outcome == RunOutcome::Passed {
        return Ok(flaky(check, after.with_log(&format!("{cause}, but a second run passed"))));
    }
    let before = comparison.before_fresh().await?;
    if before.finding.outcome.built() && before.finding.outcome != after.finding.outcome {
        let touched = list(&comparison.change.paths);
        let detail = format!("{cause}\nThe base is free of this. The change touches:{touched}");
        return Ok(Check::failed(check, after.with_log(&detail), after.row().remedy));
    }
    let detail = format!("{cause}; the base is no better\nAt the base, {}", before.describe());
    let remedy = "make the test command work in a fresh clone: install what it needs or add it to \
        --setup, and list in .worktreeinclude any ignored file that it reads";
    Ok(Check::blind(check, after.with_log(&detail), remedy))
}

fn by_failures(check: TestCheck, comparison: &Comparison<'_>, failures: &Failures) -> Check {
    let after = &comparison.after;
    let settings = comparison.tester.settings;
    let names = [
        failures.new.clone(),
        with_suffix(&failures.flaky, "[passes in some runs]"),
        with_suffix(&failures.known, "[fails at the base too]"),
    ]
    .concat();
    let detail = after.with_log(&summarize(&names, &after.tally.to_string()));
    if !failures.new.is_empty() || after.has_unnamed_failures() {
        return Check::failed(check, detail, after.row().remedy);
    }
    if !failures.flaky.is_empty() {
        return flaky(check, detail);
    }
    if !settings.allow_known_failures {
        // With no change, the question is whether this very tree is good.
        let answer = if comparison.change.is_empty() { Check::failed } else { Check::blind };
        return answer(check, detail, KNOWN_FAILURES_REMEDY).advising(Advice::AllowKnownFailures);
    }
    if settings.command.contains("&&") || after.tally.of(Status::Passed) == 0 {
        return Check::blind(
            check,
            format!(
                "{}; each failure is known, but they may have kept other tests from running",
                after.tally
            ),
            "use a command that goes on past a failure, with `;` in place of `&&`, and that runs a test which passes",
        );
    }
    if !after.is_complete {
        return not_evaluated(check, after);
    }
    Check::passed(
        check,
        format!("{}; each failure is known and excused{}", after.tally, list(&names)),
    )
}
