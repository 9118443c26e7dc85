//! `hollow_tests`.

use planloom::{Judgement, TestCheck};

use super::{Case, cases};

const CALC: &str = "
import contextlib, functools
LIMIT = 3
def add(a, b): return a + b
def is_even(n): return n % 2 == 0
def find(items, item): return None
def pair(): return 1, 2
def text(): return '1'
def divide(a, b): return a / b
def save(path): path.write_text('saved')
def push(items): items.append(1)
def pop(items): items.pop()
def count():
    yield 1
async def fetch(): return 7
@contextlib.contextmanager
def opened():
    yield 'open'
def logged(function):
    @functools.wraps(function)
    def wrapper(*args): return function(*args)
    return wrapper
@logged
def double(n): return 2 * n
class Counter:
    def __init__(self): self.value = 0
    def bump(self): self.value += 1
    def copy(self): return self
";

const PRELUDE: &str = "import asyncio, json, os, unittest, pytest\nfrom calc import *
@pytest.fixture
def bumped():\n c = Counter()\n c.bump()\n return c\n";

const REAL: &str = "
def test_value(): assert add(1, 2) == 3
def test_true(): assert is_even(2)
def test_false(): assert not is_even(3)
def test_none(): assert find([], 1) is None
def test_not_none(): assert pair() is not None
def test_differs(): assert add(1, 2) != 4
def test_approx(): assert divide(1, 3) == pytest.approx(0.333, abs=0.01)
def test_parsed(): assert json.loads(text()) == 1
def test_raises():\n with pytest.raises(ZeroDivisionError): divide(1, 0)
def test_effect(tmp_path):\n save(tmp_path / 'a')\n assert (tmp_path / 'a').read_text() == 'saved'
def test_undone():\n items = []\n push(items)\n pop(items)\n assert items == []
def test_method():\n c = Counter()\n c.bump()\n assert c.value == 1
def test_constructor(): assert Counter().value == 0
def test_fixture(bumped): assert bumped.value == 1
def test_async(): assert asyncio.run(fetch()) == 7
def test_generator(): assert list(count()) == [1]
def test_context():\n with opened() as it: assert it == 'open'
def test_decorated(): assert double(2) == 4
def test_late_import():\n import late\n assert late.one() == 1
@pytest.mark.parametrize('n', [0, 1])
def test_cases(n): assert add(n, 0) == n
class TestCase(unittest.TestCase):
 def test_unit(self): self.assertEqual(add(1, 1), 2)
";

const HOLLOW: &str = "
def test_call(): add(1, 2)
def test_empty(): pass
def test_constant(): assert 1 + 1 == 2
def test_beside_the_point():\n Counter().copy().bump()\n assert True
def test_chain(): print(Counter().copy().value + 1)
def test_unpacks(): a, b = pair()
def test_fixture(bumped): bumped.bump()
def test_async(): asyncio.run(fetch())
def test_context():\n with opened(): list(count())
def test_swallows():\n try: assert add(1, 2) == 3\n except AssertionError: pass
class TestCase(unittest.TestCase):
 def test_unit(self): double(1)
";

fn python(command: &str, tests: &str) -> Case {
    let case = Case::new(command).needs("command -v pytest").only(TestCheck::HollowTests);
    let case = case.with("calc.py", CALC).with("late.py", "def one(): return 1");
    case.with("test_old.py", "def test_old(): pass")
        .change("test_new.py", &format!("{PRELUDE}{tests}"))
}

fn existing(tests: &str) -> Case {
    python("pytest", tests)
}

/// The base has `old` where the change has a function that works.
fn added(command: &str, old: &str, test: &str) -> Case {
    python(command, &format!("import calc\ndef test_x(): {test}"))
        .with("calc.py", &format!("{CALC}{old}"))
        .change("calc.py", &format!("{CALC}def new(): return 1"))
}

