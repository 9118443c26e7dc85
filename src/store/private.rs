//! Files and folders that only their owner can read.

use std::{
    fs::{self, DirBuilder, File, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

/// The rights of the group and of others.
const SHARED: u32 = 0o077;

/// Creates `folder`, and any above it that are missing.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Opens the file at `path` for reading and appending. It and its folder are created if need be.
pub(crate) fn append(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        create_folder(folder)?;
    }
    File::options().create(true).read(true).append(true).mode(0o600).open(path)
}

/// Replaces the contents of the file at `path`.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = append(path)?;
    file.set_len(0)?;
    file.write_all(content.as_ref())
}

/// Takes away all rights to `path` but its owner's, and says whether there were any.
///
/// What is missing, or is another user's, is left alone.
#[cfg_attr(not(any(feature = "git", feature = "sqlite")), allow(dead_code))]
pub(crate) fn restrict(path: &Path) -> bool {
    let mode = path.metadata().map_or(0, |found| found.permissions().mode());
    mode & SHARED != 0 && fs::set_permissions(path, Permissions::from_mode(mode & !SHARED)).is_ok()
}
