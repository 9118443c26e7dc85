//! The files that planloom leaves in a worktree. Git ignores them, and none replaces a file of the user's.

use std::{fs, io::Write, path::Path};

use super::guide;
use crate::{Error, Result};

/// Writes each of `files` that is not there, with a file that has git ignore them.
pub(super) fn write_guides<const N: usize>(root: &Path, files: [(&str, &str); N]) -> Result<()> {
    for (name, text) in [(guide::IGNORE_FILE, guide::IGNORE)].into_iter().chain(files) {
        let path = root.join(name);
        if is_free(&path) {
            write_new(&path, text)?;
        }
    }
    Ok(())
}

/// Writes a file that git ignores, unless that would take changing one that is there.
pub(super) fn write_ignored(path: &Path, text: &str) -> Result<()> {
    let ignore = path.with_file_name(".gitignore");
    if !(is_free(path) && is_free(&ignore)) {
        return Ok(());
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    write_new(&ignore, &format!("# Written by planloom.\n/.gitignore\n/{name}\n"))?;
    write_new(path, text)
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes()))
        .map_err(Error::io("write", path))
}
