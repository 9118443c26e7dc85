//! The verdict. Each check reads what a run's outcome means from the one table.

mod absence;
mod baseline;
mod basic;
mod coverage;
mod hollow;
mod original;
mod reliability;
mod wording;

pub(super) use self::basic::preflight;
use self::wording::not_evaluated;
use super::compare::{Comparison, Failures, LostTests};
use crate::plan::{
    error::Result,
    record::{TestCheck, Verdict},
};

pub(super) async fn verdict(comparison: &Comparison<'_>) -> Result<Verdict> {
    let after = &comparison.after;
    let asked = comparison.tester.settings.asked();
    let needs = |checks: &[TestCheck]| checks.iter().any(|check| asked.contains(check));
    let mut failures = Failures::default();
    if needs(&[TestCheck::Tests, TestCheck::Baseline, TestCheck::OriginalTests])
        && after.is_conclusive()
    {
        failures = Failures::of(comparison).await?;
    }
    let mut losses = LostTests::default();
    if needs(&[TestCheck::Baseline, TestCheck::OriginalTests, TestCheck::HollowTests])
        && after.is_complete
    {
        losses = LostTests::of(comparison).await?;
    }

    let mut verdict = Verdict::new([]);
    for check in asked {
        let answer = match check {
            TestCheck::Collect => basic::collect(comparison, &failures).await?,
            TestCheck::Tests => basic::tests(comparison, &failures).await?,
            TestCheck::Baseline => baseline::check(comparison, &failures, &losses).await?,
            TestCheck::OriginalTests => {
                original::add_to(&mut verdict, comparison, &losses).await?;
                continue;
            }
            _ if !after.is_complete || after.ran_no_test() => not_evaluated(check, after),
            TestCheck::Reliability => reliability::check(comparison).await?,
            TestCheck::CoverageDelta => coverage::check(comparison).await?,
            TestCheck::HollowTests => hollow::check(comparison, &losses).await?,
        };
        verdict.checks.push(answer);
    }
    verdict.touched_tests = touched(comparison).await?;
    if comparison.tester.settings.allow_known_failures {
        verdict.excused_failures = failures.known;
    }
    verdict.output.clone_from(&after.output);
    Ok(verdict)
}

/// The tests that the base has and the change alters, and the test settings that it alters or adds.
async fn touched(comparison: &Comparison<'_>) -> Result<Vec<String>> {
    const SETTINGS: &str = "planloom.toml";
    let files = comparison.test_files().await?.iter();
    let mut touched: Vec<_> =
        files.filter(|file| file.alters_existing_tests()).map(|file| file.path.clone()).collect();
    if comparison.change.paths.iter().any(|path| path == SETTINGS)
        && let [Some(_), _] = comparison.change.contents(SETTINGS).await?
    {
        touched.push(SETTINGS.to_owned());
    }
    Ok(touched)
}
