//! Whose fault each failing test is.

use super::comparison::Comparison;
use crate::{
    gate::run::{Status, TestResults},
    plan::error::Result,
};

/// The tests that failed in the first run with the change.
#[derive(Debug, Default)]
pub(crate) struct Failures {
    /// They fail with the change, and not without it.
    pub new: Vec<String>,
    /// They fail at the base too.
    pub known: Vec<String>,
    /// The base has them, and they passed in one run of a tree and failed in another.
    pub flaky: Vec<String>,
}

impl Failures {
    pub(crate) async fn of(comparison: &Comparison<'_>) -> Result<Self> {
        let after = &comparison.after;
        let failed: Vec<_> = after.named(Status::Failed).cloned().collect();
        if failed.is_empty() {
            return Ok(Self::default());
        }
        // Failures that are excused need no second run.
        let fails_all =
            |run: &TestResults| failed.iter().all(|it| run.status(it) == Some(Status::Failed));
        let are_excused = comparison.tester.settings.allow_known_failures;
        let failed_before =
            are_excused && comparison.tester.cached_base().is_some_and(|it| fails_all(&it));
        if failed_before && fails_all(comparison.before_fresh().await?) {
            return Ok(Self { known: failed, ..Self::default() });
        }

        let again = comparison.after_again().await?.by_names_in(after);
        let before = comparison.before_fresh().await?;
        let has_other_name = |name: &String| before.status(name).is_none();
        let before_by_function = before.by_names_in(after);
        let may_vary = failed
            .iter()
            .any(|name| has_other_name(name) && before_by_function.status(name).is_some());
        // Only names that differ between two runs of the base are compared by their function.
        let other_base = match comparison.before().await? {
            cached if cached.is_cached => cached,
            _ if may_vary => comparison.before_again().await?,
            _ => before,
        };
        let before = before.by_names_in(other_base);

        let mut failures = Self::default();
        for name in failed {
            let flipped = again.status(&name) == Some(Status::Passed);
            match before.status(&name) {
                Some(Status::Failed) if are_excused || !flipped => failures.known.push(name),
                Some(_) if flipped || failed_before => failures.flaky.push(name),
                _ => failures.new.push(name),
            }
        }
        Ok(failures)
    }
}
