//! Results by tree and command, so that a base is measured once.

use std::{fs, io::Write, path::Path};

use super::{evidence::Status, results::TestResults};
use crate::{plan::secrets::Secrets, store::private};

/// An entry that cannot be read is simply measured again.
pub(super) fn find(entry: &Path) -> Option<TestResults> {
    let results: TestResults = serde_json::from_slice(&fs::read(entry).ok()?).ok()?;
    Some(TestResults { is_cached: true, ..results })
}

/// A run that was cut short, or in which nothing passed, may say more of the machine than of the tree.
pub(super) fn keep(entry: &Path, results: &TestResults, secrets: &Secrets) {
    let json = serde_json::to_vec(results).unwrap_or_default();
    // A test's name may hold a secret, as a parameter.
    let has_secret = !secrets.found_in(&json).is_empty();
    if has_secret || !results.is_complete || results.tally.of(Status::Passed) == 0 {
        // What is there already is out of date.
        _ = fs::remove_file(entry);
        return;
    }
    let folder = entry.parent().unwrap_or(entry);
    let written = private::create_folder(folder).and_then(|()| {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&json)?;
        Ok(draft.persist(entry).map(drop)?)
    });
    if let Err(error) = written {
        tracing::warn!(%error, "cannot cache the results of a tree");
    }
}
