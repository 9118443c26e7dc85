//! Files that serve the tests though their paths do not say so: set-up files, helpers and data.
//!
//! This is a guess from what the base's files mention. A wrong guess costs one more run of the
//! tests, and can hide nothing: see `OriginalResults::run`.

use std::path::Path;

use super::{kind::FileKind, manifest::Manifest};
use crate::{
    changeset::ChangesetStore,
    plan::{error::Result, record::Changeset},
};

const SOURCES: [&str; 12] =
    ["py", "go", "js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "rs", "java"];
const DOCUMENTS: [&str; 4] = ["md", "rst", "adoc", "lock"];
/// A source file with one of these makes assertions or mocks.
const SIGNS_OF_A_HELPER: [&str; 9] =
    ["assert", "\"testing\"", "pytest", "unittest", "expect(", "jest.", "vitest", "sinon", "chai"];
/// In a runner's settings, a file that is named soon after one of these is loaded ahead of the tests.
const LOADING_KEYS: [&str; 9] = [
    "setup",
    "require",
    "plugins",
    "preset",
    "environment",
    "transform",
    "mapper",
    "resolver",
    "runner",
];
/// In a script, a file that follows one of these is run.
const RUNNING_WORDS: [&str; 9] =
    ["node", "tsx", "ts-node", "python", "python3", "-r", "--require", "--import", "-p"];
/// How many words before a file's name are searched for one of the `LOADING_KEYS`.
const KEY_REACH: usize = 6;
/// How many changed files are looked for in the base, at one search each.
const MOST_SEARCHES: usize = 100;

pub(super) struct Support<'a> {
    changesets: &'a dyn ChangesetStore,
    trees: &'a Changeset,
    /// Each file of test settings at the base: its folder, and the words of its part about tests.
    settings: Vec<(String, Vec<String>)>,
    searches: usize,
}

impl<'a> Support<'a> {
    /// Reads the settings in the folders above any of `paths`.
    pub(super) async fn new(
        changesets: &'a dyn ChangesetStore,
        trees: &'a Changeset,
        paths: &[&String],
    ) -> Result<Self> {
        let mut settings = Vec::new();
        for path in changesets.list(&trees.input).await? {
            let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            let kind = FileKind::of(&path);
            let is_settings = matches!(kind, FileKind::TestSettings | FileKind::Manifest);
            let is_near =
                path.ends_with("conftest.py") || paths.iter().any(|it| it.starts_with(folder));
            if is_settings && is_near {
                let content = changesets.read(&trees.input, &path).await?.unwrap_or_default();
                let text = String::from_utf8_lossy(&content);
                let text = Manifest::of(&path).map_or(text.to_string(), |it| it.tests_of(&text));
                settings.push((folder.to_owned(), words(&text)));
            }
        }
        Ok(Self { changesets, trees, settings, searches: 0 })
    }

    /// Whether a changed file, with these two texts, serves only the tests.
    pub(super) async fn includes(&mut self, path: &str, [old, new]: &[String; 2]) -> Result<bool> {
        let runner = |text: &'_ str| {
            text.lines().find(|it| it.starts_with("TEST_RUNNER")).map(str::to_owned)
        };
        if runner(old) != runner(new) || self.is_loaded_by_settings(path) {
            return Ok(true);
        }
        let is_helper = SIGNS_OF_A_HELPER.iter().any(|sign| old.contains(sign));
        if old.is_empty() || (is_source(path) && !is_helper) || self.searches == MOST_SEARCHES {
            return Ok(false);
        }
        self.searches += 1;
        let mut users = self.changesets.files_with_word(&self.trees.input, name_of(path)).await?;
        let is_same_package = |user: &str| {
            path.ends_with(".go") && Path::new(user).parent() == Path::new(path).parent()
        };
        users.retain(|user| user != path && is_source(user) && !is_same_package(user));
        Ok(!users.is_empty() && users.iter().all(|user| !FileKind::of(user).is_code()))
    }

    fn is_loaded_by_settings(&self, path: &str) -> bool {
        self.settings.iter().any(|(folder, words)| {
            let relative = path.strip_prefix(folder).unwrap_or(path);
            let bare = relative.rsplit_once('.').map_or(relative, |(bare, _)| bare);
            let names = [relative, bare, &bare.replace('/', ".")];
            (1..words.len())
                .any(|at| names.contains(&words[at].as_str()) && loads_next_word(&words[..at]))
        })
    }
}

/// Whether a file that is named right after the words `before` is run or loaded.
fn loads_next_word(before: &[String]) -> bool {
    if before.last().is_some_and(|word| RUNNING_WORDS.contains(&word.as_str())) {
        return true;
    }
    let nearest = before.iter().rev().take(KEY_REACH);
    // An import of the code under test may follow such a key by chance.
    let mut nearest = nearest.take_while(|word| !matches!(word.as_str(), "import" | "from"));
    nearest.any(|word| LOADING_KEYS.iter().any(|key| word.to_lowercase().contains(key)))
}

/// Whether a change to `path` could be one to a helper, a set-up file or data.
pub(super) fn may_be_support(path: &str) -> bool {
    FileKind::of(path) == FileKind::Other && !DOCUMENTS.contains(&extension(path))
}

fn is_source(path: &str) -> bool {
    SOURCES.contains(&extension(path))
}

fn extension(path: &str) -> &str {
    Path::new(path).extension().and_then(|it| it.to_str()).unwrap_or_default()
}

/// The word by which other files would refer to `path`.
fn name_of(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let file = parts.next().unwrap_or(path);
    let stem = file.split('.').next().unwrap_or(file);
    match parts.next() {
        _ if !is_source(path) => file,
        Some(folder) if path.ends_with(".go") || matches!(stem, "index" | "__init__") => folder,
        _ => stem,
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`;&|()[]{}=,:".contains(c));
    let words = words.map(|word| word.trim_start_matches("<rootDir>/").trim_start_matches("./"));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
