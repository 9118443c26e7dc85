//! Removing what is kept for one repository and that nobody is using.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use super::{
    GitSandbox, Purpose, Sandbox,
    files::{inside, remove},
};

impl GitSandbox {
    /// Marks the files of `id` as belonging to no plan. They are kept while the result is held.
    #[cfg(feature = "cli")]
    pub(crate) fn one_off(&self, id: crate::plan::id::PlanId) -> io::Result<File> {
        crate::store::private::create_folder(&self.one_offs())?;
        let mark = File::create(self.one_offs().join(id.to_string()))?;
        mark.lock()?;
        Ok(mark)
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
        for path in [Purpose::Step, Purpose::Gate].iter().flat_map(|it| inside(&self.pool(*it))) {
            if has_extension(&path, "lock") {
                // The lock file stays: another process may have it open, about to lock it.
                if let Some(lock) = unheld(&path)? {
                    lock.set_len(0)?;
                    sweep(path.with_extension(""))?;
                }
            } else if is_discarded(&path) {
                sweep(path)?;
            }
        }
        for mark in inside(&self.one_offs()) {
            if let Some(id) = mark.file_name().and_then(|name| name.to_str()?.parse().ok())
                && unheld(&mark)?.is_some()
            {
                sweep(self.files(id))?;
                remove(&mark)?;
            }
        }
        // Any other file there is still being written.
        inside(&self.cache())
            .into_iter()
            .filter(|it| has_extension(it, "json"))
            .try_for_each(sweep)?;
        Ok(removed)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// An empty bin is about to be filled.
fn is_discarded(path: &Path) -> bool {
    let named =
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"discarded-"));
    named && !inside(path).is_empty()
}

/// The lock at `path`, unless it is held or gone.
fn unheld(path: &Path) -> io::Result<Option<File>> {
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
