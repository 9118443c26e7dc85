//! How the tests are run and judged.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use crate::plan::error::{Error, Result};

/// A question that the test gate can ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestCheck {
    /// The tests build or import, and at least one is selected.
    Collect,
    /// At least one ran, and none failed.
    Tests,
    /// Every test that passed at the base still runs and passes.
    Baseline,
    /// The base's versions of the tests pass on the new code. If not, a person decides.
    OriginalTests,
    /// The new and changed tests pass every time.
    Reliability,
    /// More lines are covered than at the base.
    CoverageDelta,
    /// Each new test fails when the code that it runs is broken.
    HollowTests,
}

impl TestCheck {
    /// Every check, in the order that they are asked.
    pub const ALL: &[Self] = &[
        Self::Collect,
        Self::Tests,
        Self::Baseline,
        Self::OriginalTests,
        Self::Reliability,
        Self::CoverageDelta,
        Self::HollowTests,
    ];

    /// Its name in a verdict.
    pub fn name(self) -> &'static str {
        match self {
            Self::Collect => "collect",
            Self::Tests => "tests",
            Self::Baseline => "baseline",
            Self::OriginalTests => "original_tests",
            Self::Reliability => "reliability",
            Self::CoverageDelta => "coverage_delta",
            Self::HollowTests => "hollow_tests",
        }
    }
}

impl fmt::Display for TestCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<TestCheck> for String {
    fn from(check: TestCheck) -> Self {
        check.name().to_owned()
    }
}

/// How the tests are run and judged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TestSettings {
    /// The test command, which runs with `sh -c`.
    pub command: String,
    /// How long one run of it may take.
    pub timeout: Duration,
    /// The checks to make. A plan's gate makes [`TestCheck::Tests`] as well.
    pub checks: Vec<TestCheck>,
    /// A glob, from the top of the tree, of the JUnit reports that the command writes.
    pub junit: Option<String>,
    /// Whether an exit code may stand for a command that shows no tests. Only `tests` and `original_tests` are then checked.
    pub trust_exit_code: bool,
    /// Whether a test may fail if it fails at the base too.
    pub allow_known_failures: bool,
    /// Whether a test that passed at the base may be deleted or skipped.
    pub allow_removed_tests: bool,
    /// Globs of the names of tests that may be changed with no approval.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_changed_tests: Vec<String>,
    /// How many times the new and changed tests must pass.
    pub repeat: u32,
    /// The files and folders, from the top of the tree, whose covered lines count.
    pub sources: Vec<String>,
    /// How many more lines must be covered than at the base.
    pub min_coverage_delta: i64,
    /// A glob, from the top of the tree, of the LCOV or Cobertura reports that the command writes.
    pub coverage_report: Option<String>,
}

impl Default for TestSettings {
    fn default() -> Self {
        Self {
            command: String::new(),
            timeout: Duration::from_secs(60 * 60),
            checks: vec![
                TestCheck::Collect,
                TestCheck::Tests,
                TestCheck::Baseline,
                TestCheck::OriginalTests,
            ],
            junit: None,
            trust_exit_code: false,
            allow_known_failures: false,
            allow_removed_tests: false,
            allow_changed_tests: Vec::new(),
            repeat: 5,
            sources: Vec::new(),
            min_coverage_delta: 1,
            coverage_report: None,
        }
    }
}

impl TestSettings {
    /// The default checks, on this command.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        Error::require_all([
            (!self.command.trim().is_empty(), "the test command is empty"),
            (!self.timeout.is_zero(), "the test timeout must be longer than zero"),
            (!self.checks.is_empty(), "at least one check must be chosen"),
            (self.repeat > 0, "repeat must be at least 1"),
        ])?;
        // An entry with `::` may be a test's exact name, which need not be a valid glob.
        let globs = self.allow_changed_tests.iter().filter(|glob| !glob.contains("::"));
        validate_globs("a test that may be changed", globs)
    }

    /// The checks to make, in order.
    #[cfg(feature = "git")]
    pub(crate) fn asked(&self) -> Vec<TestCheck> {
        let is_asked = |check: &TestCheck| match check {
            TestCheck::Tests if self.trust_exit_code => true,
            TestCheck::OriginalTests => self.checks.contains(check),
            _ => self.checks.contains(check) && !self.trust_exit_code,
        };
        TestCheck::ALL.iter().copied().filter(is_asked).collect()
    }
}

/// `what` says in an error what the globs stand for.
pub(super) fn validate_globs<'a>(
    what: &str,
    globs: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    for glob in globs {
        if let Err(cause) = globset::Glob::new(glob) {
            return Err(Error::validation(format!("{what} is not a glob: {cause}")));
        }
    }
    Ok(())
}
