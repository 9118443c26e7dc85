//! The table of what keeps coverage from being measured.

use crate::plan::record::{Check, TestCheck};

#[derive(Debug, Clone, Copy)]
pub(super) enum Unmeasurable {
    BadGlob,
    NoCoveragePy,
    RunDiffers,
    NoReport,
    Unreadable,
    OtherTree,
    NothingRan,
    UnknownSource,
}

impl Unmeasurable {
    /// The check's answer, with what pointed to this cause.
    #[rustfmt::skip]
    pub(super) fn because(self, proof: impl std::fmt::Display) -> Check {
        let (meaning, remedy) = match self {
            Self::BadGlob => (
                "--coverage-report is not a glob",
                "give a path or a glob from the top of the tree"),
            Self::NoCoveragePy => (
                "coverage.py is not installed",
                "install coverage for the Python that the test command runs"),
            Self::RunDiffers => (
                "the tests did not run the same way when coverage was measured",
                "look in the log for a timeout, or for a test that depends on chance, speed or tracing"),
            Self::NoReport => (
                "the test command wrote no coverage report",
                "make it write LCOV or Cobertura, and name the file with --coverage-report; for cargo, install cargo-llvm-cov; for vitest, install @vitest/coverage-v8"),
            Self::Unreadable => (
                "a coverage report cannot be read",
                "look in the log for why it was not written whole, or name another with --coverage-report"),
            Self::OtherTree => (
                "the coverage report is of no file in the tree under test",
                "make the project's coverage settings measure the folder that the tests run in, by relative paths"),
            Self::NothingRan => (
                "no line of the project's code was seen to run",
                "measure the code that the tests run; if they run it in another process, have that write a report, and name it with --coverage-report"),
            Self::UnknownSource => (
                "--source matches no measured file",
                "give a file or folder of code, from the top of the tree; test files do not count"),
        };
        Check::blind(TestCheck::CoverageDelta, format!("{meaning} ({proof})"), remedy)
    }
}
