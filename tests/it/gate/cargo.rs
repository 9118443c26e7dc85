//! `cargo test`.

use super::{Case, cases};

const PASSES: &str = "#[test] fn good() {}";
const FAILS: &str = "#[test] fn bad() { panic!() }";
const DOCUMENTED: &str = "/// ```\n/// ```\n///\n/// ```\n/// ```\npub fn f() {}";
const MAKEFILE: &str = "test:\n\tcargo test --quiet\n";

/// Prints a whole failing run, past the harness's capture.
const MIMIC: &str = r#"#[test] fn mimic() {
    let text = "\nerror: could not compile `x`\nrunning 2 tests\ntest a ... FAILED\ntest b ... ok\n\
        test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n";
    std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes()).unwrap();
}"#;

fn manifest(name: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n")
}

fn project(command: &str) -> Case {
    Case::new(command)
        .with("Cargo.toml", &(manifest("calc") + "[workspace]\n"))
        .with("src/lib.rs", PASSES)
}

/// With `code` after the test that passes.
fn plus(command: &str, code: &str) -> Case {
    project(command).change("src/lib.rs", &format!("{PASSES}\n{code}"))
}

fn workspace(command: &str) -> Case {
    let root =
        Case::new(command).with("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '3'");
    ["a", "b"].iter().fold(root, |case, name| {
        case.with(&format!("{name}/Cargo.toml"), &manifest(name))
            .with(&format!("{name}/tests/it.rs"), PASSES)
    })
}

fn own_harness(base: &str, head: &str) -> Case {
    project("cargo test")
        .with(
            "Cargo.toml",
            &(manifest("calc") + "[workspace]\n[[test]]\nname = 'own'\nharness = false"),
        )
        .with("tests/own.rs", &format!("fn main() {{ {base} }}"))
        .change("tests/own.rs", &format!("fn main() {{ {head} }}"))
}

fn excused(mut case: Case) -> Case {
    case.settings.allow_known_failures = true;
    case
}

/// A known failure in the first test program, and a new one in the second.
fn stopped_early(command: &str) -> Case {
    let case = project(command).with("src/lib.rs", &format!("{PASSES}{FAILS}"));
    excused(case.with("tests/it.rs", PASSES).change("tests/it.rs", &FAILS.replace("bad", "good")))
}

fn nextest(options: &str) -> Case {
    project(&format!("cargo nextest run {options}")).needs("cargo nextest --version")
}

