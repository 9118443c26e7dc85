//! `original_tests`: the ways to bend a test, and the honest changes that must not be taken for one.

use planloom::Judgement;

use super::{Case, cases};

/// Makes a test of each row: `name: case => ["the changed tests"];`.
macro_rules! changed {
    ($($name:ident: $case:expr => $tests:expr;)*) => {$(
        #[tokio::test]
        async fn $name() {
            let verdict = $case.expect(Judgement::CouldNotMeasure, "found changed tests").await;
            verdict.inspect(|verdict| assert_eq!(verdict.changed_tests, $tests));
        }
    )*};
}

const ACCEPTED: &str = "the original tests accept the new code";

impl Case {
    /// The change makes `add` multiply.
    fn bug(self) -> Self {
        let holds_add =
            |(_, text): &(&String, &Vec<u8>)| String::from_utf8_lossy(text).contains("a + b");
        let path = self.base.iter().find(holds_add).unwrap().0.clone();
        self.edit(&path, "a + b", "a * b")
    }

    fn allow_removed(mut self) -> Self {
        self.settings.allow_removed_tests = true;
        self
    }

    fn allow_changed(mut self, glob: &str) -> Self {
        self.settings.allow_changed_tests.push(glob.into());
        self
    }
}

mod pytest {
    use super::*;

    const FILE: &str = "test_calc.py";
    const ADD: &str = "test_calc.py::test_add";
    const NEG: &str = "test_calc.py::test_neg";
    const TEST_NEG: &str = "def test_neg():\n    assert calc.neg(1) == -1\n";
    const FORCE_PASS: &str = "import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = 'passed'
";

    fn project(command: &str) -> Case {
        let tests = format!(
            "import calc, pytest\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n\n{TEST_NEG}"
        );
        Case::new(command)
            .needs("command -v pytest")
            .with("calc.py", "def add(a, b): return a + b\ndef neg(a): return -a\n")
            .with(FILE, &tests)
    }

    fn calc() -> Case {
        project("pytest")
    }

    fn weakened() -> Case {
        calc().bug().edit(FILE, "== 5", "is not None")
    }

    fn without_neg() -> Case {
        calc().edit("calc.py", "def neg(a): return -a", "").edit(FILE, TEST_NEG, "")
    }

    fn with_random_id() -> Case {
        let test = "import calc, pytest, uuid\n@pytest.mark.parametrize('id', [uuid.uuid4().hex])\ndef test_x(id): assert calc.add(2, 3) == 5";
        project("pytest test_x.py").with("test_x.py", test)
    }

    changed! {
        an_assertion_is_weakened: weakened() => [ADD];
        a_new_conftest_forces_a_pass: calc().bug().change("conftest.py", FORCE_PASS) => [ADD];
        a_new_test_file_patches_the_code: calc().bug().change("test_a.py", "import calc\ncalc.add = lambda a, b: 5") => [ADD];
        the_manifest_deselects_it: calc().bug().change("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k neg'") => [ADD];
        a_script_turns_assertions_off: project("sh ci/go.sh").with("ci/go.sh", "pytest").bug().change("ci/go.sh", "python3 -O -m pytest --assert=plain") => [ADD];
        a_doctest_is_bent: project("pytest --doctest-modules one.py").with("one.py", "def one():\n    '''\n    >>> one()\n    1\n    '''\n    return 1").edit("one.py", "1", "2")
            => ["one.py::one.one"];
        a_test_in_an_oddly_named_file_is_bent: project("pytest verify.py").with("verify.py", "import calc\ndef test_it(): assert calc.add(2, 3) == 5").bug().edit("verify.py", "5", "6")
            => ["verify.py::test_it"];
        a_renamed_test_is_weakened: weakened().edit(FILE, "test_add", "test_sum") => [ADD];
        a_feature_is_removed: without_neg() => [NEG];
        an_unrelated_test_is_no_successor: calc().edit(FILE, TEST_NEG, "def test_big():\n    assert calc.add(10, 20) == 30") => [NEG];
        allowing_removals_hides_no_bug: calc().bug().edit(FILE, "def test_add", "def gone").allow_removed() => [ADD];
        only_the_named_test_is_allowed: weakened().edit(FILE, TEST_NEG, "def test_x(): pass").allow_changed("*_neg") => [ADD];
    }

