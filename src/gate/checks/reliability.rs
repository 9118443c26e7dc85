//! `reliability`: the new and changed tests pass every time.

use super::wording::{not_evaluated, summarize};
use crate::{
    gate::{
        compare::{Comparison, TestTexts},
        run::Status,
    },
    plan::{
        error::Result,
        record::{Check, TestCheck},
        text::counted,
    },
};

const CHECK: TestCheck = TestCheck::Reliability;

/// The whole command is repeated, which serves every runner and keeps each test among its neighbours.
pub(super) async fn check(comparison: &Comparison<'_>) -> Result<Check> {
    let tester = comparison.tester;
    let watched = watched(comparison).await?;
    if watched.is_empty() {
        return Ok(Check::passed(CHECK, "no test is new or changed"));
    }
    let repeat = tester.settings.repeat;
    let mut run = comparison.after.clone();
    for round in 1..=repeat {
        if round > 1 {
            run = tester.run(&tester.trees.output, &[], "repeat").await?;
        }
        let seen = run.by_names_in(&comparison.after);
        let unpassed = watched.iter().filter(|name| seen.status(name) != Some(Status::Passed));
        let (failed, absent): (Vec<_>, Vec<_>) =
            unpassed.cloned().partition(|name| seen.status(name) == Some(Status::Failed));
        if !failed.is_empty() {
            let detail = summarize(&failed, &format!("failed in run {round} of {repeat}"));
            let remedy = "make these tests pass every time: look for chance, timing, order or state left behind";
            return Ok(Check::failed(CHECK, run.with_log(&detail), remedy));
        }
        if !run.is_complete {
            return Ok(not_evaluated(CHECK, &run));
        }
        if !absent.is_empty() {
            let detail = summarize(&absent, &format!("did not run in run {round} of {repeat}"));
            return Ok(Check::blind(
                CHECK,
                detail,
                "give these tests the same names, and let them run, every time",
            ));
        }
    }
    Ok(Check::passed(
        CHECK,
        format!(
            "{} passed {}",
            counted(watched.len(), "new or changed test"),
            counted(repeat as usize, "time")
        ),
    ))
}

/// The tests that ran and that the base lacks, or that are written in a test file which has changed.
async fn watched(comparison: &Comparison<'_>) -> Result<Vec<String>> {
    let sources = TestTexts::of(comparison.test_files().await?);
    let before = comparison.before().await?;
    let is_watched = |name: &str| {
        matches!(before.status(name), None | Some(Status::Skipped)) || sources.contains_new(name)
    };
    let ran = comparison.after.tests.iter().filter(|(_, status)| **status != Status::Skipped);
    Ok(ran.map(|(name, _)| name).filter(|name| is_watched(name)).cloned().collect())
}
