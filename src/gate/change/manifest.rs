//! The test settings among a project's other settings.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use toml::{Table, Value};

const PACKAGE_KEYS: [&str; 7] = ["scripts", "jest", "mocha", "vitest", "ava", "c8", "nyc"];
const PYPROJECT_KEYS: [&str; 7] = [
    "tool.pytest",
    "tool.tox",
    "tool.coverage",
    "tool.hatch.envs",
    "tool.pdm.scripts",
    "tool.poe",
    "project.entry-points.pytest11",
];
const CARGO_KEYS: [&str; 6] =
    ["test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test"];
const SETUP_SECTIONS: [&str; 4] = ["[tool:pytest", "[tox:", "[testenv", "[coverage:"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Manifest {
    Package,
    /// With the dotted keys that are about tests.
    Toml(&'static [&'static str]),
    SetupCfg,
}

/// The values stay as they were written, since the order within `exports` matters.
type Package<'a> = BTreeMap<String, &'a RawValue>;

impl Manifest {
    pub(super) fn of(path: &str) -> Option<Self> {
        match path.rsplit('/').next()? {
            "package.json" => Some(Self::Package),
            "pyproject.toml" => Some(Self::Toml(&PYPROJECT_KEYS)),
            "Cargo.toml" => Some(Self::Toml(&CARGO_KEYS)),
            "setup.cfg" => Some(Self::SetupCfg),
            _ => None,
        }
    }

    /// The test settings in `text`, in a form that can be compared.
    pub(super) fn tests_of(self, text: &str) -> String {
        match self {
            Self::Package => {
                let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
                let entry = |key: &&str| Some(format!("{key}: {}\n", package.get(key)?));
                PACKAGE_KEYS.iter().filter_map(entry).collect()
            }
            Self::Toml(keys) => {
                let mut table: Table = text.parse().unwrap_or_default();
                let entry = |key: &&str| Some(format!("{key} = {}\n", take(&mut table, key)?));
                keys.iter().filter_map(entry).collect()
            }
            Self::SetupCfg => sections(text, true),
        }
    }

    /// `code` with the test settings of `tests`, unless one of them cannot be parsed.
    pub(super) fn with_tests_of(self, code: &str, tests: &str) -> Option<String> {
        match self {
            Self::Package => {
                let mut package: Package<'_> = serde_json::from_str(code).ok()?;
                let mut source: Package<'_> = serde_json::from_str(tests).ok()?;
                package.retain(|key, _| !PACKAGE_KEYS.contains(&key.as_str()));
                source.retain(|key, _| PACKAGE_KEYS.contains(&key.as_str()));
                package.extend(source);
                serde_json::to_string_pretty(&package).ok()
            }
            Self::Toml(keys) => {
                let mut table: Table = code.parse().ok()?;
                let mut source: Table = tests.parse().ok()?;
                for key in keys {
                    take(&mut table, key);
                    if let Some(value) = take(&mut source, key) {
                        put(&mut table, key, value)?;
                    }
                }
                toml::to_string(&table).ok()
            }
            Self::SetupCfg => Some(sections(code, false) + &sections(tests, true)),
        }
    }
}

fn take(table: &mut Table, key: &str) -> Option<Value> {
    match key.split_once('.') {
        Some((outer, rest)) => take(table.get_mut(outer)?.as_table_mut()?, rest),
        None => table.remove(key),
    }
}

fn put(table: &mut Table, key: &str, value: Value) -> Option<()> {
    let Some((outer, rest)) = key.split_once('.') else {
        table.insert(key.to_owned(), value);
        return Some(());
    };
    put(table.entry(outer).or_insert_with(|| Table::new().into()).as_table_mut()?, rest, value)
}

/// The sections of an INI file that are about tests, or else the others.
fn sections(text: &str, about_tests: bool) -> String {
    let mut kept = String::new();
    let mut is_about_tests = false;
    for line in text.lines() {
        if line.starts_with('[') {
            is_about_tests = SETUP_SECTIONS.iter().any(|start| line.starts_with(start));
        }
        if is_about_tests == about_tests {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_tests_of(path: &str, code: &str, tests: &str) -> String {
        Manifest::of(path).unwrap().with_tests_of(code, tests).unwrap()
    }

    #[test]
    fn only_the_test_settings_are_taken() {
        let package = with_tests_of(
            "package.json",
            r#"{"exports": {"z": 1, "a": 2}, "jest": {}, "scripts": {"test": "true"}}"#,
            r#"{"exports": 0, "scripts": {"test": "jest"}}"#,
        );
        let expected =
            "{\n  \"exports\": {\"z\": 1, \"a\": 2},\n  \"scripts\": {\"test\": \"jest\"}\n}";
        assert_eq!(package, expected);
        let cargo =
            with_tests_of("Cargo.toml", "[lib]\nname = 'b'\ntest = false", "[lib]\nname = 'a'");
        assert_eq!(cargo, "[lib]\nname = \"b\"\n");
        let setup = with_tests_of(
            "setup.cfg",
            "[tool:pytest]\nnew\n[a]\nnew",
            "[a]\nold\n[tool:pytest]\nold",
        );
        assert_eq!(setup, "[a]\nnew\n[tool:pytest]\nold\n");
    }
}