fn rust(old: &str, test: &str) -> Case {
    let tests = format!("#[cfg(test)]\nmod tests {{\n    #[test]\n    fn x() {{ {test}; }}\n}}");
    Case::new("cargo test --lib")
        .only(TestCheck::HollowTests)
        .with("Cargo.toml", "[package]\nname = 'calc'\nedition = '2024'\n[workspace]")
        .with("src/lib.rs", old)
        .change("src/lib.rs", &format!("pub fn one() -> u8 {{ 1 }}\n{tests}"))
}

fn node(old: &str) -> Case {
    let test =
        "require('node:test')('x', () => require('node:assert').equal(require('./calc').one(), 1))";
    Case::new("node --test")
        .needs("node --version")
        .only(TestCheck::HollowTests)
        .with("calc.js", old)
        .change("calc.js", "exports.one = () => 1")
        .change("calc.test.js", test)
}

const WRONG: &str = "pub fn one() -> u8 { 2 }";

cases! {
    no_test_is_new: existing("") => Passed, "no test is new";
    real_tests_of_existing_code: existing(REAL) => Passed, "22 new tests failed on broken code";
    real_tests_of_a_new_module: python("pytest -x --cov=.", REAL).needs("python3 -c 'import pytest_cov'")
        .with("calc.py", "").change("calc.py", CALC) => Passed, "22 new tests";
    a_real_test_of_a_new_function: added("pytest", "", "assert calc.new() == 1") => Passed, "1 new test";
    a_hollow_test_of_a_new_function: added("pytest", "", "calc.new()") => Failed, "test_new.py::test_x passes whatever";
    a_hollow_test_of_a_former_stub: added("pytest", "def new(): raise NotImplementedError", "new()") => Failed, "test_x";
    a_crash_that_was_fixed: added("pytest", "def new(): 1 / 0", "assert new() == 1") => Passed, "1 new test";
    a_hollow_test_of_a_former_crash: added("pytest", "def new(): 1 / 0", "new()") => Failed, "test_x";
    a_tautology: existing("def test_x(): assert add(1, 2) == add(1, 2)") => Failed, "test_x";
    a_fix_without_the_plugin: added("PYTHONPATH=. pytest", "def new(): return 2", "assert new() == 1") => Passed, "1 new test";
    a_name_error_without_the_plugin: added("PYTHONPATH=. pytest", "", "new()") => CouldNotMeasure, "no proof";
    a_test_in_a_package: python("cd pkg && pytest", "").with("pkg/a.py", "def f(): pass")
        .change("pkg/test_a.py", "import a\ndef test_x(): a.f()") => Failed, "pkg/test_a.py::test_x";
    a_test_of_a_constant: existing("def test_x(): assert LIMIT == 3") => CouldNotMeasure, "calls no function";
    a_test_that_only_crashes: existing("def test_x(): json.loads(text())") => CouldNotMeasure, "not by an assertion";
    a_test_that_passes_only_once: existing("def test_x():\n add(1, 2)\n assert not os.path.exists('a')\n open('a', 'w')")
        => CouldNotMeasure, "alone, or again";
    a_test_that_fails_already: existing("def test_x(): assert add(1, 2) == 4") => CouldNotMeasure, "before anything is broken";

    a_rust_unit_test_of_a_fix: rust(WRONG, "assert_eq!(super::one(), 1)") => Passed, "1 new test";
    a_rust_test_that_passes_on_the_base: rust(WRONG, "super::one()") => CouldNotMeasure, "passes on the base's code";
    a_rust_test_that_does_not_compile_there: rust("", "super::one()") => CouldNotMeasure, "no proof";
    a_rust_test_of_a_former_stub: rust("pub fn one() -> u8 { todo!() }", "super::one()") => CouldNotMeasure, "no proof";
    a_node_test_of_a_fix: node("exports.one = () => 2") => Passed, "1 new test";
    a_node_test_of_a_new_function: node("") => CouldNotMeasure, "no proof";
}

#[tokio::test]
async fn each_hollow_test_is_named_and_no_other() {
    let case = existing(&format!("{HOLLOW}def test_real(): assert add(1, 2) == 3"));
    let verdict = case.expect(Judgement::Failed, "hollow: 11 of 12 new tests").await;
    assert!(verdict.is_none_or(|verdict| !verdict.checks[0].detail.contains("test_real")));
}
