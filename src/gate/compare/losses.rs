//! The tests that passed at the base, and that neither pass nor fail with the change.

use std::collections::BTreeMap;

use super::{
    comparison::Comparison,
    successors::{TestTexts, successors},
};
use crate::{gate::run::Status, plan::error::Result};

#[derive(Debug, Default)]
pub(crate) struct LostTests {
    pub skipped: Vec<String>,
    /// They are now marked as expected to fail, so their passing means the opposite.
    pub inverted: Vec<String>,
    /// They were skipped in one run with the change, and passed in the other.
    pub flaky: Vec<String>,
    /// They were renamed or moved: the new name, by the old one.
    pub renamed: BTreeMap<String, String>,
    /// They are gone, and have no successor.
    pub removed: Vec<String>,
}

impl LostTests {
    pub(crate) async fn of(comparison: &Comparison<'_>) -> Result<Self> {
        let before = comparison.before().await?;
        let after = &comparison.after;
        let mut losses = Self::default();
        for name in before.named(Status::Passed) {
            match after.status(name) {
                None => losses.removed.push(name.clone()),
                Some(Status::Skipped) => losses.skipped.push(name.clone()),
                Some(Status::Passed)
                    if after.inverted.contains(name) && !before.inverted.contains(name) =>
                {
                    losses.inverted.push(name.clone());
                }
                Some(_) => {}
            }
        }
        if !losses.removed.is_empty() {
            let added = after.tests.iter().filter(|(name, status)| {
                **status != Status::Skipped && before.status(name).is_none()
            });
            let sources = TestTexts::of(comparison.test_files().await?);
            losses.renamed = successors(&losses.removed, added.map(|(name, _)| name), &sources);
            losses.removed.retain(|name| !losses.renamed.contains_key(name));
            for (old, new) in &losses.renamed {
                if after.inverted.contains(new) && !before.inverted.contains(old) {
                    losses.inverted.push(old.clone());
                }
            }
        }
        if !comparison.tester.settings.allow_removed_tests {
            losses.confirm_removed(comparison).await?;
            losses.confirm_skipped(comparison).await?;
        }
        Ok(losses)
    }

    /// Excuses a test whose name changes from run to run, as a second run of the base shows.
    async fn confirm_removed(&mut self, comparison: &Comparison<'_>) -> Result<()> {
        if self.removed.is_empty() {
            return Ok(());
        }
        let before = comparison.before().await?;
        let again = comparison.before_again().await?;
        if !again.is_complete {
            return Ok(());
        }
        let again_by_function = again.by_names_in(before);
        let after_by_function = comparison.after.by_names_in(before);
        self.removed.retain(|name| {
            let still_runs =
                matches!(after_by_function.status(name), Some(Status::Passed | Status::Failed));
            let has_stable_name = again.status(name).is_some();
            has_stable_name
                || (again_by_function.status(name) == Some(Status::Passed) && !still_runs)
        });
        Ok(())
    }

    /// A test may skip itself by chance, or for want of something that the machine has lost.
    async fn confirm_skipped(&mut self, comparison: &Comparison<'_>) -> Result<()> {
        if self.skipped.is_empty() {
            return Ok(());
        }
        let again = comparison.after_again().await?;
        let before = comparison.before_fresh().await?;
        let flipped = |name: &mut String| {
            again.status(name) == Some(Status::Passed)
                || before.status(name) == Some(Status::Skipped)
        };
        self.flaky = self.skipped.extract_if(.., flipped).collect();
        Ok(())
    }
}
