//! Removing what is kept for one repository and that nobody is using.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use super::{
    GitSandbox,
    files::{children, remove},
};
use crate::changeset::sandbox::{Purpose, Sandbox};
#[cfg(feature = "cli")]
use crate::{plan::id::PlanId, store::private};

impl GitSandbox {
    /// Marks the files of `id` as belonging to no plan. They are kept while the result is held.
    #[cfg(feature = "cli")]
    pub(crate) fn one_off(&self, id: PlanId) -> io::Result<File> {
        private::create_folder(&self.one_offs())?;
        let marker = File::create(self.one_offs().join(id.to_string()))?;
        marker.lock()?;
        Ok(marker)
    }

    fn one_offs(&self) -> PathBuf {
        self.pool(Purpose::Gate).with_file_name("one-offs")
    }

    pub(super) fn remove_idle(&self) -> io::Result<Vec<PathBuf>> {
        let mut removed = Vec::new();
        let mut sweep = |path: PathBuf| {
            if path.exists() {
                // Whoever discarded it may be removing it too.
                remove(&path).or_else(|cause| if path.exists() { Err(cause) } else { Ok(()) })?;
                removed.push(path);
            }
            io::Result::Ok(())
        };
        for path in [Purpose::Step, Purpose::Gate].iter().flat_map(|it| children(&self.pool(*it))) {
            if has_extension(&path, "lock") {
                // The lock file stays: another process may have it open, about to lock it.
                if let Some(lock) = lock_if_free(&path)? {
                    lock.set_len(0)?;
                    sweep(path.with_extension(""))?;
                }
            } else if is_discarded(&path) {
                sweep(path)?;
            }
        }
        for marker in children(&self.one_offs()) {
            if let Some(id) = marker.file_name().and_then(|name| name.to_str()?.parse().ok())
                && lock_if_free(&marker)?.is_some()
            {
                sweep(self.files(id))?;
                remove(&marker)?;
            }
        }
        // A cache entry with any other extension is still being written.
        for entry in children(&self.cache()) {
            if has_extension(&entry, "json") {
                sweep(entry)?;
            }
        }
        Ok(removed)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Whether `path` holds a discarded worktree. If it is empty, one is about to be moved there.
fn is_discarded(path: &Path) -> bool {
    let named =
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"discarded-"));
    named && !children(path).is_empty()
}

/// The lock at `path`, unless it is held or gone.
fn lock_if_free(path: &Path) -> io::Result<Option<File>> {
    let lock = match File::options().append(true).open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}
