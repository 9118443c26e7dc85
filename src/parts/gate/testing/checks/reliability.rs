//! `reliability`: the new and changed tests pass every time.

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

const CHECK: TestCheck = TestCheck::Reliability;

/// The whole command is repeated, which serves every runner and keeps each test among its neighbours.
pub(super) async fn check(comparison: &Comparison<'_>) -> Result<Check> {
    let (judge, watched) = (comparison.judge, watched(comparison).await?);
    if watched.is_empty() {
        return Ok(Check::passed(CHECK, "no test is new or changed"));
    }
    let repeat = judge.settings.repeat;
    let mut run = comparison.after.clone();
    for round in 1..=repeat {
        if round > 1 {
            run = Results::of(&judge.run(&comparison.change.output, "repeat").await?);
        }
        let unpassed = watched.iter().filter(|name| run.status(name) != Some(Status::Passed));
        let (failed, absent): (Vec<_>, Vec<_>) =
            unpassed.cloned().partition(|name| run.status(name) == Some(Status::Failed));
        if !failed.is_empty() {
            let detail = headed(&failed, &format!("failed in run {round} of {repeat}"));
            let remedy = "make these tests pass every time: look for chance, timing, order or state left behind";
            return Ok(Check::failed(CHECK, run.with_log(&detail), remedy));
        }
        if !run.is_complete {
            return Ok(not_evaluated(CHECK, &run));
        }
        if !absent.is_empty() {
            let detail = headed(&absent, &format!("did not run in run {round} of {repeat}"));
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
    let (mut files, mut written) = (Vec::new(), String::new());
    for (path, kind) in comparison.changed.iter().map(|path| (path, Kind::of(path))) {
        if matches!(kind, Kind::Tests | Kind::Rust) {
            let [old, new] =
                comparison.sides(path).await?.map(|text| kind.test_part(&text.unwrap_or_default()));
            if old != new {
                files.push(format!("{path}::"));
                written += if path.ends_with(".rs") || path.ends_with(".go") { &new } else { "" };
            }
        }
    }
    // Rust and Go name a test by its package, not by its file, so there it is found by its function.
    let is_written = |name: &str| {
        let function =
            name.rsplit("::").next().and_then(|last| last.split('/').next()).unwrap_or(name);
        written.contains(&format!(" {function}("))
    };
    let before = comparison.before().await?;
    let is_watched = |name: &str| {
        matches!(before.status(name), None | Some(Status::Skipped))
            || files.iter().any(|file| name.contains(file))
            || is_written(name)
    };
    let ran = comparison.after.tests.iter().filter(|(_, status)| **status != Status::Skipped);
    Ok(ran.map(|(name, _)| name).filter(|name| is_watched(name)).cloned().collect())
}
