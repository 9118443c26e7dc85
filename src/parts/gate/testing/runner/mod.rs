//! How each test runner is made to show its results, with no flag from the user.
//!
//! Every probe is in place for every run. A runner is thus known by what it does, not by the text
//! of the command, and is found behind `make`, a script or another runner.

mod cargo;
mod clues;
mod junit;
mod pytest;

use std::{io, path::Path};

use super::evidence::Evidence;

/// The folders of one run.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    /// The tree under test: `$PLANLOOM_TREE`.
    pub tree: &'a Path,
    /// A fresh folder outside it: `$PLANLOOM_REPORTS`.
    pub reports: &'a Path,
}

/// Watches one run for one runner.
pub(super) trait Probe: Send {
    /// The name and text of each file that it needs in the folder of reports.
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Lines of shell that set the environment of the test command.
    fn setup(&self) -> &'static str {
        ""
    }

    /// Is shown each line of the output.
    fn line(&mut self, line: &str);

    /// Whether `line` ends an account of failures, which tests that pass later would push out of view.
    fn ends_failures(&self, _line: &str) -> bool {
        false
    }

    /// Adds what it saw, once the run is over.
    fn report(self: Box<Self>, places: Places<'_>, evidence: &mut Evidence) -> io::Result<()>;
}

pub(super) fn probes() -> Vec<Box<dyn Probe>> {
    vec![
        Box::<pytest::Pytest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<clues::Clues>::default(),
    ]
}
