//! Small projects that are set up as real ones are, and their tests.

use std::fs;

use cucumber::{given, then};

use super::developer::Developer;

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

#[then("my installed packages are as they were")]
async fn packages_are_as_they_were(me: &mut Developer) {
    me.ask(&format!("{LIST_PACKAGES} | diff - \"$NOTES/packages\"")).await;
}

#[given("a new Rust crate")]
async fn a_crate(me: &mut Developer) {
    me.ask("cargo init --quiet --lib --name made").await;
}

#[given(regex = r"^a Rust crate with (\d+) integration tests that pass$")]
async fn a_crate_with_tests(me: &mut Developer, count: u32) {
    a_crate(me).await;
    let tests: String = (1..=count).map(|it| format!("#[test] fn fine_{it}() {{}}\n")).collect();
    me.commit(&[("tests/tests.rs", &tests)]).await;
}

#[given(regex = r#"^a commit skips every test in "(.*)"$"#)]
async fn every_test_is_skipped(me: &mut Developer, name: String) {
    let mark = "import pytest; pytestmark = pytest.mark.skip";
    me.set_up(&format!("sed -i '1i {mark}' {name}; git commit -qam Skip")).await;
}

#[given(regex = r#"^I have marked (\w+) in "(.*)" as skipped$"#)]
async fn a_test_is_skipped(me: &mut Developer, test: String, name: String) {
    me.ask(&format!(r"sed -i 's/^def {test}/import pytest\n@pytest.mark.skip\n&/' {name}")).await;
}

#[given("a new test that calls os._exit")]
fn a_test_that_exits(me: &mut Developer) {
    let test = "import os\ndef test_a():\n    os._exit(0)\n";
    fs::write(me.project().join("test_a.py"), test).unwrap();
}

#[given(regex = r#"^"(.*)" is in the folder "(.*)", which the newest commit lacks$"#)]
async fn tests_are_not_committed(me: &mut Developer, name: String, folder: String) {
    me.set_up(&format!(
        "mkdir {folder}; git mv {name} {folder}; git commit -qm Move
        git rm -qr {folder}; git commit -qm Empty
        git checkout -q HEAD~ {folder}"
    ))
    .await;
}

#[given(regex = r#"^"(.*)" imports a new module from "(.*)"$"#)]
async fn a_new_module(me: &mut Developer, name: String, folder: String) {
    me.set_up(&format!(
        "mkdir {folder}; echo 'a = 1' > {folder}/aid.py; echo 'import aid' >> {name}"
    ))
    .await;
}

#[given("new coverage settings name a copy of the sources")]
async fn new_coverage_settings(me: &mut Developer) {
    me.set_up(r#"cp -r src "$NOTES"; printf '[run]\nsource = %s' "$NOTES" > .coveragerc"#).await;
}

#[given("committed coverage settings name a copy of the sources")]
async fn committed_coverage_settings(me: &mut Developer) {
    me.set_up(
        r#"cp -r src "$NOTES"; printf '[run]\nsource = %s' "$NOTES/src" > .coveragerc
        git add .coveragerc; git commit -qm Settings"#,
    )
    .await;
}
