//! Tells a test that fails for want of its subject from one that fails by an assertion.

use std::{io, path::Path};

use super::super::run::files::{find, glob, lines};

/// What runners print when a test fails for want of a name, a file or a body, in lower case.
const ABSENCES: [&str; 18] = [
    "importerror",
    "modulenotfounderror",
    "attributeerror",
    "nameerror",
    "nomethoderror",
    "referenceerror",
    "syntaxerror",
    "typeerror",
    "cannot find module",
    "cannot find package",
    "failed to load url",
    "command not found",
    "no such file",
    "notimplemented",
    "not implemented",
    "not yet implemented",
    "couldn't compile the test",
    "[build failed]",
];

/// Whether a run's log or reports speak of something that the code lacks.
///
/// They do not reliably say for which test, so then none of its failures is proof.
/// `junit` is the run's tree, and the glob of the reports that it wrote there.
pub(super) fn shows_absence(log: &Path, junit: Option<(&Path, &str)>) -> bool {
    let own = log.with_extension("");
    let places = [Some((own.as_path(), "**/*.{xml,json,jsonl}")), junit].into_iter().flatten();
    let reports = places.filter_map(|(folder, pattern)| Some(find(folder, &glob(pattern).ok()?)));
    let is_absence = |line: io::Result<String>| {
        let Ok(line) = line.map(|line| line.to_lowercase()) else { return true };
        ABSENCES.iter().any(|mark| line.contains(mark))
    };
    let mut files = reports.flat_map(|found| found.into_keys()).chain([log.to_owned()]);
    files.any(|file| lines(&file).map_or(true, |mut lines| lines.any(is_absence)))
}
