//! The base's versions of the tests, run on the change's code.

use std::collections::BTreeSet;

use super::{comparison::Comparison, losses::LostTests, successors::TestTexts};
use crate::{
    gate::{
        change::TestFile,
        run::{Status, TestResults},
    },
    plan::error::Result,
};

/// What became of the tests that passed at the base.
pub(crate) struct OriginalResults {
    pub run: TestResults,
    /// They fail on the new code.
    pub broken: Vec<String>,
    /// They failed on the new code once, and passed once.
    pub flaky: Vec<String>,
    /// They could not run on the new code, and have been rewritten or removed.
    ///
    /// If no test can be told from the others, these are the paths of the changed test files.
    pub unproven: Vec<String>,
}

impl OriginalResults {
    pub(crate) async fn of(comparison: &Comparison<'_>, losses: &LostTests) -> Result<Self> {
        let before = comparison.before().await?;
        let files = comparison.test_files().await?;
        let run = Self::run(comparison, "original").await?;
        let mut broken = Vec::new();
        let mut unrun = Vec::new();
        let by_function = run.by_names_in(before);
        for name in before.named(Status::Passed) {
            match by_function.status(name) {
                Some(Status::Passed) => {}
                Some(Status::Failed) => broken.push(name.clone()),
                Some(Status::Skipped) | None => unrun.push(name),
            }
        }

        let mut flaky = Vec::new();
        if !broken.is_empty() {
            let again = Self::run(comparison, "original-again").await?;
            let again = again.by_names_in(before);
            flaky.extend(broken.extract_if(.., |name| again.status(name) == Some(Status::Passed)));
        }

        let sources = TestTexts::of(files);
        let removed: BTreeSet<_> = losses.removed.iter().collect();
        let mut unproven = Vec::new();
        for &name in &unrun {
            let new_name = losses.renamed.get(name).unwrap_or(name);
            if removed.contains(name) || sources.differ(name, new_name) {
                unproven.push(name.clone());
            }
        }
        if !run.is_complete && !unrun.is_empty() && unproven.is_empty() && broken.is_empty() {
            unproven.extend(files.iter().map(|file| file.path.clone()));
        }
        Ok(Self { run, broken, flaky, unproven })
    }

    /// The change's code with the base's tests.
    ///
    /// Putting back a file that was wrongly taken for a helper could undo a bug. So the tests must
    /// pass both with such files put back, and with them as the change has them.
    pub(crate) async fn run(comparison: &Comparison<'_>, name: &str) -> Result<TestResults> {
        let all = Vec::from_iter(comparison.test_files().await?);
        let certain: Vec<_> = all.iter().copied().filter(|file| !file.is_guessed).collect();
        let run = Self::run_with(comparison, &certain, name).await?;
        if certain.len() == all.len() {
            return Ok(run);
        }
        let before = comparison.before().await?;
        let now = run.by_names_in(before);
        let has_lost_a_test =
            before.named(Status::Passed).any(|test| now.status(test) != Some(Status::Passed));
        if has_lost_a_test || run.exit_code != before.exit_code {
            return Ok(run);
        }
        Self::run_with(comparison, &all, name).await
    }

    /// Puts the base's tests back in `files`. That tree may be one that has been measured already.
    async fn run_with(
        comparison: &Comparison<'_>,
        files: &[&TestFile],
        name: &str,
    ) -> Result<TestResults> {
        if files.is_empty() {
            return Ok(comparison.after.clone());
        }
        let is_only_tests = files.iter().all(|file| file.is_only_tests());
        if is_only_tests && files.len() == comparison.change.project_paths().count() {
            return comparison.before().await.cloned();
        }
        let edits: Vec<_> =
            files.iter().map(|file| (file.path.as_str(), file.with_old_tests())).collect();
        comparison.tester.run(&comparison.change.trees.output, &edits, name).await
    }
}
