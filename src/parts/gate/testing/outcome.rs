//! What a run of the tests can come to, and the one table of what each outcome means.

use serde::{Deserialize, Serialize};

/// A test runner that the gate can read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Runner {
    Pytest,
    Cargo,
}

/// What a run came to. Where it shows several of these, the earliest is the cause of the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Outcome {
    TimedOut,
    Killed,
    TestsFailed,
    Offline,
    Usage,
    HarnessFailed,
    DoesNotBuild,
    RunnerBroke,
    Unfinished,
    BadSyntax,
    MissingProgram,
    AllSkipped,
    NoneSelected,
    CommandFailed,
    NothingShown,
    Passed,
}

/// What an outcome says of the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Measured {
    Pass,
    Failure,
    /// A failure if the base is free of it. Otherwise the fault may be the machine's.
    FailureIfNew,
    Nothing,
}

/// One row of the table.
pub(super) struct Row {
    pub measured: Measured,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

impl Outcome {
    /// Whether a run that came to this is known to have built its tests.
    pub(super) fn built(self) -> bool {
        use Outcome::*;
        let ran = matches!(self, Passed | TestsFailed | HarnessFailed | Unfinished | CommandFailed);
        ran || matches!(self, AllSkipped | NoneSelected)
    }

    /// The table.
    #[rustfmt::skip]
    pub(super) fn row(self, runner: Option<Runner>) -> Row {
        use {Measured::*, Outcome::*, Runner::*};
        let (measured, meaning, remedy) = match (self, runner) {
            (Passed, _) => (Pass,
                "no test failed",
                ""),
            (TestsFailed, _) => (Failure,
                "tests failed",
                "fix the code so that these tests pass"),
            (HarnessFailed, _) => (FailureIfNew,
                "a test program failed without naming a test",
                "fix the error in that program's output"),
            (DoesNotBuild, Some(Pytest)) => (FailureIfNew,
                "the tests cannot be imported",
                "fix the import or syntax error in the output"),
            (DoesNotBuild, _) => (FailureIfNew,
                "the tests do not build",
                "fix the build error in the output"),
            (TimedOut, _) => (Nothing,
                "the test command timed out",
                "raise --test-timeout, or look in the log for the test that hangs"),
            (Killed, _) => (Nothing,
                "the run was killed by a signal",
                "look in the log for a crash, check that there is enough memory, and run it again"),
            (Offline, _) => (Nothing,
                "the dependencies could not be downloaded",
                "restore the network, or fetch the dependencies first"),
            (Usage, Some(Pytest)) => (Nothing,
                "pytest refused its arguments or settings",
                "correct the test command: check its paths and options, and quote a -k expression"),
            (Usage, _) => (Nothing,
                "the test runner refused its arguments",
                "correct the test command: check its folder, package, target and options"),
            (RunnerBroke, _) => (Nothing,
                "the test runner itself broke",
                "look in the log for the plugin, hook or report that is at fault"),
            (Unfinished, Some(Pytest)) => (Nothing,
                "pytest ended before its tests had all run",
                "look for a call of os._exit or pytest.exit, or a crash, in the last test that started"),
            (Unfinished, _) => (Nothing,
                "a test program ended before its tests had all run",
                "look for a call of std::process::exit in its tests"),
            (BadSyntax, _) => (Nothing,
                "the shell cannot parse the test command",
                "quote its arguments, as in -k 'not (a or b)'"),
            (MissingProgram, Some(Pytest)) => (Nothing,
                "pytest is not installed",
                "install pytest for the Python that the test command runs"),
            (MissingProgram, _) => (Nothing,
                "a program in the test command is missing or cannot be run",
                "install it, or correct its name or permissions; untracked files are not in the tree under test"),
            (AllSkipped, _) => (Nothing,
                "every selected test was skipped",
                "provide what the tests need in order to run, or select others"),
            (NoneSelected, _) => (Nothing,
                "no tests were selected to run",
                "check the test command's paths and filters, or add a test"),
            (CommandFailed, _) => (Nothing,
                "the test command failed, but no test did",
                "look in the log for what else failed, such as a coverage threshold or a linter"),
            (NothingShown, _) => (Nothing,
                "the test command showed no tests",
                "use a command that runs pytest or cargo test, and that keeps its environment and its output"),
        };
        Row { measured, meaning, remedy }
    }
}