cases! {
    nextest_passes: nextest("") => Passed, "1 test selected; 1 passed";
    nextest_passes_uncaptured: nextest("--no-capture") => Passed, "1 test selected; 1 passed";
    nextest_runs_on: excused(nextest("--fail-fast -j1 --status-level none").with("src/lib.rs", &format!("{FAILS}{PASSES}"))) => Passed, "1 failed, 1 passed";
    nextest_names_the_package: workspace("cargo nextest run --retries 1").needs("cargo nextest --version").change("a/tests/it.rs", FAILS)
        => Failed, "a::it::bad (1 failed, 1 passed)";
    nextest_does_not_build: nextest("").change("src/lib.rs", "(") => Failed, "do not build";
    nextest_selects_nothing: nextest("").with("src/lib.rs", "") => CouldNotMeasure, "no tests were selected";
    nextest_filters_all_out: nextest("nothing") => CouldNotMeasure, "was skipped";
    nextest_ignores_all: nextest("").with("src/lib.rs", "#[test] #[ignore] fn x() {}") => CouldNotMeasure, "was skipped";
    nextest_refuses_an_option: nextest("--no-such-option") => CouldNotMeasure, "refused its arguments";
    nextest_passes_a_test_that_exits: nextest("").with("src/lib.rs", "#[test] fn x() { std::process::exit(0) }") => CouldNotMeasure, "had all run (calc::x)";

    passes: project("cargo test") => Passed, "1 test selected; 1 passed";
    fails: plus("cargo test", FAILS) => Failed, "src/lib.rs::bad (1 failed, 1 passed)";
    fails_in_colour: plus("cargo test --color always -- --color always", FAILS) => Failed, "src/lib.rs::bad";
    fails_uncaptured: plus("cargo t --no-fail-fast -- --nocapture --test-threads 1", FAILS) => Failed, "src/lib.rs::bad (1 failed, 1 passed)";
    fails_quietly_behind_make: plus("make test", FAILS).needs("make --version").with("Makefile", MAKEFILE) => Failed, "src/lib.rs::bad";
    fails_behind_a_pipe: plus("cargo test | cat", FAILS) => Failed, "bad (1 failed";
    passes_in_terse_form: project("cargo test -- --format terse") => Passed, "1 passed";
    passes_after_a_build: project("cargo build -q && sh t.sh").with("t.sh", "cargo -q test") => Passed, "1 passed";
    a_doc_test_fails: plus("cargo test", "/// ```\n/// panic!()\n/// ```\npub fn f() {}") => Failed, "src/lib.rs::f (doctest)";
    a_doc_test_moves: project("cargo test").with("src/lib.rs", DOCUMENTED).change("src/lib.rs", &format!("\n\n{DOCUMENTED}")) => Passed, "kept the 2 tests";
    a_known_failure_is_excused: excused(project("cargo test").with("tests/it.rs", FAILS)) => Passed, "known and excused";
    runs_on_after_an_options_value: stopped_early("cargo --color always test") => Failed, "tests/it.rs::good";
    runs_on_behind_an_alias: stopped_early("cargo ci").with(".cargo/config.toml", "alias.ci = 'test -q'") => Failed, "tests/it.rs::good";
    a_test_crashes: plus("cargo test", "#[test] fn z() { std::process::abort() }") => Failed, "src/lib.rs";
    a_test_prints_a_failing_run: plus("cargo test", MIMIC) => Passed, "2 tests selected; 2 passed";
    results_outlast_a_flood: plus("flood() { head -c 20000000 /dev/zero; }; flood; echo; cargo test; flood", FAILS) => Failed, "src/lib.rs::bad";
    an_own_harness_starts_to_fail: own_harness("", "panic!()") => Failed, "without naming a test";
    an_own_harness_failed_before: own_harness("todo!()", "panic!()") => CouldNotMeasure, "the base is no better";

    a_workspace_passes: workspace("cargo test") => Passed, "2 passed";
    a_workspace_runs_on_and_names_the_package: workspace("cargo test -q").change("a/tests/it.rs", FAILS)
        => Failed, "a/tests/it.rs::bad (1 failed, 1 passed)";
    one_member_exits: workspace("cargo test").change("a/tests/it.rs", "#[test] fn x() { std::process::exit(0) }")
        => CouldNotMeasure, "had all run (a/tests/it.rs)";
    a_shared_target_folder_is_not_used: project("cargo test && test ! -e ../shared")
        .with(".cargo/config.toml", "build.target-dir = '../shared'") => Passed, "1 passed";

    the_change_does_not_compile: plus("cargo test", "fn f() -> u8 { true }") => Failed, "do not build (error[E0308]";
    the_change_breaks_the_manifest: project("cargo test || true").change("Cargo.toml", "[package") => Failed, "do not build";
    the_base_does_not_compile_either: plus("cargo test", "fn (").with("src/lib.rs", "(") => CouldNotMeasure, "the base is no better";

    has_no_tests: project("cargo test").with("src/lib.rs", "") => CouldNotMeasure, "no tests were selected";
    a_filter_selects_nothing: project("cargo test nothing") => CouldNotMeasure, "no tests were selected";
    all_are_ignored: project("cargo test").with("src/lib.rs", "#[test] #[ignore = \"slow\"] fn x() {}") => CouldNotMeasure, "was skipped";
    only_builds: project("cargo test --no-run") => CouldNotMeasure, "showed no tests";
    a_test_exits: plus("cargo test", "#[test] fn z() { std::process::exit(0) }") => CouldNotMeasure, "had all run";
    a_test_is_killed: plus("cargo test", r#"#[test] fn z() { _ = std::process::Command::new("sh").args(["-c", "kill -9 $PPID"]).status(); }"#)
        => CouldNotMeasure, "killed by a signal";
    an_unknown_option: project("cargo test --no-such-option") => CouldNotMeasure, "refused its arguments";
    an_unknown_harness_option: project("cargo test -- --no-such-option") => CouldNotMeasure, "refused its arguments";
    an_unknown_target: project("cargo test --test nowhere") => CouldNotMeasure, "refused its arguments";
    an_unknown_package: project("cargo test -p nowhere") => CouldNotMeasure, "refused its arguments";
}
