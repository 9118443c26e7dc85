//! What a file is to the tests, by its path.

use std::sync::LazyLock;

use globset::{Glob, GlobBuilder, GlobSet};

const TESTS: &str = "**/{test/**,tests/**,__tests__/**,spec/**,e2e/**,\
    __snapshots__/**,snapshots/**,__mocks__/**,__fixtures__/**,fixtures/**,testdata/**,\
    test_*,test-*.*,*_test.*,*_tests.*,*-test.*,*.test.*,*.spec.*,*_spec.*,*Test.java,test.*,tests.*,\
    *.snap,*.ambr,*.golden}";
const TEST_SETTINGS: &str = "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,tox.toml,\
    noxfile.py,runtests.*,run_tests.*,run-tests.*,sitecustomize.py,usercustomize.py,.coveragerc,\
    nextest.toml,.cargo/config,.cargo/config.toml,\
    jest.config.*,jest.setup.*,jest-setup.*,setupTests.*,vitest.config.*,vitest.setup.*,vitest.workspace.*,\
    vite.config.*,.mocharc,.mocharc.*,.npmrc,Makefile,makefile,GNUmakefile,justfile}";
const MANIFESTS: &str = "**/{Cargo.toml,pyproject.toml,setup.cfg,package.json}";
/// Installed packages have tests of their own, which are not the project's.
const INSTALLED: &str = "**/{node_modules,site-packages}/**";

/// Of the patterns that match a path, the last one counts.
const PATTERNS: [(&str, FileKind); 4] = [
    (MANIFESTS, FileKind::Manifest),
    (TESTS, FileKind::Tests),
    (TEST_SETTINGS, FileKind::TestSettings),
    (INSTALLED, FileKind::Other),
];

static KINDS: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = PATTERNS.map(|(glob, _)| GlobBuilder::new(glob).literal_separator(true).build());
    GlobSet::new(globs.into_iter().flatten().collect::<Vec<Glob>>()).unwrap_or_default()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// Tests, and their snapshots, mocks and data.
    Tests,
    /// What decides how the tests run.
    TestSettings,
    /// A project's settings, of which some are about tests.
    Manifest,
    /// Rust's unit tests sit in the file that they test.
    Rust,
    Other,
}

impl FileKind {
    pub(crate) fn of(path: &str) -> Self {
        match KINDS.matches(path).into_iter().max() {
            Some(pattern) => PATTERNS[pattern].1,
            None if path.ends_with(".rs") => Self::Rust,
            None => Self::Other,
        }
    }

    pub(crate) fn is_code(self) -> bool {
        matches!(self, Self::Rust | Self::Other)
    }
}

/// Whether the file would be part of how the tests run, if the test command went through it.
pub(super) fn may_be_a_test_script(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_shell =
        !name.contains('.') || [".sh", ".bash", ".mk"].iter().any(|it| name.ends_with(it));
    let has_telling_name = ["test", "check", "setup"].iter().any(|word| name.contains(word));
    is_shell || (has_telling_name && name != "setup.py")
}

/// Whether `text` has `path` as a word of its own.
pub(super) fn names_file(text: &str, path: &str) -> bool {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`;&|()=,".contains(letter));
    words
        .map(|word| word.trim_start_matches("<rootDir>/").trim_start_matches("./"))
        .any(|it| it == path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_path() {
        for (path, kind) in [
            ("tests/deep/helpers.py", FileKind::Tests),
            ("tests/sample/package.json", FileKind::Tests),
            ("pkg/test_io.py", FileKind::Tests),
            ("io_test.go", FileKind::Tests),
            ("web/a.spec.ts", FileKind::Tests),
            ("lib/__mocks__/db.js", FileKind::Tests),
            ("tests/conftest.py", FileKind::TestSettings),
            ("web/package.json", FileKind::Manifest),
            ("src/contest.rs", FileKind::Rust),
            ("test_data_loader/main.py", FileKind::Other),
            ("node_modules/a/test/a.js", FileKind::Other),
        ] {
            assert_eq!(FileKind::of(path), kind, "{path}");
        }
    }
}
