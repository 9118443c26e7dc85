//! How each test runner is made to show its results, with no flag from the user.
//!
//! Every probe is in place for every run. A runner is thus known by what it does, not by the text
//! of the command, and is found behind `make`, a script or another runner.

mod cargo;
mod clues;
mod go;
mod javascript;
mod junit;
mod nextest;
mod pytest;
mod reports;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::evidence::Evidence;
use crate::domain::{error::Result, record::TestSettings};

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

/// The probes for a run that is about to start in `tree`.
pub(super) fn probes(settings: &TestSettings, tree: &Path) -> Result<Vec<Box<dyn Probe>>> {
    let mut probes: Vec<Box<dyn Probe>> = vec![
        Box::<pytest::Pytest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<go::Go>::default(),
        Box::<javascript::JavaScript>::default(),
        Box::<clues::Clues>::default(),
    ];
    // It comes last, to see which tests the others have shown.
    if let Some(glob) = &settings.junit {
        probes.push(Box::new(reports::Reports::new(glob, tree)?));
    }
    Ok(probes)
}

/// The files in `folder`, each of which records one run of a runner.
fn sessions(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
