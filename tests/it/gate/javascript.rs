//! jest, vitest, mocha and node's own runner.

use super::{Case, cases};

const GOOD: &str = "test('good', () => {});";
const BAD: &str = "describe('sum', () => { test('bad', () => { throw new Error('no') }) });";
const EXITS: &str = "test('exits', () => { process.exit(0) });";

fn asserting_script() -> Case {
    Case::new("node test.js")
        .needs("node --version")
        .with("one.js", "module.exports = 1")
        .with("test.js", "require('node:assert').equal(require('./one'), 1)")
}

/// The cases that every runner has, given its command, its filter and the first line of a test file.
macro_rules! runner {
    ($name:ident, $command:literal, $filter:literal, $import:literal, { $($own:tt)* }) => {
        mod $name {
            use super::*;

            fn file(tests: &str) -> String {
                format!("{}\n{tests}", $import)
            }

            fn bare(command: &str) -> Case {
                Case::new(command)
                    .needs(concat!("command -v ", stringify!($name)))
                    .with("package.json", concat!(r#"{"scripts": {"test": "NODE_OPTIONS= "#, $command, r#""}}"#))
            }

            fn project(command: &str) -> Case {
                bare(command).with("z.test.js", &file(GOOD))
            }

            fn plus(command: &str, tests: &str) -> Case {
                project(command).change("a.test.js", &file(tests))
            }

            fn workspace() -> Case {
                let root = bare("npm test --workspaces");
                let script = String::from_utf8(root.base["package.json"].clone()).unwrap();
                ["a", "b"].iter().fold(root.with("package.json", r#"{"workspaces": ["a", "b"]}"#), |case, name| {
                    case.with(&format!("{name}/package.json"), &script).with(&format!("{name}/z.test.js"), &file(GOOD))
                })
            }

            cases! {
                passes_behind_npm: project("npm test") => Passed, "1 test selected; 1 passed";
                fails_unheard: plus(concat!($command, " >/dev/null 2>&1; true"), BAD) => Failed, "a.test.js::sum > bad (1 failed, 1 passed)";
                a_name_has_its_package: workspace().change("a/z.test.js", &file(BAD)) => Failed, "a/z.test.js::sum > bad (1 failed, 1 passed)";
                a_duplicate_is_missed: project($command).with("z.test.js", &file(&GOOD.repeat(2))).change("z.test.js", &file(GOOD))
                    => CouldNotMeasure, "z.test.js::good #2 was removed";
                a_file_does_not_load: plus($command, "require('./nowhere')") => Failed, "cannot be loaded (a.test.js";
                has_no_files: bare($command) => CouldNotMeasure, "no tests were selected";
                a_filter_selects_nothing: project(concat!($command, " ", $filter)) => CouldNotMeasure, "was skipped";
                all_are_skipped: bare($command).with("z.test.js", &file("test.skip('x', () => {})")) => CouldNotMeasure, "was skipped";
                an_unknown_option: project(concat!($command, " --unknown-option")) => CouldNotMeasure, "refused its arguments";
                $($own)*
            }
        }
    };
}

runner!(node, "node --test", "--test-name-pattern=nothing", "const { describe, test } = require('node:test');", {
    an_empty_file_is_no_test: bare("node --test").with("z.test.js", "") => CouldNotMeasure, "no tests were selected";
    a_test_exits: plus("node --test", EXITS) => CouldNotMeasure, "had all run (a.test.js";
    keeps_its_reporter: project("node --test --test-reporter tap | grep '^ok 1'") => Passed, "1 passed";
    forces_its_exit: project("node --test --test-force-exit") => Passed, "1 passed";
    a_script_uses_the_runner: project("node z.test.js") => Passed, "1 test selected; 1 passed";
    a_script_fails: project("node z.test.js").change("z.test.js", &file(&format!("{GOOD}{BAD}"))) => Failed, "z.test.js::sum > bad";
    a_script_only_asserts: asserting_script() => Passed, "1 passed";
    its_assertion_fails: asserting_script().change("one.js", "module.exports = 2") => Failed, "test.js::(the script)";
    the_code_swallows_a_failed_assertion: asserting_script().change("one.js", "process.on('uncaughtException', () => {}); module.exports = 2") => Failed, "test.js::(the script)";
    the_code_exits_ahead_of_the_assertions: asserting_script().change("one.js", "process.exit(0)") => CouldNotMeasure, "process.exit was called";
    a_script_asserts_nothing: asserting_script().with("test.js", "require('./one')") => CouldNotMeasure, "showed no tests";
    a_missing_path: project("node --test nowhere.js") => CouldNotMeasure, "refused its arguments";
});

runner!(jest, "jest", "-t nothing", "", {
    a_test_exits: plus("jest -i", EXITS) => CouldNotMeasure, "had all run";
    runs_on_behind_npx: plus("npx --no -c 'jest --bail -i'", BAD) => Failed, "(1 failed, 1 passed)";
});

runner!(vitest, "vitest --globals", "-t nothing", "", {
    vitest_fails_a_test_that_exits: plus("vitest run --globals", EXITS) => Failed, "a.test.js::exits";
    runs_on: plus("vitest run --globals --bail 1 --no-file-parallelism", &format!("{BAD}{GOOD}")) => Failed, "(1 failed, 2 passed)";
});

mod mocha {
    use super::*;

    const BAD: &str = "describe('sum', () => { it('bad', () => { throw new Error('no') }) });";

    fn project(command: &str) -> Case {
        Case::new(command).needs("command -v mocha").with("test/z.js", "it('good', () => {});")
    }

    cases! {
        passes: project("mocha") => Passed, "1 test selected; 1 passed";
        runs_on: project("mocha --bail").change("test/a.js", &BAD.repeat(2)) => Failed, "(2 failed, 1 passed)";
        fails_in_parallel: project("mocha --parallel --jobs 2").change("test/a.js", BAD) => Failed, "test/a.js::sum > bad (1 failed, 1 passed)";
        starts_node_again: project("mocha --no-warnings --expose-gc") => Passed, "1 test selected; 1 passed";
        a_hook_fails: project("mocha").change("test/a.js", "before(() => { throw new Error('no') })") => Failed, "before all";
        a_file_does_not_load: project("mocha").change("test/a.js", "require('./nowhere')") => Failed, "Cannot find module";
        a_test_exits: project("mocha").change("test/zz.js", "it('exits', () => { process.exit(0) })") => CouldNotMeasure, "had all run";
        a_filter_selects_nothing: project("mocha --grep nothing") => CouldNotMeasure, "no tests were selected";
    }
}
