//! A file that tells other processes where a running attempt works.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{plan::id::TreeId, store::private};

#[derive(Serialize, Deserialize)]
pub(super) struct WorkspaceNote {
    pub root: PathBuf,
    pub input: TreeId,
}

/// Removes the note when it is dropped, since the workspace may then go to another step.
pub(super) struct PostedNote(PathBuf);

impl WorkspaceNote {
    /// The note only serves a person who looks on, so the attempt goes on if it cannot be written.
    pub(super) fn post(&self, path: PathBuf) -> Option<PostedNote> {
        private::write(&path, serde_json::to_vec(self).ok()?).ok()?;
        Some(PostedNote(path))
    }

    pub(super) fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }
}

impl Drop for PostedNote {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}
