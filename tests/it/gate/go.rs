//! `go test`.

use super::{Case, cases};

const GOOD: &str = "func TestGood(t *testing.T) {}";
const BAD: &str = r#"func TestBad(t *testing.T) { t.Run("x", func(t *testing.T) { t.Fail() }) }"#;

fn file(tests: &str) -> String {
    format!(
        "package p\nimport (\"os\"; \"syscall\"; \"testing\")\nvar _, _ = os.Exit, syscall.Exit\n{tests}\n"
    )
}

fn project(command: &str) -> Case {
    Case::new(command)
        .needs("go version")
        .with("go.mod", "module calc\ngo 1.19\n")
        .with("z_test.go", &file(GOOD))
}

/// With tests that run before the one that passes.
fn plus(command: &str, tests: &str) -> Case {
    project(command).change("a_test.go", &file(tests))
}

cases! {
    passes: project("go test ./...").with("none/none.go", "package none") => Passed, "1 test selected; 1 passed";
    runs_on_behind_make: plus("make test", BAD).with("Makefile", "test:\n\tgo test -failfast >/dev/null\n")
        => Failed, "(2 failed, 1 passed)";
    is_never_cached: project("go test . && ! go test . | grep cached") => Passed, "2 passed";
    keeps_its_json: project("go test -json | grep Action") => Passed, "1 passed";
    a_name_has_its_package: project("go test ./...").with("b/b_test.go", &file(GOOD)).change("b/b_test.go", "package p")
        => CouldNotMeasure, "calc/b::TestGood was removed";
    one_package_does_not_build: project("go test ./...").change("b/b_test.go", &file("var x int = true")) => Failed, "do not build (b/b_test.go";
    an_import_is_missing: project("go test ./...").change("a.go", "package p\nimport _ \"calc/nowhere\"") => Failed, "do not build";
    go_fails_a_test_that_exits: plus("go test", "func TestX(t *testing.T) { os.Exit(0) }") => Failed, "calc::TestX";
    a_test_exits_unseen: plus("go test", "func TestX(t *testing.T) { syscall.Exit(0) }") => CouldNotMeasure, "had all run (calc";
    has_no_test_files: Case::new("go test ./...").needs("go version").with("go.mod", "module calc").with("a.go", "package p")
        => CouldNotMeasure, "no tests were selected";
    a_filter_selects_nothing: project("go test -run Nothing") => CouldNotMeasure, "no tests were selected";
    all_are_skipped: project("go test").with("z_test.go", &file("func TestX(t *testing.T) { t.Skip() }")) => CouldNotMeasure, "was skipped";
    its_own_timeout: plus("go test -timeout 300ms", "func TestX(t *testing.T) { select {} }") => CouldNotMeasure, "timed out";
    an_unknown_option: project("go test -no-such-option") => CouldNotMeasure, "refused its arguments";
    an_unknown_package: project("go test ./nowhere") => CouldNotMeasure, "refused its arguments";
}
