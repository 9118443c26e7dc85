//! Tells a test that fails because the code under test is missing from one that fails an assertion.

use std::{io, path::Path};

use crate::gate::run::files::{find, glob, lines};

/// What runners print when a test fails because a name, a file or a body is missing, in lower case.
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
/// They do not reliably say which test it was, so then no failure in that run proves anything.
/// `junit` is the run's tree, and the glob of the reports that it wrote there.
pub(super) fn shows_absence(log: &Path, junit: Option<(&Path, &str)>) -> bool {
    let own_reports = log.with_extension("");
    let mut searches = vec![(own_reports.as_path(), "**/*.{xml,json,jsonl}")];
    searches.extend(junit);
    let mut files = Vec::new();
    for (folder, pattern) in searches {
        if let Ok(pattern) = glob(pattern) {
            files.extend(find(folder, &pattern).into_keys());
        }
    }
    files.push(log.to_owned());
    // A file that cannot be read may have such a line.
    files.iter().any(|file| mentions_absence(file).unwrap_or(true))
}

fn mentions_absence(file: &Path) -> io::Result<bool> {
    for line in lines(file)? {
        let line = line?.to_lowercase();
        if ABSENCES.iter().any(|phrase| line.contains(phrase)) {
            return Ok(true);
        }
    }
    Ok(false)
}
