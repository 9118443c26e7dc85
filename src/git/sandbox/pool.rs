//! Folders at stable paths, shared between processes by file locks.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    disk::Disk,
    files::{is_folder, remove},
};
use crate::{
    git::repository::text,
    plan::id::{Digest, TreeId},
    store::private,
};

/// The folder for one worktree of a pool, locked until this is dropped.
///
/// Its lock file names the tree that it was handed back with. An empty one means that the last
/// holder never handed it back.
pub(super) struct Slot {
    folder: PathBuf,
    pub(super) lock: File,
    pub(super) disk: Disk,
    /// What its lock file said when it was taken, unless those files have been discarded since.
    last_tree: String,
}

impl Slot {
    /// A free slot of `pool`: one that holds `tree` if there is one, or else the first.
    pub(super) fn take(pool: &Path, tree: &TreeId) -> io::Result<Self> {
        private::create_folder(pool)?;
        // Tools in the worktree see its real path, and must agree with us about it.
        let pool = pool.canonicalize()?;
        let folders = || (0u32..).map(|number| pool.join(number.to_string()));
        let holding_tree = folders()
            .map_while(|folder| Some((fs::read(folder.with_extension("lock")).ok()?, folder)))
            .filter_map(|(held, folder)| (held == tree.as_str().as_bytes()).then_some(folder));
        let free = holding_tree.chain(folders()).find_map(|it| Self::try_take(it).transpose());
        free.unwrap_or_else(|| Err(io::Error::other("every worktree is in use")))
    }

    fn try_take(folder: PathBuf) -> io::Result<Option<Self>> {
        let name = folder.with_extension("lock");
        let lock = File::options().read(true).append(true).create(true).open(name)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        let mut slot = Self::locked(folder, lock)?;
        slot.lock.set_len(0)?;
        if !slot.is_used() || !is_folder(&slot.files()) {
            slot.discard()?;
        }
        Ok(Some(slot))
    }

    /// A slot outside any pool, whose files are never discarded. It counts as used once it has been handed back.
    pub(super) fn permanent(folder: &Path) -> io::Result<Self> {
        private::create_folder(folder)?;
        fs::create_dir_all(folder.join("work"))?;
        let lock =
            File::options().read(true).append(true).create(true).open(folder.join("lock"))?;
        lock.lock()?;
        Self::locked(folder.canonicalize()?, lock)
    }

    fn locked(folder: PathBuf, mut lock: File) -> io::Result<Self> {
        let mut last_tree = Vec::new();
        lock.read_to_end(&mut last_tree)?;
        let disk = Disk::of(folder.parent().unwrap_or(&folder))?;
        Ok(Self { folder, lock, disk, last_tree: text(&last_tree) })
    }

    /// Whether it holds an earlier holder's files.
    pub(super) fn is_used(&self) -> bool {
        !self.last_tree.is_empty()
    }

    /// Whether it was handed back with `tree`. A check or a person may have written there since.
    pub(super) fn last_held(&self, tree: &str) -> bool {
        self.last_tree == tree
    }

    /// The worktree.
    pub(super) fn files(&self) -> PathBuf {
        self.folder.join("work")
    }

    /// The index that planloom keeps for the project or the submodule at `path` in the worktree.
    pub(super) fn index(&self, path: &Path) -> PathBuf {
        match path.as_os_str().as_bytes() {
            [] => self.folder.join("index"),
            path => self.folder.join(format!("index-{:.16}", Digest::of(&path))),
        }
    }

    /// The folder that holds the worktree, and what planloom keeps about it.
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts again from an empty folder.
    pub(super) fn discard(&mut self) -> io::Result<()> {
        if self.folder.exists() {
            // Moved first, so that a stray process that is still inside writes elsewhere.
            let pool = self.folder.parent().unwrap_or(&self.folder);
            let trash = tempfile::Builder::new().prefix("discarded-").tempdir_in(pool)?.keep();
            fs::rename(&self.folder, trash.join("slot"))?;
            if let Err(error) = remove(&trash) {
                tracing::warn!(%error, folder = %trash.display(), "cannot remove an old worktree");
            }
        }
        self.last_tree.clear();
        fs::create_dir_all(self.files())
    }

    /// Marks it fit for reuse, and frees it.
    pub(super) fn release(mut self, tree: &TreeId) -> io::Result<()> {
        self.lock.write_all(tree.as_str().as_bytes())?;
        // Closing is not enough while another thread is between fork and exec.
        self.lock.unlock()
    }
}
