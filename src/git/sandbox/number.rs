//! The number that tells a worktree's commands from all others that run at the same time.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
};

use crate::store::private;

/// The value of `PLANLOOM_SLOT`. Nobody else gets it until this is dropped.
pub(super) struct SlotNumber {
    pub(super) value: u32,
    lock: File,
}

impl SlotNumber {
    /// The lowest number whose lock in `folder` is free.
    pub(super) fn take(folder: &Path) -> io::Result<Self> {
        private::create_folder(folder)?;
        let mut value = 0;
        loop {
            let lock = File::create(folder.join(format!("{value}.lock")))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { value, lock }),
                Err(TryLockError::WouldBlock) => value += 1,
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }
}

impl Drop for SlotNumber {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between fork and exec.
        _ = self.lock.unlock();
    }
}
