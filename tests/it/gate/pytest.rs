//! pytest.

use std::{fs, sync::Arc};

use planloom::{Gate, Judgement, TestSettings};

use super::{Case, cases};

const GOOD: &str = "def add(a, b): return a + b";
const WRONG: &str = "def add(a, b): return a - b";
const TEST: &str = "from calc import add\ndef test_add(): assert add(1, 2) == 3";
const MAKEFILE: &str = "test:\n\tpytest -qq\n";

fn project(command: &str) -> Case {
    Case::new(command).needs("command -v pytest").with("calc.py", GOOD).with("test_calc.py", TEST)
}

/// With a second file of tests, which the change adds.
fn plus(command: &str, tests: &str) -> Case {
    project(command).change("test_more.py", &format!("import os, pytest\n{tests}"))
}

fn broken(command: &str) -> Case {
    project(command).change("calc.py", WRONG)
}

/// The package is in `folder`, and Python finds a good copy of it elsewhere, as it does an editable install.
fn installed(folder: &str, tests: &str) -> Case {
    let mut case = Case::new("").needs("command -v pytest").with("tests/test_calc.py", tests);
    let checkout = case.folder.path().join("checkout").join(folder);
    fs::create_dir_all(checkout.join("calc")).unwrap();
    fs::write(checkout.join("calc/__init__.py"), GOOD).unwrap();
    case.settings.command = format!(r#"PYTHONPATH="$PYTHONPATH:$PWD/../checkout/{folder}" pytest"#);
    case.change(&format!("{folder}/calc/__init__.py"), WRONG)
}

cases! {
    passes: project("pytest") => Passed, "1 test selected; 1 passed";
    fails: broken("pytest") => Failed, "test_calc.py::test_add (1 failed)";
    passes_as_a_module: project("python3 -m pytest -qq") => Passed, "1 passed";
    passes_behind_uv: project("uv run --offline --no-project pytest").needs("uv --version") => Passed, "1 passed";
    runs_on_past_a_failure: plus("pytest -x", "def test_x(): pass").change("calc.py", WRONG) => Failed, "(1 failed, 1 passed)";
    workers_run_on_past_a_failure: plus("pytest -x -n2", "@pytest.mark.parametrize('n', range(8))\ndef test_x(n): assert n > 2")
        .needs("python3 -c 'import xdist'") => Failed, "(3 failed, 6 passed)";
    fails_behind_tox: broken("tox -e py").needs("tox --version")
        .with("tox.ini", "[tox]\nskipsdist = true\n[testenv]\nallowlist_externals = pytest\ncommands = pytest") => Failed, "test_calc.py::test_add";
    a_name_has_its_package: project("cd sub && pytest").with("sub/test_a.py", "def test_a(): assert 0") => Failed, "sub/test_a.py::test_a";
    a_name_lacks_the_trees_path: plus("pytest test_more.py", "@pytest.mark.parametrize('p', [__file__])\ndef test_x(p): assert 0")
        => Failed, "test_x[test_more.py]";
    passes_behind_make: project("make test").needs("make --version").with("Makefile", MAKEFILE) => Passed, "1 passed";
    fails_behind_make: broken("make test").needs("make --version").with("Makefile", MAKEFILE) => Failed, "test_add";
    fails_behind_a_silent_script: broken("sh t.sh").with("t.sh", "pytest >/dev/null; true") => Failed, "test_add";
    fails_in_the_first_of_two_runs: plus("pytest test_more.py; pytest test_calc.py", "def test_x(): assert 0") => Failed, "test_x";
    fails_twice_in_one_process: broken("python3 -c 'import pytest; pytest.main([]); pytest.main([])'") => Failed, "2 failed";
    keeps_the_projects_own_report: project("pytest && test -s own.xml")
        .with("pytest.ini", "[pytest]\naddopts = --junitxml=own.xml") => Passed, "1 passed";
    a_teardown_fails: plus("pytest", "@pytest.fixture\ndef f():\n yield\n 1/0\ndef test_x(f): pass") => Failed, "test_x (1 failed, 1 passed)";
    some_are_skipped: plus("pytest", "def test_x(): pytest.skip()") => Passed, "1 passed, 1 skipped";
    a_test_runs_a_failing_pytest: plus("pytest", "def test_x(): assert os.system('pytest inner.py')")
        .with("inner.py", "def test_y(): assert 0") => Passed, "2 passed";

    the_change_breaks_an_import: project("pytest").change("calc.py", "def (") => Failed, "cannot be imported (test_calc.py: SyntaxError";
    the_change_breaks_a_conftest: project("pytest").change("conftest.py", "import nowhere") => Failed, "nowhere";
    the_first_tests_do_not_import: Case::new("pytest").needs("command -v pytest").change("test_calc.py", TEST) => Failed, "cannot be imported";
    the_base_imports_but_its_command_fails: project("pytest && false").change("calc.py", "def (") => Failed, "cannot be imported";
    the_base_does_not_import_either: plus("pytest", "").with("calc.py", "import nowhere") => CouldNotMeasure, "the base is no better";

    is_not_installed: project("python3 -S -m pytest") => CouldNotMeasure, "pytest is not installed";
    an_unknown_option: broken("pytest --no-such-option") => CouldNotMeasure, "refused its arguments";
    a_missing_path: broken("pytest nowhere") => CouldNotMeasure, "refused its arguments";
    a_bad_filter: broken("pytest -k 'not ('") => CouldNotMeasure, "refused its arguments";
    a_filter_selects_nothing: broken("pytest -k nothing") => CouldNotMeasure, "no tests were selected";
    only_collects: broken("pytest --collect-only") => CouldNotMeasure, "no tests were selected";
    all_are_skipped: plus("pytest test_more.py", "def test_x(): pytest.skip()") => CouldNotMeasure, "was skipped";
    the_module_is_skipped: plus("pytest test_more.py", "pytest.importorskip('nowhere')") => CouldNotMeasure, "was skipped";
    a_test_exits: plus("pytest", "def test_x(): os._exit(0)") => CouldNotMeasure, "had all run (test_more.py::test_x)";
    a_test_stops_the_session: plus("pytest", "def test_x(): pytest.exit('bye', 0)") => CouldNotMeasure, "had all run";
    a_hook_breaks: project("pytest").change("conftest.py", "def pytest_runtestloop(): 1/0") => CouldNotMeasure, "itself broke";
    a_later_command_fails: project("pytest && false") => CouldNotMeasure, "but no test did";
    coverage_is_too_low: project("pytest --cov=. --cov-fail-under=100 || true").needs("python3 -c 'import pytest_cov'")
        .change("calc.py", &format!("{GOOD}\ndef unused():\n pass")) => CouldNotMeasure, "but no test did";
    fails_under_coverage: broken("python3 -m coverage run -m pytest").needs("python3 -c 'import coverage'") => Failed, "test_add";

    own_path_passes: project("PYTHONPATH=. pytest") => Passed, "1 passed";
    own_path_fails: broken("PYTHONPATH=. pytest") => Failed, "test_calc::test_add";
    own_path_breaks_an_import: project("PYTHONPATH=. pytest").change("calc.py", "def (") => Failed, "cannot be imported";
    own_path_breaks_a_conftest: project("PYTHONPATH=. pytest").change("conftest.py", "def (") => Failed, "cannot be imported";
    own_path_exits: plus("PYTHONPATH=. pytest", "def test_x(): os._exit(0)") => CouldNotMeasure, "showed no tests";
    own_path_stops_the_session: plus("PYTHONPATH=. pytest", "def test_x(): pytest.exit('bye', 0)") => CouldNotMeasure, "had all run";
    own_path_overwrites_a_failure: plus("export PYTHONPATH=.; pytest test_more.py; pytest test_calc.py", "def test_x(): assert 0")
        => CouldNotMeasure, "1 failed in";

    tests_the_tree_and_not_an_installed_copy: installed("src", TEST) => Failed, "test_add";
    tests_the_tree_in_any_layout: installed("packages/calc/lib", TEST) => Failed, "test_add";
    tests_the_tree_in_a_subprocess: installed("src", "import os\ndef test_add(): assert not os.system('python3 -c \"import calc; assert calc.add(1, 2) == 3\"')")
        => Failed, "test_add";
}

#[tokio::test]
async fn an_earlier_runs_report_is_no_evidence() {
    let case = project("pytest && PYTHONPATH=. pytest");
    if case.can_run() {
        let (gate, mut candidate, _) = case.gate();
        assert_eq!(
            gate.judge(&candidate).await.unwrap().headline(),
            "passed: 2 tests selected; 2 passed; kept the 2 tests that passed at the base; no test was changed"
        );
        Arc::make_mut(&mut candidate.spec).settings.test = Some(TestSettings::new("true"));
        assert_eq!(gate.judge(&candidate).await.unwrap().judgement(), Judgement::CouldNotMeasure);
    }
}

#[tokio::test]
async fn a_check_that_was_not_reached_gives_no_second_cause() {
    let case = project("pytest").change("calc.py", "def (");
    let Some(verdict) = case.expect(Judgement::Failed, "cannot be imported").await else { return };
    assert!(verdict.checks[0].detail.contains("The change touches:\n  calc.py"));
    assert_eq!(verdict.checks[1].judgement, Judgement::CouldNotMeasure);
    assert_eq!(verdict.checks[1].detail, "not evaluated, because the tests cannot be imported");
}
