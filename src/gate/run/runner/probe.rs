//! What every runner's reader has in common.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::gate::run::evidence::Evidence;

/// The folders of one run.
#[derive(Clone, Copy)]
pub(crate) struct RunFolders<'a> {
    /// The tree under test: `$PLANLOOM_TREE`.
    pub tree: &'a Path,
    /// A fresh folder outside it: `$PLANLOOM_REPORTS`.
    pub reports: &'a Path,
}

/// Watches one run for one runner.
pub(crate) trait Probe: Send {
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
    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()>;
}

/// The files in `folder`, each of which records one run of a runner.
pub(super) fn record_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
