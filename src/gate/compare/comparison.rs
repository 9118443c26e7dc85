//! The runs of one change and of its base. Each is made when it is first needed, and only once.

use tokio::sync::OnceCell;

use super::obstacles;
use crate::{
    gate::{
        change::{Change, TestFile},
        run::{TestResults, Tester, names},
    },
    plan::error::Result,
};

pub(crate) struct Comparison<'a> {
    pub tester: &'a Tester<'a>,
    pub change: Change<'a>,
    /// The first run with the change.
    pub after: TestResults,
    after_again: OnceCell<TestResults>,
    before: OnceCell<TestResults>,
    before_again: OnceCell<TestResults>,
    test_files: OnceCell<Vec<TestFile>>,
}

impl<'a> Comparison<'a> {
    /// Runs the tests with the change, and sees whether that run judged the right code.
    pub(crate) async fn start(tester: &'a Tester<'a>) -> Result<Self> {
        let (change, after) = tokio::join!(
            Change::new(tester.changesets, tester.trees.clone(), tester.folder),
            tester.run(&tester.trees.output, &[], "tests"),
        );
        let mut comparison = Self {
            tester,
            change: change?,
            after: after?,
            after_again: OnceCell::new(),
            before: OnceCell::new(),
            before_again: OnceCell::new(),
            test_files: OnceCell::new(),
        };
        let Self { change, after, .. } = &comparison;
        let mut obstacle = obstacles::missing_package(tester, change, after).await?;
        if obstacle.is_none() {
            obstacle = obstacles::stale_copy(change, after);
        }
        if obstacle.is_none() && obstacles::rewritten(after).next().is_some() {
            obstacle =
                obstacles::newly_rewritten(tester, comparison.before().await?, after).await?;
        }
        if let Some(obstacle) = obstacle {
            comparison.after.overrule(obstacle);
        }
        // Once this tree has landed, it is the next change's base.
        tester.cache_results(&tester.trees.output, &comparison.after);
        Ok(comparison)
    }

    /// A second run with the change.
    pub(crate) async fn after_again(&self) -> Result<&TestResults> {
        let run = || self.tester.run(&self.tester.trees.output, &[], "tests-again");
        self.after_again.get_or_try_init(run).await
    }

    /// The base's results, which may be cached.
    pub(crate) async fn before(&self) -> Result<&TestResults> {
        if self.change.is_empty() {
            return Ok(&self.after);
        }
        self.before.get_or_try_init(|| self.tester.base()).await
    }

    /// A second run of the base.
    pub(crate) async fn before_again(&self) -> Result<&TestResults> {
        if self.change.is_empty() {
            return self.after_again().await;
        }
        self.before_again.get_or_try_init(|| self.tester.run_base("base-again")).await
    }

    /// The base's results from a run made now. A cached run cannot blame or excuse the change,
    /// since the machine may have changed.
    pub(crate) async fn before_fresh(&self) -> Result<&TestResults> {
        let before = self.before().await?;
        if before.is_cached { self.before_again().await } else { Ok(before) }
    }

    /// The files whose tests or test settings differ from the base's.
    pub(crate) async fn test_files(&self) -> Result<&[TestFile]> {
        let find = async || {
            let runs = [Some(&self.after), self.before.get()];
            let tests = runs.into_iter().flatten().flat_map(|run| run.tests.keys());
            let holders = tests.map(|name| names::file_or_package(name)).collect();
            self.change.test_files(&self.tester.settings.command, &holders).await
        };
        Ok(self.test_files.get_or_try_init(find).await?)
    }
}
