//! A changed file that holds tests, and its versions with the code of one side and the tests of the other.

use super::{doctest, kind::FileKind, manifest::Manifest, rust};

/// Where in a file its tests are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Whole,
    Manifest(Manifest),
    Rust,
    Docstrings,
}

type Content = Option<Vec<u8>>;

impl Layout {
    /// `holds_tests` is whether a runner found any in the file. `sides` are its two versions.
    pub(super) fn of(
        path: &str,
        kind: FileKind,
        holds_tests: bool,
        sides: [&Content; 2],
    ) -> Option<Self> {
        let mentions = |needle: &str| sides.iter().any(|side| text(side).contains(needle));
        match kind {
            FileKind::Tests | FileKind::TestSettings => Some(Self::Whole),
            FileKind::Manifest => Manifest::of(path).map(Self::Manifest),
            FileKind::Rust => Some(Self::Rust),
            FileKind::Other if path.ends_with(".py") && mentions(">>>") => Some(Self::Docstrings),
            // Such a file is mostly code, which must stay as the change has it.
            FileKind::Other if mentions("import.meta.vitest") => None,
            FileKind::Other => holds_tests.then_some(Self::Whole),
        }
    }
}

#[derive(Debug)]
pub(crate) struct TestFile {
    pub path: String,
    pub kind: FileKind,
    pub(super) layout: Layout,
    pub(super) old: Content,
    pub(super) new: Content,
    /// Whether it only seems to serve the tests, and so may be code after all.
    pub is_guessed: bool,
}

impl TestFile {
    /// The tests alone, at the base and with the change.
    pub(crate) fn tests(&self) -> [Vec<u8>; 2] {
        [&self.old, &self.new].map(|content| match self.layout {
            Layout::Whole => content.clone().unwrap_or_default(),
            Layout::Manifest(manifest) => manifest.tests_of(&text(content)).into(),
            Layout::Rust => rust::tests_of(&text(content)).into(),
            Layout::Docstrings => doctest::tests_of(&text(content)).into(),
        })
    }

    /// An empty file counts too: a new `__init__.py` changes how tests are imported.
    pub(super) fn has_changed_tests(&self) -> bool {
        let [old, new] = self.tests();
        self.is_only_tests() || old != new
    }

    pub(crate) fn is_only_tests(&self) -> bool {
        self.layout == Layout::Whole
    }

    /// Whether it alters tests that the base has, or how the tests run.
    pub(crate) fn alters_existing_tests(&self) -> bool {
        let [old, _] = self.tests();
        matches!(self.kind, FileKind::TestSettings | FileKind::Manifest) || !old.is_empty()
    }

    /// The change's code with the base's tests.
    pub(crate) fn with_old_tests(&self) -> Content {
        self.combine(&self.new, &self.old)
    }

    /// The base's code with the change's tests.
    pub(crate) fn with_new_tests(&self) -> Content {
        match self.layout {
            // The new tests may need the new dependencies.
            Layout::Manifest(_) => self.new.clone(),
            _ => self.combine(&self.old, &self.new),
        }
    }

    /// What a person is shown as the new version, in a diff of the tests.
    pub(super) fn as_shown(&self) -> Content {
        if self.old.is_some() && self.new.is_some() {
            self.with_new_tests()
        } else {
            self.new.clone()
        }
    }

    /// The code of one version with the tests of the other. If that cannot be made, `code` as it is.
    fn combine(&self, code: &Content, tests: &Content) -> Content {
        let combined = match self.layout {
            Layout::Whole => return tests.clone(),
            _ if code.is_none() => return None,
            // A new package in a workspace must keep the scripts that the others are run by.
            Layout::Manifest(Manifest::Package) if tests.is_none() => None,
            Layout::Manifest(manifest) => manifest.with_tests_of(&text(code), &text(tests)),
            Layout::Rust => rust::with_tests_of(&text(code), &text(tests)),
            Layout::Docstrings => Some(doctest::with_tests_of(&text(code), &text(tests))),
        };
        combined.map(String::into_bytes).or_else(|| code.clone())
    }
}

fn text(content: &Content) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(content.as_deref().unwrap_or_default());
    text.into_owned()
}
