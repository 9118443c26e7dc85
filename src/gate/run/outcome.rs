//! What a run of the tests can come to, and the one table of what each outcome means.

use serde::{Deserialize, Serialize};

/// A test runner that the gate can read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Runner {
    Pytest,
    /// Python's unittest, and Django's runner on top of it.
    Unittest,
    /// `cargo test` and `cargo nextest`.
    Cargo,
    Go,
    /// jest, vitest, mocha and node's own runner.
    JavaScript,
}

/// How a run ended. If it shows several of these, the first in this list is taken for the cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum RunOutcome {
    LoadedCheckout,
    StaleCopy,
    Rewrote,
    MissingPackage,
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
    BadReport,
    NoReport,
    AllSkipped,
    NoneSelected,
    CommandFailed,
    FailedUnseen,
    NothingShown,
    Passed,
}

/// What an outcome says of the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measured {
    Pass,
    Failure,
    /// A failure if the base is free of it. Otherwise the fault may be the machine's.
    FailureIfNew,
    Nothing,
}

/// One row of the table.
pub(crate) struct OutcomeRow {
    pub measured: Measured,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

impl RunOutcome {
    /// Whether a run that came to this is known to have built its tests.
    pub(crate) fn built(self) -> bool {
        use RunOutcome::*;
        let ran = matches!(self, Passed | TestsFailed | HarnessFailed | Unfinished | CommandFailed);
        ran || matches!(self, AllSkipped | NoneSelected)
    }

    /// The table.
    #[rustfmt::skip]
    pub(crate) fn row(self, runner: Option<Runner>) -> OutcomeRow {
        use {Measured::*, RunOutcome::*, Runner::*};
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
            (DoesNotBuild, Some(Pytest | Unittest)) => (FailureIfNew,
                "the tests cannot be imported",
                "fix the import or syntax error in the output"),
            (DoesNotBuild, Some(JavaScript)) => (FailureIfNew,
                "a test file cannot be loaded",
                "fix the import or syntax error in the output"),
            (DoesNotBuild, _) => (FailureIfNew,
                "the tests do not build",
                "fix the build error in the output"),
            (FailedUnseen, _) => (FailureIfNew,
                "the test command failed and showed no tests",
                "fix the error in the output"),
            (LoadedCheckout, _) => (Nothing,
                "the tests loaded code from your checkout, not from the tree under test",
                "remove what leads there: an absolute path or link in the project, the setup or a variable"),
            (StaleCopy, _) => (Nothing,
                "the tests loaded build output that was copied from your checkout",
                "take it out of .worktreeinclude, and build it with --setup"),
            (Rewrote, _) => (Nothing,
                "the test command rewrote tracked files, so it judged another tree than the one that would land",
                "make the rewritten files part of the change, or use a command that leaves them alone"),
            (MissingPackage, _) => (Nothing,
                "the tests need a package that is not installed",
                "install the change's dependencies with --setup, as in --setup 'npm install'"),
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
            (Usage, Some(JavaScript)) => (Nothing,
                "the test runner refused its arguments or settings",
                "correct the test command, or the configuration that the output names"),
            (Usage, _) => (Nothing,
                "the test runner refused its arguments",
                "correct the test command: check its folder, package, target and options"),
            (RunnerBroke, _) => (Nothing,
                "the test runner itself broke",
                "look in the log for the plugin, hook or report that is at fault"),
            (Unfinished, Some(Pytest)) => (Nothing,
                "pytest ended before its tests had all run",
                "look for a call of os._exit or pytest.exit, or a crash, in the last test that started"),
            (Unfinished, Some(Unittest)) => (Nothing,
                "unittest ended before its tests had all run",
                "look for a call of os._exit, or a crash, in the last test that started"),
            (Unfinished, Some(Go)) => (Nothing,
                "a test program ended before its tests had all run",
                "look for a call of os.Exit or syscall.Exit in its tests or its TestMain"),
            (Unfinished, Some(JavaScript)) => (Nothing,
                "a test file ended before its tests had all run",
                "look for a call of process.exit, or a crash, in its tests"),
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
                "install it, or correct its name or permissions; if git ignores it, list it in .worktreeinclude or make it with --setup"),
            (BadReport, _) => (Nothing,
                "a JUnit report cannot be read",
                "make --junit match only whole JUnit XML reports"),
            (NoReport, _) => (Nothing,
                "this run did not write the JUnit report",
                "make the test command write every file that --junit matches, and delete older reports first"),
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
                "name its JUnit reports with --junit, or accept its exit code alone with --trust-exit-code"),
        };
        OutcomeRow { measured, meaning, remedy }
    }
}

#[cfg(test)]
mod tests {
    use std::{fmt::Write, fs};

    use super::{Measured, RunOutcome::*, Runner::*};

    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/runners.md");
    const HEAD: &str = "| Outcome | Runner | Verdict | Remedy |\n|---|---|---|---|\n";

    fn table() -> String {
        #[rustfmt::skip]
        let outcomes = [
            LoadedCheckout, StaleCopy, Rewrote, MissingPackage,
            TimedOut, Killed, TestsFailed, Offline, Usage, HarnessFailed, DoesNotBuild, RunnerBroke,
            Unfinished, BadSyntax, MissingProgram, BadReport, NoReport, AllSkipped, NoneSelected,
            CommandFailed, FailedUnseen, NothingShown, Passed,
        ];
        assert!(outcomes.iter().map(|outcome| *outcome as usize).eq(0..=Passed as usize));
        let runners = [
            (Pytest, "pytest"),
            (Unittest, "unittest"),
            (Cargo, "cargo"),
            (Go, "go"),
            (JavaScript, "JavaScript"),
        ];
        let mut table = String::new();
        for outcome in outcomes {
            let general = outcome.row(None);
            let own = runners.map(|(runner, name)| (outcome.row(Some(runner)), name));
            let own = own
                .into_iter()
                .filter(|(row, _)| (row.meaning, row.remedy) != (general.meaning, general.remedy));
            for (row, runner) in own.chain([(outcome.row(None), "any")]) {
                let verdict = match row.measured {
                    Measured::Pass => "passed",
                    Measured::Failure => "failed",
                    Measured::FailureIfNew => "failed, if new",
                    Measured::Nothing => "could not measure",
                };
                writeln!(table, "| {} | {runner} | {verdict} | {} |", row.meaning, row.remedy)
                    .unwrap();
            }
        }
        table
    }

    #[test]
    fn the_documented_table_is_true() {
        let page = fs::read_to_string(PAGE).unwrap();
        let (above, written) = page.split_once(HEAD).unwrap();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return fs::write(PAGE, format!("{above}{HEAD}{}", table())).unwrap();
        }
        assert_eq!(written, table(), "rewrite it with `UPDATE_DOCS=1 cargo test --lib outcome`");
    }

    #[test]
    fn only_a_run_that_reached_its_tests_is_known_to_have_built_them() {
        for outcome in [Passed, TestsFailed, HarnessFailed, Unfinished, AllSkipped, NoneSelected] {
            assert!(outcome.built(), "{outcome:?}");
        }
        for outcome in [DoesNotBuild, TimedOut, Offline, MissingProgram, NothingShown] {
            assert!(!outcome.built(), "{outcome:?}");
        }
    }
}
