//! Finding and reading the files that a run leaves.

use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use globset::{GlobBuilder, GlobMatcher};
use quick_xml::{XmlVersion, events::BytesStart};
use walkdir::{DirEntry, WalkDir};

use crate::plan::error::Source;

pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    let pattern = pattern.trim_start_matches("./");
    Ok(GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher())
}

/// The files under `root` that match, each with the time at which it last changed.
pub(crate) fn find(root: &Path, glob: &GlobMatcher) -> BTreeMap<PathBuf, (i64, i64)> {
    let is_skipped = |entry: &DirEntry| {
        let has_skipped_name = entry.file_name() == ".git" || entry.file_name() == "node_modules";
        has_skipped_name && entry.file_type().is_dir()
    };
    let entries =
        WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| !is_skipped(entry));
    let mut found = BTreeMap::new();
    for entry in entries.flatten() {
        if entry.file_type().is_file()
            && entry.path().strip_prefix(root).is_ok_and(|path| glob.is_match(path))
            && let Ok(file) = entry.metadata()
        {
            found.insert(entry.into_path(), (file.ctime(), file.ctime_nsec()));
        }
    }
    found
}

/// The lines of a file, read one at a time.
pub(crate) fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<String>> + use<>> {
    let lines = io::BufRead::split(io::BufReader::new(fs::File::open(path)?), b'\n');
    Ok(lines.map(|line| Ok(String::from_utf8_lossy(&line?).into_owned())))
}

pub(crate) fn attribute(element: &BytesStart<'_>, name: &str) -> Result<Option<String>, Source> {
    let Some(found) = element.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}
