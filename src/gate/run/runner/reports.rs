//! Reads any other runner from the JUnit reports that the settings name.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use globset::GlobMatcher;
use walkdir::{DirEntry, WalkDir};

use super::{
    junit,
    probe::{Probe, RunFolders},
};
use crate::{
    gate::run::{
        evidence::{Evidence, Finding, Status},
        files,
        outcome::RunOutcome,
    },
    plan::error::{Error, Result},
};

/// A file's inode and the time of its last change, which no writer can keep as they were.
type Stamp = (u64, i64, i64);

pub(super) struct JunitReports {
    glob: GlobMatcher,
    /// What matched before the run, and was not a sound report.
    before: BTreeMap<PathBuf, Stamp>,
}

impl JunitReports {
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

impl Probe for JunitReports {
    fn line(&mut self, _: &str) {}

    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        let found = find(&self.glob, folders.tree)?;
        if found.is_empty() {
            let proof = format!("nothing matches {}", self.glob.glob());
            evidence.faults.push(Finding::new(RunOutcome::NoReport, None, proof));
        }
        let known = KnownTests::of(evidence);
        let mut tests = Vec::new();
        for (path, stamp) in found {
            let fault =
                |outcome, why| Finding::new(outcome, None, format!("{}{why}", path.display()));
            if self.before.get(&path) == Some(&stamp) {
                evidence.faults.push(fault(RunOutcome::NoReport, " is stale".to_owned()));
                continue;
            }
            match junit::read(&folders.tree.join(&path)) {
                Err(why) => evidence.faults.push(fault(RunOutcome::BadReport, format!(": {why}"))),
                Ok(cases) => {
                    evidence.searched = true;
                    if !cases.iter().all(|case| known.has(case)) {
                        tests.extend(cases.into_iter().map(|case| (case.name, case.status)));
                    }
                }
            }
        }
        evidence.record_with_duplicates(tests);
        Ok(())
    }
}

/// The tests that the runners showed. A report that holds only these is one that they wrote.
///
/// Reports differ in how they spell a test's file, so a test is known by how its name ends.
struct KnownTests(BTreeSet<(Status, String)>);

impl KnownTests {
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
    let mut found = BTreeMap::new();
    let walk = WalkDir::new(tree.join(&start))
        .follow_root_links(false)
        .max_depth(depth.saturating_sub(start.iter().count()));
    let is_git_dir = |entry: &DirEntry| entry.file_type().is_dir() && entry.file_name() == ".git";
    for entry in walk.into_iter().filter_entry(|entry| !is_git_dir(entry)) {
        let entry = match entry {
            Ok(entry) => entry,
            // The folder for the reports need not exist.
            Err(error) if error.path().is_some_and(|path| path.symlink_metadata().is_err()) => {
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        let path = entry.path().strip_prefix(tree).unwrap_or(entry.path());
        if entry.file_type().is_file()
            && glob.is_match(path)
            && let Ok(file) = entry.metadata()
        {
            found.insert(path.to_owned(), (file.ino(), file.ctime(), file.ctime_nsec()));
        }
    }
    Ok(found)
}
