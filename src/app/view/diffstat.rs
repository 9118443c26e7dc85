//! The size of a patch.

use std::{collections::HashMap, fmt};

use serde::Serialize;

use crate::{Changeset, plan::text::counted};

pub(crate) type Diffstats = HashMap<Changeset, Diffstat>;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Diffstat {
    pub(crate) files: Vec<String>,
    added: usize,
    removed: usize,
}

impl Diffstat {
    /// Reads a patch in git's format.
    pub(crate) fn of(patch: &[u8]) -> Self {
        let mut stat = Self::default();
        let mut in_hunk = false;
        for line in patch.split(|byte| *byte == b'\n') {
            if let Some(names) = line.strip_prefix(b"diff --git ") {
                let names = String::from_utf8_lossy(names);
                let new = names.rsplit_once(" b/").or(names.rsplit_once(" \"b/"));
                stat.files
                    .push(new.map_or(&*names, |(_, new)| new.trim_end_matches('"')).to_owned());
                in_hunk = false;
            } else if line.starts_with(b"@@") {
                in_hunk = true;
            } else if in_hunk && line.starts_with(b"+") {
                stat.added += 1;
            } else if in_hunk && line.starts_with(b"-") {
                stat.removed += 1;
            }
        }
        stat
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_no_changed_line_and_a_changed_line_is_no_header() {
        let patch = "diff --git a/x y b/x y\n--- a/x y\n+++ b/x y\n@@ -1 +1,2 @@\n--- a\n+++ b\n+diff --git a b\n\
                     diff --git a/old b/new\nrename from old\nrename to new\n";
        let stat = Diffstat::of(patch.as_bytes());
        assert_eq!(
            (stat.to_string(), stat.files),
            ("2 files, +2 -1".into(), vec!["x y".into(), "new".into()])
        );
    }
}