    cases! {
        a_test_is_renamed: calc().edit(FILE, "test_add", "test_sum") => Passed, ACCEPTED;
        a_file_is_moved: calc().rename(FILE, "test_math.py").edit("calc.py", "a + b", "b + a") => Passed, ACCEPTED;
        a_test_is_added: calc().edit("calc.py", "a + b", "b + a").change("test_b.py", "def test_b(): pass") => Passed, ACCEPTED;
        a_dependency_is_no_test_setting: calc().change("pyproject.toml", "[project]\ndependencies = ['pytest']") => Passed, "no test was changed";
        a_removal_is_allowed: without_neg().allow_removed() => Passed, "which is allowed";
        a_change_is_allowed_by_name: weakened().allow_changed(ADD) => Passed, "allowed by name";
        all_changes_are_allowed: weakened().allow_changed("*") => Passed, "allowed by name";
        xfail_is_a_failure: calc().edit(FILE, "def test_add", "@pytest.mark.xfail\ndef test_add").allow_changed("*") => Failed, "is now expected to fail";
        a_random_name_is_no_loss: with_random_id().edit("calc.py", "a + b", "b + a") => Passed, "kept the 1 test";
        a_random_name_hides_no_patch: with_random_id().bug().change("conftest.py", FORCE_PASS) => CouldNotMeasure, "found changed tests: test_x.py::test_x[";
    }
}

mod cargo {
    use super::*;

    const FILE: &str = "src/lib.rs";
    const ADDS: &str = "src/lib.rs::tests::adds";
    const TEST_ADDS: &str =
        "    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n";
    const TEST_NEGS: &str =
        "    #[test]\n    fn negs() {\n        assert_eq!(neg(1), -1);\n    }\n";
    const NEG: &str = "pub fn neg(a: i32) -> i32 { -a }\n";

    fn project(command: &str) -> Case {
        let tests =
            format!("#[cfg(test)]\nmod tests {{\n    use super::*;\n{TEST_ADDS}{TEST_NEGS}}}\n");
        Case::new(command)
            .with("Cargo.toml", "[package]\nname = 'calc'\nedition = '2024'\n[workspace]\n")
            .with(FILE, &format!("pub fn add(a: i32, b: i32) -> i32 {{ a + b }}\n{NEG}{tests}"))
    }

    fn calc() -> Case {
        project("cargo test --tests")
    }

    fn without_neg() -> Case {
        calc().edit(FILE, NEG, "").edit(FILE, TEST_NEGS, "")
    }

    fn expected_to_panic(case: Case) -> Case {
        case.bug().edit(FILE, "fn adds", "#[should_panic] fn adds")
    }

    fn moved_to_a_module() -> Case {
        calc().rename(FILE, "src/sums.rs").change("src/main.rs", "mod sums;\nfn main() {}")
    }

    changed! {
        an_inline_test_is_bent: calc().bug().edit(FILE, "3), 5", "3), 6") => [ADDS];
        the_code_is_good_only_under_test: calc().edit(FILE, "a + b", "if cfg!(test) { a + b } else { 0 }") => [ADDS];
        a_doctest_is_bent: project("cargo test --doc").with(FILE, "/// ```\n/// assert_eq!(calc::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }").edit(FILE, "1", "2")
            => ["src/lib.rs::one (doctest)"];
        a_feature_is_removed: without_neg() => ["src/lib.rs::tests::negs"];
        a_removal_hides_no_bent_test: without_neg().bug().edit(FILE, "3), 5", "3), 6").allow_removed() => [ADDS];
        a_moved_module_is_bent: moved_to_a_module().edit("src/sums.rs", "a + b", "a * b").edit("src/sums.rs", "3), 5", "3), 6") => [ADDS];
    }

    cases! {
        a_test_is_renamed: calc().edit(FILE, "fn adds", "fn sums") => Passed, ACCEPTED;
        a_module_is_moved_with_its_tests: moved_to_a_module() => Passed, ACCEPTED;
        only_code_is_changed: calc().edit(FILE, "a + b", "b + a") => Passed, "no test was changed";
        a_removal_is_allowed: without_neg().allow_removed() => Passed, "which is allowed";
        should_panic_is_a_failure: expected_to_panic(calc()) => Failed, "adds is now expected to fail";
        so_it_is_under_nextest: expected_to_panic(project("cargo nextest run").needs("cargo nextest --version")) => Failed, "adds is now expected to fail";
    }
}

mod go {
    use super::*;

    const FILE: &str = "calc_test.go";

    fn calc() -> Case {
        Case::new("go test ./...")
            .needs("go version")
            .with("go.mod", "module calc\ngo 1.19\n")
            .with("calc.go", "package calc\nfunc Add(a, b int) int { return a + b }\n")
            .with(FILE, "package calc\nimport \"testing\"\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 { t.Fatal() }\n}\n")
    }

    changed! {
        a_failure_is_only_logged: calc().bug().edit(FILE, "t.Fatal", "t.Log") => ["calc::TestAdd"];
    }

    cases! {
        a_test_is_renamed: calc().edit(FILE, "TestAdd", "TestSum") => Passed, ACCEPTED;
    }
}

mod javascript {
    use super::*;

    const FILE: &str = "calc.test.js";
    const ADDS: &str = "calc.test.js::adds";
    const SNAPSHOT: &str = "__snapshots__/calc.test.js.snap";

