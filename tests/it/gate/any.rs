//! What holds whatever the runner.

use std::{fs, time::Duration};

use planloom::{ErrorKind, Gate, Settings};

use super::{Case, cases};

cases! {
    a_bare_success: Case::new("true") => CouldNotMeasure, "showed no tests";
    a_bare_failure: Case::new("exit 1") => CouldNotMeasure, "failed and showed no tests (it exited with code 1)";
    a_failure_is_quoted: Case::new("echo starting; echo 'KeyError: DATABASE_URL'; echo bye; exit 2")
        => CouldNotMeasure, "(it exited with code 2: KeyError: DATABASE_URL)";
    a_missing_program: Case::new("no-such-runner") => CouldNotMeasure, "no-such-runner: ";
    a_missing_program_behind_a_pipe: Case::new("no-such-runner | cat") => CouldNotMeasure, "is missing";
    a_missing_program_behind_make: Case::new("make test").needs("make --version")
        .with("Makefile", "test:\n\tno-such-runner\n") => CouldNotMeasure, "is missing";
    a_script_that_cannot_be_run: Case::new("./t.sh").with("t.sh", "true") => CouldNotMeasure, "cannot be run";
    an_unquoted_filter: Case::new("pytest -k not (a or b)") => CouldNotMeasure, "the shell cannot parse";
    a_signal: Case::new("kill -9 $$") => CouldNotMeasure, "killed by signal 9";
    a_timeout: Case::new("sleep 1000").timeout(Duration::from_millis(100)) => CouldNotMeasure, "timed out";
    text_that_looks_like_results: Case::new("echo '3 passed in 0.1s'") => CouldNotMeasure, "showed no tests";
}

#[tokio::test]
async fn a_command_that_shows_no_tests_has_two_remedies() {
    let case = Case::new("true");
    let (gate, candidate, _) = &case.gate();
    let remedy = &gate.judge(candidate).await.unwrap().checks[0].remedy;
    assert!(remedy.contains("--junit") && remedy.contains("--trust-exit-code"), "{remedy}");
}

#[tokio::test]
async fn a_command_that_fails_is_not_offered_trust() {
    let case = Case::new("exit 1");
    let (gate, candidate, _) = &case.gate();
    let verdict = gate.judge(candidate).await.unwrap();
    assert!(verdict.checks.iter().all(|check| !check.remedy.contains("--trust-exit-code")));
}

#[tokio::test]
async fn a_cancelled_run_gives_no_verdict() {
    let case = Case::new("echo started; sleep 1000");
    let (gate, candidate, log) = case.gate();
    let (verdict, ()) = tokio::join!(gate.judge(&candidate), async {
        while !fs::read_to_string(&log).is_ok_and(|log| log == "started\n") {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        candidate.cancellation.cancel();
    });
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[tokio::test]
async fn the_tree_holds_nothing_of_the_gates() {
    let case = Case::new("ls -A").with("old", "").change("new", "");
    let (gate, candidate, log) = case.gate();
    assert_eq!(gate.judge(&candidate).await.unwrap().output, "new\nold");
    assert_eq!(fs::read_to_string(log).unwrap(), "new\nold\n");
}

#[tokio::test]
async fn it_needs_a_test_command_and_files() {
    let case = Case::new("true");
    let (gate, mut candidate, _) = case.gate();
    assert!(gate.judges(&candidate.spec.settings) && !gate.judges(&Settings::default()));
    candidate.head.revision = None;
    assert_eq!(gate.judge(&candidate).await.unwrap_err().kind(), ErrorKind::Validation);
}
