//! unittest, and Django's runner.

use super::{Case, cases};

const TEST: &str = "import os, unittest, calc
class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3)
";

fn project(command: &str) -> Case {
    Case::new(command)
        .needs("python3 --version")
        .with("calc.py", "def add(a, b): return a + b")
        .with("test_calc.py", TEST)
}

fn broken(command: &str) -> Case {
    project(command).edit("calc.py", "a + b", "a - b")
}

/// With one more method in the class.
fn plus(method: &str) -> Case {
    project("python3 -m unittest --failfast").change("test_calc.py", &format!("{TEST}    {method}"))
}

fn django(options: &str) -> Case {
    broken(&format!("python3 -m django test --settings=settings {options}"))
        .needs("python3 -c 'import django'")
        .with("settings.py", "SECRET_KEY = 'made-up'")
        .with(
            "test_more.py",
            "import django.test\nclass More(django.test.SimpleTestCase):\n def test_it(self): pass",
        )
}

cases! {
    passes: project("python3 -m unittest") => Passed, "1 test selected; 1 passed";
    fails: broken("python3 -m unittest") => Failed, "test_calc.py::Calc::test_add (1 failed)";
    fails_as_a_script: broken("python3 test_calc.py").with("test_calc.py", &format!("{TEST}unittest.main()")) => Failed, "test_calc.py::Calc::test_add";
    runs_on: plus("def test_a(self): self.fail()") => Failed, "(1 failed, 1 passed)";
    a_subtest_fails: plus("def test_x(self):\n        with self.subTest(1): self.fail()") => Failed, "Calc::test_x (1 failed, 1 passed)";
    a_class_cannot_be_set_up: plus("@classmethod\n    def setUpClass(cls): 1 / 0") => Failed, "setUpClass";
    a_test_runs_failing_tests: plus("def test_x(self): unittest.TextTestRunner().run(unittest.FunctionTestCase(self.fail))") => Passed, "2 passed";
    a_test_exits: plus("def test_x(self): os._exit(0)") => CouldNotMeasure, "unittest ended before";
    the_change_breaks_an_import: project("python3 -m unittest").change("calc.py", "def (") => Failed, "cannot be imported";
    is_newly_expected_to_fail: broken("python3 -m unittest").edit("test_calc.py", "    def test_add", "    def test_x(self): pass\n    @unittest.expectedFailure\n    def test_add")
        => Failed, "test_add is now skipped";

    django_fails: django("") => Failed, "test_calc.py::Calc::test_add (1 failed, 1 passed)";
    django_passes_in_parallel: django("--parallel 2").edit("calc.py", "a - b", "b + a") => Passed, "2 tests selected; 2 passed";
}
