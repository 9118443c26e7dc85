//! Taking turns with other processes, by a lock on a file.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    time::Duration,
};

use crate::store::private;

const POLL: Duration = Duration::from_millis(20);

/// Waits for the lock on `path`, which is made if need be. It is held until the file is dropped.
pub(crate) async fn wait_for_lock(path: &Path) -> io::Result<File> {
    private::create_folder(path.parent().unwrap_or(path))?;
    let lock = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(POLL).await,
        }
    }
}
