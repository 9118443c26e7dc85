//! `coverage_delta`.

use planloom::TestCheck;

use super::{Case, cases};

const CALC: &str = "def add(a, b):\n return a + b\ndef sub(a, b):\n return a - b\n";
const ADD: &str = "import calc\ndef test_add(): assert calc.add(1, 2) == 3";
const SUB: &str = "import calc\ndef test_sub(): assert calc.sub(3, 2) == 1";
const RISE: &str = "from 3 to 4 (+1";

fn python(command: &str) -> Case {
    Case::new(command).needs("python3 -c 'import pytest_cov'").only(TestCheck::CoverageDelta)
}

/// The change tests one more line.
fn rising(command: &str) -> Case {
    python(command).with("calc.py", CALC).with("test_add.py", ADD).change("test_sub.py", SUB)
}

fn under(folder: &str, source: &str) -> Case {
    let case = python(&format!("pytest -o pythonpath={folder}")).source(source);
    let case = case.with(&format!("{folder}/calc.py"), CALC).with("other.py", "a = 1");
    case.with("test_add.py", ADD).change("test_sub.py", &format!("import other\n{SUB}"))
}

/// Another tool's report, which `write` makes of the file `data` once the tests have run.
fn reported(write: &str, base: &str, head: &str) -> Case {
    let mut case = rising(&format!("pytest && {write}")).with("data", base).change("data", head);
    case.settings.coverage_report = Some("*.out".into());
    case
}

fn lcov(head: &str) -> Case {
    reported("cp data a.out", "SF:calc.py\nDA:1,1\nDA:2,0\nend_of_record", head)
}

fn cobertura(source: &str) -> Case {
    let report = |hits| {
        format!(
            "<coverage><sources><source>{source}</source></sources><class filename='calc.py'>\
            <line number='1' hits='1'/><line number='2' hits='{hits}'/></class></coverage>"
        )
    };
    reported("cp data a.out", &report(0), &report(7))
}

fn node(options: &str) -> Case {
    let test = |name| format!("require('node:test')('t', () => require('./calc').{name}())");
    Case::new(&format!("node --test {options}"))
        .needs("node --test-reporter=lcov -e 0")
        .only(TestCheck::CoverageDelta)
        .with("calc.js", "exports.a = () => {\n return 1\n}\nexports.b = () => {\n return 2\n}\n")
        .with("a.test.js", &test("a"))
        .change("b.test.js", &test("b"))
}

fn with_globals(command: &str) -> Case {
    let (load, export) = match command {
        "jest" => ("require('./calc')", "exports."),
        _ => ("(await import('./calc'))", "export const "),
    };
    let test = |name| format!("test('t', async () => {{ {load}.{name}() }})");
    Case::new(command)
        .only(TestCheck::CoverageDelta)
        .with("package.json", "{}")
        .with(
            "calc.js",
            &format!("{export}a = () => {{\n return 1\n}}\n{export}b = () => {{\n return 2\n}}\n"),
        )
        .with("a.test.js", &test("a"))
        .change("b.test.js", &test("b"))
}

const GO_TEST_B: &str = "package p\nimport \"testing\"\nfunc TestB(t *testing.T) { B() }";

fn go() -> Case {
    Case::new("go test ./...")
        .needs("go version")
        .only(TestCheck::CoverageDelta)
        .with("go.mod", "module example.com/p\ngo 1.19\n")
        .with("p.go", "package p\nfunc A() int { return 1 }\nfunc B() int { return 2 }\n")
        .with("a_test.go", &GO_TEST_B.replace('B', "A"))
        .change("b_test.go", GO_TEST_B)
}

const NODE_LCOV: &str =
    "--experimental-test-coverage --test-reporter=lcov --test-reporter-destination=lcov.info";

impl Case {
    fn source(mut self, source: &str) -> Self {
        self.settings.sources.push(source.into());
        self
    }

    fn command(mut self, command: &str) -> Self {
        self.settings.command = command.into();
        self
    }

    fn least(mut self, delta: i64) -> Self {
        self.settings.min_coverage_delta = delta;
        self
    }

    /// With a copy of `calc.py` beside the tree, in `../other`.
    fn beside_another_tree(self) -> Self {
        let other = self.folder.path().join("other");
        std::fs::create_dir(&other).unwrap();
        std::fs::write(other.join("calc.py"), CALC).unwrap();
        self.with(".coveragerc", "[run]\nsource = ../other")
    }
}

