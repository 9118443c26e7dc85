//! Reads any other runner from the JUnit reports that the settings name.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use globset::GlobMatcher;

use super::{
    super::{
        evidence::{Evidence, Finding, Status},
        files,
        outcome::Outcome,
    },
    junit,
    probe::{Places, Probe},
};
use crate::plan::error::{Error, Result};

/// A file's inode and the time of its last change, which no writer can keep as they were.
type Stamp = (u64, i64, i64);

pub(super) struct Reports {
    glob: GlobMatcher,
    /// What matched before the run, and was not a sound report.
    before: BTreeMap<PathBuf, Stamp>,
}

impl Reports {
    pub(super) fn new(glob: &str, tree: &Path) -> Result<Self> {
        let glob = files::glob(glob).map_err(|why| {
            Error::validation(format!("--junit is not a glob: {why}"))
                .with_hint("name the reports from the top of the tree, as in 'reports/*.xml'")
        })?;
        // A report that is already there could be touched, and pass for new.
        for path in
            find(&glob, tree).map_err(Error::io("search", tree))?.keys().map(|path| tree.join(path))
        {
            if junit::read(&path).is_ok() {
                fs::remove_file(&path).map_err(Error::io("remove", &path))?;
            }
        }
        Ok(Self { before: find(&glob, tree).map_err(Error::io("search", tree))?, glob })
    }
}

impl Probe for Reports {
    fn line(&mut self, _: &str) {}

    fn report(self: Box<Self>, places: Places<'_>, evidence: &mut Evidence) -> io::Result<()> {
        let found = find(&self.glob, places.tree)?;
        if found.is_empty() {
            let proof = format!("nothing matches {}", self.glob.glob());
            evidence.faults.push(Finding::new(Outcome::NoReport, None, proof));
        }
        let (known, mut tests) = (Known::of(evidence), Vec::new());
        for (path, stamp) in found {
            let fault =
                |outcome, why| Finding::new(outcome, None, format!("{}{why}", path.display()));
            if self.before.get(&path) == Some(&stamp) {
                evidence.faults.push(fault(Outcome::NoReport, " is stale".to_owned()));
                continue;
            }
            match junit::read(&places.tree.join(&path)) {
                Err(why) => evidence.faults.push(fault(Outcome::BadReport, format!(": {why}"))),
                Ok(cases) => {
                    evidence.searched = true;
                    if !cases.iter().all(|case| known.has(case)) {
                        tests.extend(cases.into_iter().map(|case| (case.name, case.status)));
                    }
                }
            }
        }
        evidence.record_apart(tests);
        Ok(())
    }
}

/// The tests that the runners showed. A report that holds only these is one that they wrote.
///
/// Reports differ in how they spell a test's place, so a test is known by how its name ends.
struct Known(BTreeSet<(Status, String)>);

impl Known {
    fn of(evidence: &Evidence) -> Self {
        Self(evidence.tests.iter().map(|(name, status)| (*status, backwards(name))).collect())
    }

    fn has(&self, case: &junit::Case) -> bool {
        let end = backwards(case.name.split_once("::").map_or(&case.name, |(_, name)| name));
        let next = self.0.range((case.status, end.clone())..).next();
        next.is_some_and(|(status, name)| *status == case.status && name.starts_with(&end))
    }
}

/// The letters and digits of `name`, last first, without the number of a duplicate.
fn backwards(name: &str) -> String {
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(" #");
    bare.unwrap_or(name).chars().rev().filter(|c| c.is_alphanumeric()).collect()
}

/// The files that match, by their paths in `tree`. Only folders that could hold one are read.
fn find(glob: &GlobMatcher, tree: &Path) -> io::Result<BTreeMap<PathBuf, Stamp>> {
    let pattern = glob.glob().glob();
    let parts = pattern.split('/');
    let depth = if pattern.contains("**") { usize::MAX } else { parts.clone().count() };
    let start: PathBuf =
        parts.take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).collect();
    let (mut found, mut pending) = (BTreeMap::new(), vec![start]);
    while let Some(path) = pending.pop() {
        let Ok(file) = fs::symlink_metadata(tree.join(&path)) else { continue };
        if file.is_file() && glob.is_match(&path) {
            found.insert(path, (file.ino(), file.ctime(), file.ctime_nsec()));
        } else if file.is_dir() && path.iter().count() < depth && !path.ends_with(".git") {
            for entry in fs::read_dir(tree.join(&path))? {
                pending.push(path.join(entry?.file_name()));
            }
        }
    }
    Ok(found)
}
