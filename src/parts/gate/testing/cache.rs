//! Results by tree and command, so that a base is measured once.

use std::{fs, io::Write, path::PathBuf};

use super::{evidence::Status, judge::Judge, results::Results};
use crate::domain::id::{Digest, TreeId};

fn path(judge: &Judge<'_>, tree: &TreeId) -> PathBuf {
    let key = Digest::of(&(
        env!("CARGO_PKG_VERSION"),
        tree,
        &judge.settings.command,
        &judge.settings.junit,
        judge.setup,
    ));
    judge.sandbox.cache().join(format!("{key}.json"))
}

/// An entry that cannot be read is simply measured again.
pub(super) fn find(judge: &Judge<'_>, tree: &TreeId) -> Option<Results> {
    serde_json::from_slice(&fs::read(path(judge, tree)).ok()?).ok()
}

/// A run that was cut short, or in which nothing passed, may say more of the machine than of the tree.
pub(super) fn keep(judge: &Judge<'_>, tree: &TreeId, results: &Results) {
    if !results.is_complete || results.tally.of(Status::Passed) == 0 {
        return;
    }
    let (path, folder) = (path(judge, tree), judge.sandbox.cache());
    let written = fs::create_dir_all(&folder).and_then(|()| {
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(&serde_json::to_vec(results)?)?;
        Ok(draft.persist(path).map(drop)?)
    });
    if let Err(error) = written {
        tracing::warn!(%error, "cannot cache the results of a tree");
    }
}