cases! {
    plain_pytest: rising("pytest") => Passed, RISE;
    under_coverage_run: rising("python3 -m coverage run --source=. -m pytest && python3 -m coverage report --fail-under=70") => Passed, RISE;
    under_pytest_cov: rising("pytest --cov=calc --cov-branch --cov-fail-under=70 -W error") => Passed, RISE;
    too_small_a_rise: rising("pytest").least(2) => Failed, "(+1; +2 is needed)";
    a_test_adds_only_its_own_lines: rising("pytest").change("test_sub.py", ADD) => Failed, "from 3 to 3";
    a_true_zero_is_measured: rising("pytest").change("test_sub.py", ADD).least(0) => Passed, "from 3 to 3";
    the_source_is_a_dot: rising("pytest").source(".") => Passed, RISE;
    the_source_starts_with_a_dot: under("src", "./src/") => Passed, RISE;
    the_source_is_a_file: under("src/pkg", "src/pkg/calc.py") => Passed, RISE;
    the_source_is_a_hidden_folder: under(".tools", ".tools") => Passed, RISE;
    only_the_change_runs_the_source: under("src", "other.py") => Passed, "from 0 to 1";
    only_the_base_runs_the_source: rising("pytest").change("test_add.py", "").change("test_sub.py", "def test_x(): pass") => Failed, "from 3 to 0";
    the_base_has_no_tests: python("pytest tests -o pythonpath=.").with("calc.py", CALC).change("tests/test_add.py", ADD) => Passed, "from 0 to 3";
    the_base_lacks_the_source: rising("pytest").change("new.py", "a = 1").change("test_sub.py", "import new").source("new.py") => Passed, "from 0 to 1";
    settings_for_another_tree_are_not_used: rising("python3 -m coverage run -m pytest").beside_another_tree() => Passed, RISE;

    an_unknown_source: rising("pytest").source("calc.py").source("calc").least(0) => CouldNotMeasure, "matches no measured file (calc)";
    a_source_of_tests: rising("pytest").source("test_sub.py").least(0) => CouldNotMeasure, "matches no measured file";
    coverage_is_missing: rising("PYTHONPATH=hide:$PYTHONPATH pytest -p no:pytest_cov").with("hide/coverage.py", "raise ImportError").least(0)
        => CouldNotMeasure, "coverage.py is not installed";
    the_wrapper_fails: rising("pytest; exit 1").least(0) => CouldNotMeasure, "not evaluated, because the test command failed";
    the_report_cannot_be_written: reported("pytest --cov=. --cov-report=xml:calc.py/a.out", "", "").least(0) => CouldNotMeasure, "wrote no coverage report";
    a_test_fails_only_when_measured: rising("pytest").change("test_sub.py", "import sys\ndef test_x(): assert not sys.gettrace()").least(0)
        => CouldNotMeasure, "test_x did not pass";
    the_code_runs_elsewhere: python("pytest").with("calc.py", CALC).change("test_x.py", "import os\ndef test_x(): os.system('python3 calc.py')").least(0)
        => CouldNotMeasure, "no line of the project's code";
    a_stale_report: rising("PYTHONPATH=. pytest").with("lcov.info", "SF:calc.py\nDA:1,1\nend_of_record").least(0) => CouldNotMeasure, "wrote no coverage report";

    cobertura_by_its_usual_name: rising("PYTHONPATH=. pytest --cov=. --cov-report=xml") => Passed, RISE;
    lcov_by_its_usual_name: rising("PYTHONPATH=. pytest --cov=. --cov-report=lcov") => Passed, RISE;
    lcov_from_node: node(NODE_LCOV) => Passed, "from 4 to 6";
    node_is_asked: node("") => Passed, "from 4 to 6";
    jest_is_asked: with_globals("jest").needs("command -v jest") => Passed, "from 3 to 4";
    vitest_is_asked: with_globals("vitest run --globals").needs("command -v vitest") => Passed, "(+1;";
    go_is_asked: go() => Passed, "from 1 to 2";
    go_keeps_its_own_profile: go().command("go test -coverprofile c.out ./... && test -s c.out") => Passed, "from 1 to 2";
    deleting_code_is_no_fall: go().with("b_test.go", GO_TEST_B).change("b_test.go", "package p").change("p.go", "package p\nfunc A() int { return 1 }").least(0)
        => Passed, "1 of them were deleted";
    deleting_a_test_is_a_fall: go().with("b_test.go", GO_TEST_B).change("b_test.go", "package p").least(0) => Failed, "from 2 to 1";
    a_line_counts_once: lcov(&"SF:./calc.py\nDA:1,1\nDA:2,3\nend_of_record\n".repeat(2)) => Passed, "from 1 to 2";
    rust_unit_tests_do_not_count: lcov("SF:calc.py\nDA:1,1\nend_of_record\nSF:a.rs\nDA:1,1\nDA:3,1\nend_of_record")
        .change("a.rs", "fn a() {}\n#[test]\nfn t() {}") => Passed, "from 1 to 2";
    a_report_is_cut_short: lcov("SF:calc.py\nDA:1,1\nDA:2,1").least(0) => CouldNotMeasure, "cut short";
    a_report_is_something_else: lcov("mode: set").least(0) => CouldNotMeasure, "neither LCOV nor Cobertura";
    a_report_of_this_tree: cobertura(".") => Passed, "from 1 to 2";
    a_report_of_another_tree: cobertura("../other").beside_another_tree().least(0) => CouldNotMeasure, "no file in the tree under test";
}
