//! The files of the stores that this process has opened, which a confined command must not write.

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

static STORE_FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Notes the SQLite database at `path`, and the two files that it keeps beside itself.
#[cfg(feature = "sqlite")]
pub(super) fn note_database(path: &std::path::Path) {
    let Ok(path) = path.canonicalize() else { return };
    let mut files = STORE_FILES.lock().unwrap_or_else(PoisonError::into_inner);
    for ending in ["", "-wal", "-shm"] {
        let mut name = path.clone().into_os_string();
        name.push(ending);
        files.insert(name.into());
    }
}

#[cfg(feature = "git")]
pub(crate) fn store_files() -> Vec<PathBuf> {
    STORE_FILES.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
}
