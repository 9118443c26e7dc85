//! File work that the parts of a worktree share.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::plan::error::{Error, Result};

/// Does file work under `folder` that may take long, away from the runtime's threads.
pub(super) async fn blocking<T: Send + 'static>(
    folder: &Path,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten();
    done.map_err(Error::io("prepare", folder))
}

/// The paths in `folder`, in order of name. A folder that cannot be read has none.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The last part of `path`, or nothing if that is not text.
pub(super) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `path` is a folder, and not a link to one.
pub(super) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Removes whatever is at `path`, read-only folders included. It follows no link.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    if !is_folder(path) {
        return match fs::remove_file(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        };
    }
    fs::remove_dir_all(path).or_else(|_| {
        // Each folder must be made readable before it is opened, which `walkdir` cannot do.
        let mut folders = vec![path.to_owned()];
        while let Some(folder) = folders.pop() {
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            let children = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
            folders.extend(children.filter(|path| is_folder(path)));
        }
        fs::remove_dir_all(path)
    })
}

/// Removes `name` under `root`, and each folder above it that is then empty.
pub(super) fn remove_with_emptied_folders(root: &Path, name: &Path) -> io::Result<()> {
    remove(&root.join(name))?;
    for folder in name.ancestors().skip(1).filter(|folder| folder.file_name().is_some()) {
        if fs::remove_dir(root.join(folder)).is_err() {
            break;
        }
    }
    Ok(())
}
