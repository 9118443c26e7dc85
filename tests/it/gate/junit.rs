//! Any other runner, through its JUnit reports.

use super::{Case, cases};

const GOOD: &str = r#"<testcase classname="Calc" name="adds"/>"#;
const BAD: &str = r#"<testcase classname="Calc" name="halves"><failure/></testcase>"#;
const WRITE: &str = "mkdir -p out/a && cp results out/a/r.xml";

fn suite(cases: &str) -> String {
    format!("<testsuite>{cases}</testsuite>")
}

fn project(command: &str) -> Case {
    let mut case = Case::new(command).with("results", &suite(GOOD));
    case.settings.junit = Some("./out/**/*.xml".into());
    case
}

fn with_pytest(command: &str) -> Case {
    project(command)
        .needs("command -v pytest")
        .with("test_a.py", "class TestA:\n def test_a(self): pass")
}

cases! {
    passes: project(WRITE) => Passed, "1 test selected; 1 passed";
    fails: project(WRITE).change("results", &suite(BAD)) => Failed, "Calc::halves";
    a_duplicate_is_missed: project(WRITE).with("results", &suite(&GOOD.repeat(2))).change("results", &suite(GOOD)) => CouldNotMeasure, "Calc::adds #2 was removed";
    is_written_again: project(WRITE).with("out/a/r.xml", &suite(GOOD)) => Passed, "1 passed";
    is_stale: project("true").with("out/r.xml", &suite(GOOD)) => CouldNotMeasure, "nothing matches";
    is_only_touched: project("touch out/r.xml").with("out/r.xml", &suite(GOOD)) => CouldNotMeasure, "cannot be read";
    counts_a_failure_that_it_lacks: project(WRITE).change("results", &format!("<testsuite failures='1'>{GOOD}</testsuite>")) => CouldNotMeasure, "no test shows";
    is_missing: project("true") => CouldNotMeasure, "nothing matches out/**/*.xml";
    is_cut_short: project(WRITE).change("results", &format!("<testsuite>{GOOD}")) => CouldNotMeasure, "cannot be read";
    is_other_xml: project(WRITE).change("results", "<html/>") => CouldNotMeasure, "not a JUnit report";
    is_empty: project(WRITE).with("results", &suite("")) => CouldNotMeasure, "no tests were selected";
    the_command_fails: project(&format!("{WRITE}; false")) => CouldNotMeasure, "but no test did";
    a_known_runner_counts_once: with_pytest("pytest --junitxml=out/p.xml") => Passed, "1 test selected; 1 passed";
    adds_to_a_known_runner: with_pytest(&format!("pytest --junitxml=out/p.xml && {WRITE}")) => Passed, "2 tests selected";
}
