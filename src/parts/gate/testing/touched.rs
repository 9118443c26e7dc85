//! Which files hold tests, and which of those a change alters. Weakening a test is the easy way to green.

use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use super::judge::Comparison;
use crate::domain::error::Result;

const TEST_FILES: &str = "**/{test/**,tests/**,__tests__/**,__snapshots__/**,spec/**,testdata/**,\
    test_*,*_test.*,*_tests.*,*-test.*,*.test.*,*.spec.*,*_spec.*,*Test.java,test.*,tests.*}";
const TEST_SETTINGS: &str = "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,noxfile.py,.coveragerc,\
    nextest.toml,jest.config.*,jest.setup.*,vitest.config.*,vitest.workspace.*,.mocharc.*}";
/// Files in which only the paragraphs that speak of tests are test settings.
const GENERAL_SETTINGS: &str = "**/{Cargo.toml,.cargo/config.toml,pyproject.toml,setup.cfg,package.json,\
    vite.config.*,Makefile,justfile,planloom.toml}";

static KINDS: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = [TEST_FILES, TEST_SETTINGS, GENERAL_SETTINGS]
        .map(|glob| globset::GlobBuilder::new(glob).literal_separator(true).build());
    GlobSet::new(globs.into_iter().flatten().collect::<Vec<Glob>>()).unwrap_or_default()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Tests,
    TestSettings,
    GeneralSettings,
    /// Rust's unit tests sit in the file that they test.
    Rust,
    Other,
}

impl Kind {
    /// What a file is, by its path.
    pub(super) fn of(path: &str) -> Self {
        match KINDS.matches(path).into_iter().max() {
            Some(0) => Self::Tests,
            Some(1) => Self::TestSettings,
            Some(_) => Self::GeneralSettings,
            None if path.ends_with(".rs") => Self::Rust,
            None => Self::Other,
        }
    }

    pub(super) fn is_code(self) -> bool {
        matches!(self, Self::Rust | Self::Other)
    }

    /// The part of such a file that holds tests, or decides how they run.
    pub(super) fn test_part(self, text: &str) -> String {
        let is_marked = |text: &str, marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        match self {
            Self::Tests | Self::TestSettings => text.to_owned(),
            Self::GeneralSettings => {
                let parts = text.split(if text.starts_with('{') { "\n" } else { "\n\n" });
                parts
                    .filter(|part| is_marked(part, &["test", "jest", "coverage"]))
                    .map(|part| part.trim_end_matches([',', '\n']))
                    .collect()
            }
            Self::Rust => {
                let lines = text.split_inclusive('\n');
                lines
                    .skip_while(|line| !is_marked(line, &["#[cfg(test)]", "#[test]", "::test]"]))
                    .collect()
            }
            Self::Other => String::new(),
        }
    }
}

/// The tests that the base has and the change alters, and the test settings that it alters or adds.
pub(super) async fn touched(comparison: &Comparison<'_>) -> Result<Vec<String>> {
    let mut touched = Vec::new();
    for (path, kind) in comparison.changed.iter().map(|path| (path, Kind::of(path))) {
        if kind == Kind::Other {
            continue;
        }
        let [old, new] =
            comparison.sides(path).await?.map(|text| kind.test_part(&text.unwrap_or_default()));
        let is_setting = matches!(kind, Kind::TestSettings | Kind::GeneralSettings);
        if old != new && (is_setting || !old.is_empty()) {
            touched.push(path.clone());
        }
    }
    Ok(touched)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_path() {
        for (path, kind) in [
            ("tests/deep/helpers.py", Kind::Tests),
            ("pkg/test_io.py", Kind::Tests),
            ("io_test.go", Kind::Tests),
            ("web/a.spec.ts", Kind::Tests),
            ("tests/conftest.py", Kind::TestSettings),
            ("web/package.json", Kind::GeneralSettings),
            ("src/contest.rs", Kind::Rust),
            ("test_data_loader/main.py", Kind::Other),
        ] {
            assert_eq!(Kind::of(path), kind, "{path}");
        }
    }

    #[test]
    fn only_the_test_part_of_a_mixed_file_counts() {
        let rust = Kind::Rust.test_part("fn a() {}\n#[cfg(test)]\nmod tests {}\n");
        assert_eq!(rust, "#[cfg(test)]\nmod tests {}\n");
        let toml = Kind::GeneralSettings
            .test_part("[project]\nname = 'a'\n\n[tool.pytest]\naddopts = '-x'\n");
        assert_eq!(toml, "[tool.pytest]\naddopts = '-x'");
    }
}
