//! The checks. Each reads what a run's outcome means from the one table.

mod baseline;
mod basic;
mod coverage;
mod hollow;
mod plugin;
mod reliability;
mod rust;

pub(super) use self::basic::preflight;
use super::{evidence::Status, judge::Comparison, results::Results};
use crate::domain::{
    error::Result,
    record::{Check, TestCheck},
};

/// How many names a check's detail lists.
const LISTED: usize = 20;

pub(super) async fn ask(check: TestCheck, comparison: &Comparison<'_>) -> Result<Check> {
    let after = &comparison.after;
    match check {
        TestCheck::Collect => basic::collect(comparison).await,
        TestCheck::Tests => basic::tests(comparison).await,
        TestCheck::Baseline => baseline::check(comparison).await,
        _ if !after.is_complete || after.ran_no_test() => Ok(not_evaluated(check, after)),
        TestCheck::Reliability => reliability::check(comparison).await,
        TestCheck::CoverageDelta => coverage::check(comparison).await,
        TestCheck::HollowTests => hollow::check(comparison).await,
    }
}

/// The answer of a check whose run did not complete. It gives the run's own cause, and no second one.
fn not_evaluated(check: TestCheck, run: &Results) -> Check {
    if run.tally.of(Status::Failed) > 0 {
        let why = "not evaluated, because the run stopped at a failure before every test had run";
        return Check::blind(check, why, "fix that failure, or let the command run on past it");
    }
    Check::blind(check, format!("not evaluated, because {}", run.row().meaning), run.row().remedy)
}

/// The first of `names` and a summary on one line, then the others.
fn headed(names: &[String], summary: &str) -> String {
    match names {
        [] => summary.to_owned(),
        [only] => format!("{only} ({summary})"),
        [first, rest @ ..] => format!("{first} and {} more ({summary}){}", rest.len(), list(rest)),
    }
}

fn list(names: &[String]) -> String {
    let mut text: String = names.iter().take(LISTED).map(|name| format!("\n  {name}")).collect();
    if names.len() > LISTED {
        text += &format!("\n  and {} more", names.len() - LISTED);
    }
    text
}
