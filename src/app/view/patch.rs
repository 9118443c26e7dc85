//! A patch in git's format, file by file.

use std::{collections::HashMap, fmt};

use serde::Serialize;

use crate::{Changeset, plan::text::counted};

/// One file's part of a patch.
#[derive(Debug, Serialize)]
pub(crate) struct FilePatch<'a> {
    /// Its name after the change.
    pub path: String,
    pub added: usize,
    pub removed: usize,
    pub binary: bool,
    #[serde(skip)]
    pub lines: Vec<&'a [u8]>,
}

pub(crate) fn files_of(patch: &[u8]) -> Vec<FilePatch<'_>> {
    let mut files: Vec<FilePatch> = Vec::new();
    let mut is_in_hunk = false;
    for line in patch.strip_suffix(b"\n").unwrap_or(patch).split(|byte| *byte == b'\n') {
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            is_in_hunk = false;
            let path = same_name(&String::from_utf8_lossy(names));
            // A file that becomes a link has two parts.
            if files.last().is_none_or(|last| last.path != path) {
                files.push(FilePatch {
                    path,
                    added: 0,
                    removed: 0,
                    binary: false,
                    lines: Vec::new(),
                });
            }
        }
        let Some(file) = files.last_mut() else { continue };
        file.lines.push(line);
        is_in_hunk |= line.starts_with(b"@@");
        if is_in_hunk {
            file.added += usize::from(line.starts_with(b"+"));
            file.removed += usize::from(line.starts_with(b"-"));
        } else if let Some(name) = line.strip_prefix(b"rename to ") {
            file.path = String::from_utf8_lossy(name).trim_matches('"').to_owned();
        } else {
            file.binary |= line.starts_with(b"Binary files ") || line == b"GIT binary patch";
        }
    }
    files
}

/// The name in `a/NAME b/NAME`. If the two differ, a later line gives the new one.
fn same_name(names: &str) -> String {
    let second = &names[names.ceil_char_boundary(names.len() / 2)..];
    let second = second.trim_start().trim_matches('"');
    second.strip_prefix("b/").unwrap_or(second).to_owned()
}

impl FilePatch<'_> {
    /// Its size, as in "+3 -1".
    pub(crate) fn counts(&self) -> String {
        if self.binary { "binary".to_owned() } else { format!("+{} -{}", self.added, self.removed) }
    }
}

pub(crate) type Diffstats = HashMap<Changeset, Diffstat>;

/// The size of a whole patch.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Diffstat {
    pub(crate) files: Vec<String>,
    added: usize,
    removed: usize,
}

impl Diffstat {
    pub(crate) fn of(files: &[FilePatch]) -> Self {
        Self {
            files: files.iter().map(|file| file.path.clone()).collect(),
            added: files.iter().map(|file| file.added).sum(),
            removed: files.iter().map(|file| file.removed).sum(),
        }
    }
}

impl fmt::Display for Diffstat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.files.len() {
            0 => f.write_str("nothing"),
            files => write!(f, "{}, +{} -{}", counted(files, "file"), self.added, self.removed),
        }
    }
}

/// A line for each file, and one for them all.
pub(crate) fn stat_lines(files: &[FilePatch]) -> Vec<String> {
    let width = files.iter().map(|file| file.counts().len()).max().unwrap_or(0);
    let lines = files.iter().map(|file| format!("{:width$}  {}", file.counts(), file.path));
    lines.chain([Diffstat::of(files).to_string()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_no_changed_line_and_a_changed_line_is_no_header() {
        let patch = "diff --git a/x b/y b/x b/y\n--- a/x b/y\n+++ b/x b/y\n@@ -1 +1,2 @@\n--- a\n+++ b\n+diff --git a b\n\
                     diff --git a/old b/naïve\nrename from old\nrename to naïve\n\
                     diff --git a/logo b/logo\nBinary files a/logo and b/logo differ\n";
        assert_eq!(
            stat_lines(&files_of(patch.as_bytes())),
            ["+2 -1   x b/y", "+0 -0   naïve", "binary  logo", "3 files, +2 -1"]
        );
    }
}
