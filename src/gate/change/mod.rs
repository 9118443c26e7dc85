//! What a change does to a project's files, separating its tests from its code.

mod doctest;
mod kind;
mod manifest;
mod rust;
mod support;
mod test_file;

use std::collections::BTreeSet;

pub(super) use self::{kind::FileKind, rust::test_lines as rust_test_lines, test_file::TestFile};
use self::{support::Support, test_file::Layout};
use crate::{
    changeset::ChangesetStore,
    plan::{
        error::Result,
        record::{Changeset, Settings},
    },
};

/// planloom reads these itself, so no test depends on the tree's copy.
const PLANLOOM_SETTINGS: [&str; 2] = ["planloom.toml", ".worktreeinclude"];

/// Files that may name the scripts by which the tests are run.
const LAUNCHERS: [&str; 4] = ["package.json", "Makefile", "justfile", "tox.ini"];

pub(super) struct Change<'a> {
    changesets: &'a dyn ChangesetStore,
    /// From the base to the tree under test.
    pub trees: Changeset,
    /// The paths that differ between them.
    pub paths: Vec<String>,
    /// The folder that the test command runs in, with a slash at its end. The top is empty.
    folder: String,
}

impl<'a> Change<'a> {
    pub(super) async fn new(
        changesets: &'a dyn ChangesetStore,
        trees: Changeset,
        folder: &str,
    ) -> Result<Self> {
        let folder = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        Ok(Self { changesets, paths: changesets.paths(&trees).await?, trees, folder })
    }

    /// The changed paths that could matter to a test.
    pub(super) fn project_paths(&self) -> impl Iterator<Item = &String> {
        self.paths
            .iter()
            .filter(|path| !PLANLOOM_SETTINGS.contains(&self.relative_to_command(path)))
    }

    /// `path` as the test command would name it.
    fn relative_to_command<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.folder).unwrap_or(path)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.project_paths().next().is_none()
    }

    /// A file at the base, and in the tree under test.
    pub(super) async fn contents(&self, path: &str) -> Result<[Option<Vec<u8>>; 2]> {
        let read = |tree| self.changesets.read(tree, path);
        Ok(tokio::try_join!(read(&self.trees.input), read(&self.trees.output))?.into())
    }

    /// As [`Self::contents`]. A file that is missing has no text.
    pub(super) async fn texts(&self, path: &str) -> Result<[String; 2]> {
        let contents = self.contents(path).await?;
        Ok(contents.map(|bytes| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()))
    }

    /// The files whose tests, or test settings, differ.
    ///
    /// `command` is the test command. `files_with_tests` are the files that a runner found tests in.
    pub(super) async fn test_files(
        &self,
        command: &str,
        files_with_tests: &BTreeSet<&str>,
    ) -> Result<Vec<TestFile>> {
        let mut launchers = None;
        let mut files = Vec::new();
        for path in self.project_paths() {
            let mut kind = FileKind::of(path);
            if kind == FileKind::Other && kind::may_be_a_test_script(path) {
                // Read once, and only if some file needs it.
                let text = match &launchers {
                    Some(text) => text,
                    None => launchers.insert(self.launchers(command).await?),
                };
                if kind::names_file(text, self.relative_to_command(path)) {
                    kind = FileKind::TestSettings;
                }
            }
            let holds_tests = files_with_tests.contains(path.as_str());
            if kind == FileKind::Other && !holds_tests && !path.ends_with(".py") {
                continue;
            }
            let [old, new] = self.contents(path).await?;
            let Some(layout) = Layout::of(path, kind, holds_tests, [&old, &new]) else { continue };
            let file = TestFile { path: path.clone(), kind, layout, old, new, is_guessed: false };
            if file.has_changed_tests() {
                files.push(file);
            }
        }
        files.extend(self.support_files(&files).await?);
        Ok(files)
    }

    /// The changed files, other than the `known` ones, that seem to serve only the tests.
    async fn support_files(&self, known: &[TestFile]) -> Result<Vec<TestFile>> {
        let is_known = |path: &String| known.iter().any(|file| file.path == *path);
        let paths =
            self.project_paths().filter(|path| support::may_be_support(path) && !is_known(path));
        let paths: Vec<_> = paths.collect();
        let mut files = Vec::new();
        // If nothing else has changed, then with its old version the tree is the base.
        if paths.is_empty() || self.project_paths().count() == 1 {
            return Ok(files);
        }
        let mut support = Support::new(self.changesets, &self.trees, &paths).await?;
        for path in paths {
            if support.includes(path, &self.texts(path).await?).await? {
                let [old, new] = self.contents(path).await?;
                let path = path.clone();
                files.push(TestFile {
                    path,
                    kind: FileKind::Tests,
                    layout: Layout::Whole,
                    old,
                    new,
                    is_guessed: true,
                });
            }
        }
        Ok(files)
    }

    /// The test command, and the base's files that it may go through.
    async fn launchers(&self, command: &str) -> Result<String> {
        let mut text = command.to_owned();
        for name in LAUNCHERS {
            let path = format!("{}{name}", self.folder);
            let content = self.changesets.read(&self.trees.input, &path).await?.unwrap_or_default();
            text += &format!("\n{}", String::from_utf8_lossy(&content));
        }
        Ok(text)
    }
}

/// The part of `changeset` that changes tests and test settings. `known` are files that hold some.
pub(crate) async fn only_tests(
    changesets: &dyn ChangesetStore,
    changeset: Changeset,
    settings: &Settings,
    known: &[String],
) -> Result<Changeset> {
    let command = settings.test.as_ref().map_or("", |test| &test.command);
    let folder = settings.folder.as_deref().unwrap_or_default();
    let change = Change::new(changesets, changeset, folder).await?;
    let files_with_tests = known.iter().map(String::as_str).collect();
    let mut tree = change.trees.input.clone();
    for file in change.test_files(command, &files_with_tests).await? {
        tree = changesets.write(&tree, &file.path, file.as_shown().as_deref()).await?;
    }
    Ok(Changeset::new(change.trees.input, tree))
}