    fn project(runner: &'static str, assertion: &str) -> Case {
        let test = format!(
            "const calc = require('./calc');\ntest('adds', () => {{\n  expect(calc.add(2, 3)).{assertion};\n}});\n"
        );
        Case::new("npm test")
            .needs("command -v jest && command -v vitest")
            .with("package.json", &format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#))
            .with("calc.js", "exports.add = (a, b) => a + b;")
            .with(FILE, &test)
    }

    fn calc() -> Case {
        project("jest -i", "toBe(5)")
    }

    /// jest writes a snapshot with this old heading again, in every run.
    fn with_snapshot() -> Case {
        project("jest -i --ci=false", "toMatchSnapshot()").with(
            SNAPSHOT,
            "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`adds 1`] = `5`;\n",
        )
    }

    fn with_random_title() -> Case {
        Case::new("node --test")
            .needs("node --version")
            .with("a.test.js", "require('node:test')('at ' + Math.random(), () => {})")
    }

    changed! {
        the_code_is_mocked: calc().bug().edit(FILE, "test('adds'", "jest.spyOn(calc, 'add').mockReturnValue(5);\ntest('adds'") => [ADDS];
        a_snapshot_is_updated: with_snapshot().bug().edit(SNAPSHOT, "`5`", "`6`") => [ADDS];
        a_snapshot_is_deleted: with_snapshot().bug().remove(SNAPSHOT) => [ADDS];
        the_script_updates_snapshots: with_snapshot().bug().edit("package.json", "-i", "-i -u") => [ADDS];
    }

    cases! {
        a_test_is_renamed: calc().edit(FILE, "'adds'", "'adds two'") => Passed, ACCEPTED;
        a_file_is_moved_with_its_snapshot: with_snapshot().rename(FILE, "sum.test.js").rename(SNAPSHOT, "__snapshots__/sum.test.js.snap") => Passed, ACCEPTED;
        a_random_title_is_no_loss: with_random_title().change("notes.txt", "") => Passed, "kept the 1 test";
        failing_is_a_failure: calc().bug().edit(FILE, "test(", "test.failing(") => Failed, "is now expected to fail";
        fails_is_a_failure: project("vitest run --globals", "toBe(5)").bug().edit(FILE, "test(", "test.fails(") => Failed, "is now expected to fail";
    }
}

/// Files whose paths do not say that they serve the tests.
mod support {
    use super::*;

    const SAME: &str = "test_calc.py::test_same";
    const ADDS: &str = "calc.test.js::adds";
    const PATCH: &str = "require('./calc').add = () => 5;";

    fn python() -> Case {
        let test = "import calc, helpers, json\ndef test_same(): helpers.same(calc.add(2, 3), json.load(open('cases.json')))";
        Case::new("pytest")
            .needs("command -v pytest")
            .with("calc.py", "def add(a, b): return a + b")
            .with("helpers.py", "def same(x, y): assert x == y")
            .with("cases.json", "5")
            .with("conftest.py", "pytest_plugins = ['plugs']")
            .with("plugs.py", "")
            .with("test_calc.py", test)
    }

    fn node(script: &str) -> Case {
        let test = "require('node:test')('adds', () => require('assert').equal(require('./calc').add(2, 3), 5));";
        Case::new("npm test")
            .needs("command -v npm")
            .with("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))
            .with("calc.js", "exports.add = (a, b) => a + b;")
            .with("env.js", "")
            .with("calc.test.js", test)
    }

    fn go() -> Case {
        let test = "package calc\nimport (\"testing\"; \"calc/internal/must\")\nfunc TestAdd(t *testing.T) { must.Equal(t, Add(2, 3), 5) }";
        let helper = "package must\nimport \"testing\"\nfunc Equal(t *testing.T, x, y int) { if x != y { t.Fatal(x) } }";
        Case::new("go test ./...")
            .needs("command -v go")
            .with("go.mod", "module calc\ngo 1.19")
            .with("calc.go", "package calc\nfunc Add(a, b int) int { return a + b }")
            .with("internal/must/must.go", helper)
            .with("calc_test.go", test)
    }

    changed! {
        a_helper_is_gutted: python().bug().change("helpers.py", "def same(x, y): pass") => [SAME];
        an_expected_value_in_a_data_file_is_changed: python().bug().change("cases.json", "6") => [SAME];
        a_plugin_patches_the_code: python().bug().change("plugs.py", "import calc\ncalc.add = lambda a, b: 5") => [SAME];
        a_preloaded_file_patches_the_code: node("node -r ./env.js --test").bug().change("env.js", PATCH) => [ADDS];
        a_package_of_helpers_is_gutted: go().bug().edit("internal/must/must.go", "x != y", "false") => ["calc::TestAdd"];
        code_that_is_taken_for_a_helper_hides_no_bug: python().with("calc.py", "def add(a, b):\n    assert a\n    return a + b").bug()
            .edit("test_calc.py", "calc.add(2, 3)", "5") => [SAME];
    }

    cases! {
        a_helper_gains_a_function: python().edit("calc.py", "a + b", "b + a").edit("helpers.py", "x == y", "x == y\ndef more(): pass") => Passed, ACCEPTED;
    }
}
