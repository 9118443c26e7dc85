//! Small projects that are set up as real ones are, and the steps that change them.

use std::fs;

use cucumber::{given, then, when};

use super::Developer;

const PYTHON: [(&str, &str); 4] = [
    (".gitignore", "__pycache__/\n.venv/\n_version.py\n"),
    ("pyproject.toml", "[project]\nname = 'kettle'\n"),
    ("src/kettle/__init__.py", "def boil():\n    return 100\n"),
    (
        "test_kettle.py",
        "import unittest, kettle\n\nclass Kettle(unittest.TestCase):\n    def test_boil(self):\n        self.assertEqual(kettle.boil(), 100)\n",
    ),
];

const WORKSPACE: [(&str, &str); 5] = [
    (".gitignore", "node_modules/\ndist/\n"),
    ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}"#),
    ("packages/oven/package.json", r#"{"name": "oven", "version": "1.0.0"}"#),
    ("packages/oven/index.js", "exports.heat = () => 200;\n"),
    (
        "oven.test.js",
        "require('timer');\nrequire('node:test')('heats', () => require('node:assert').equal(require('oven').heat(), 200));\n",
    ),
];

const BUILT: [(&str, &str); 4] = [
    (".gitignore", "dist/\n"),
    (
        "package.json",
        r#"{"scripts": {"build": "mkdir -p dist && cp src/*.js dist", "test": "node --test"}}"#,
    ),
    ("src/index.js", "exports.heat = () => 200;\n"),
    (
        "oven.test.js",
        "require('node:test')('heats', () => require('node:assert').equal(require('./dist').heat(), 200));\n",
    ),
];

/// Writes `$NOTES/spout-1-py3-none-any.whl`, a package that needs no network.
const MAKE_WHEEL: &str = r#"cd "$NOTES"; mkdir spout-1.dist-info; touch spout.py spout-1.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: spout\nVersion: 1\n' > spout-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > spout-1.dist-info/WHEEL
python3 -m zipfile -c spout-1-py3-none-any.whl spout.py spout-1.dist-info"#;

/// Lists each installed file, with its contents' checksum.
const LIST_PACKAGES: &str =
    "find .venv ../venv node_modules -type f 2>/dev/null | sort | xargs cksum";

impl Developer {
    async fn commit(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            let path = self.project().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        self.ask("git add -A && git commit -qm 'Add the project'").await;
    }

    async fn remember_packages(&self) {
        self.ask(&format!("{LIST_PACKAGES} > \"$NOTES/packages\"")).await;
    }
}

#[given(
    regex = r#"^a Python project, installed for editing in the (active|inactive) environment "(.*)"$"#
)]
async fn a_python_project(me: &mut Developer, state: String, venv: String) {
    me.commit(&PYTHON).await;
    me.ask(&format!(
        r#"python3 -m venv --without-pip {venv} && packages=$(echo {venv}/lib/*/site-packages) &&
        echo "$(pwd -P)/src" > $packages/kettle.pth && touch $packages/water.py"#
    ))
    .await;
    me.ask(MAKE_WHEEL).await;
    me.remember_packages().await;
    if state == "active" {
        me.active_venv = Some(me.project().join(venv));
    }
}

/// The stand-in answers `poetry env info --path` as Poetry does.
#[given("its environment is one that Poetry knows of")]
async fn poetry_knows_it(me: &mut Developer) {
    me.commit(&[("poetry.lock", "")]).await;
    me.ask(
        r#"mkdir -p "$NOTES/bin"; cd "$NOTES/bin"
        printf '#!/bin/sh\n[ "$*" = "env info --path" ] && echo "$NOTES/../venv"\n' > poetry; chmod +x poetry"#,
    )
    .await;
}

#[given(regex = "^an npm workspace, whose packages are installed with (relative|absolute) links$")]
async fn a_workspace(me: &mut Developer, links: String) {
    me.commit(&WORKSPACE).await;
    let top = if links == "absolute" { "$(pwd -P)" } else { ".." };
    me.ask(&format!(
        r#"mkdir -p node_modules/timer && touch node_modules/timer/index.js &&
        ln -s "{top}/packages/oven" node_modules/oven"#
    ))
    .await;
    me.remember_packages().await;
}

#[given("a JavaScript project whose tests load its build, which git ignores")]
async fn a_built_project(me: &mut Developer) {
    me.commit(&BUILT).await;
    me.ask("cp -r src dist").await;
}

/// Counts its runs outside the tree. `runs` are the ones, from 1, in which it fails.
#[given(regex = r#"^(a committed|a new) test that fails only in the runs "(.*)"$"#)]
async fn a_flaky_test(me: &mut Developer, which: String, runs: String) {
    let test = format!(
        "import os\n\ndef test_luck():\n    with open(os.environ['NOTES'] + '/luck', 'a') as marks:\n        \
        assert marks.write('x') and marks.tell() not in [{runs}]\n"
    );
    if which == "a committed" {
        me.commit(&[("test_luck.py", &test)]).await;
    } else {
        fs::write(me.project().join("test_luck.py"), test).unwrap();
    }
}

#[given(expr = "I have replaced {string} with {string} in {string}")]
#[when(expr = "I have replaced {string} with {string} in {string}")]
fn i_have_replaced(me: &mut Developer, old: String, new: String, name: String) {
    let path = me.project().join(name);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(&old), "{text}");
    fs::write(path, text.replace(&old, &new)).unwrap();
}

#[given(regex = "^a plan whose step runs `(.*?)`(?: and checks `(.*)`)?$")]
fn a_one_step_plan(me: &mut Developer, shell: String, check: String) {
    let check = if check.is_empty() { check } else { format!("  check: `{check}`\n") };
    let plan = format!("- [ ] Work\n  shell: `{shell}`\n{check}");
    fs::write(me.scratch.path().join("plan.md"), plan).unwrap();
}

#[when(regex = "^I run `(.*)` in the plan's checkout, with its environment$")]
async fn i_run_in_the_checkout(me: &mut Developer, command: String) {
    me.last = me.run("planloom checkout last --json").await;
    let checkout = me.document();
    let script = format!("cd {} && . {} && {command}", checkout["path"], checkout["environment"]);
    me.last = me.run(&script).await;
}

#[then("my installed packages are as they were")]
async fn packages_are_as_they_were(me: &mut Developer) {
    me.ask(&format!("{LIST_PACKAGES} | diff - \"$NOTES/packages\"")).await;
}

#[then(regex = "^(nothing|the work) has landed$")]
async fn has_landed(me: &mut Developer, what: String) {
    let landed = me.ask("git log --format=%B").await.contains("Planloom-");
    assert_eq!(landed, what == "the work", "{:#?}", me.last);
}

#[then(expr = "the note {string} has {int} line(s)")]
fn the_note_has_lines(me: &mut Developer, name: String, count: usize) {
    let text = fs::read_to_string(me.scratch.path().join("notes").join(name)).unwrap_or_default();
    assert_eq!(text.lines().count(), count, "{text}");
}

#[then(expr = "the note {string} says {string}")]
fn the_note_says(me: &mut Developer, name: String, words: String) {
    let text = fs::read_to_string(me.scratch.path().join("notes").join(name)).unwrap();
    assert!(text.contains(&words), "{text}");
}
