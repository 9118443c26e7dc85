//! Keeping a plan's Git LFS objects, which `git lfs prune` removes while no branch holds them.
//!
//! Each gets a second hard link, outside LFS's folder, and is linked back before it is needed.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::Repository;
use crate::{
    plan::{
        error::{Error, Result},
        id::PlanId,
    },
    store::private,
};

/// LFS never reads a larger file as a pointer.
pub(crate) const LARGEST_POINTER: u64 = 1024;

pub(crate) fn is_used(repository: &Repository) -> bool {
    repository.common_dir().join("lfs/objects").is_dir()
}

/// The object that a file stands for, if it is a pointer.
pub(crate) fn object_id(content: &[u8]) -> Option<String> {
    let text = str::from_utf8(content).ok()?.strip_prefix("version https://git-lfs")?;
    let id = text.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    if is_object_id(id) { Some(id.to_owned()) } else { None }
}

/// Keeps the objects `ids` for `plan`. One that has not been downloaded is passed over.
pub(crate) fn keep(repository: &Repository, plan: PlanId, ids: &[String]) -> Result<()> {
    let folder = kept_folder(repository).join(plan.to_string());
    for id in ids.iter().filter(|id| object_path(repository, id).exists()) {
        private::create_folder(&folder)
            .and_then(|()| link(&object_path(repository, id), &folder.join(id)))
            .map_err(Error::io("write in", &folder))?;
    }
    Ok(())
}

/// Puts back every kept object that has been pruned.
pub(crate) fn restore(repository: &Repository) -> Result<()> {
    // There is a folder for each plan, with a file for each object.
    for file in
        WalkDir::new(kept_folder(repository)).min_depth(2).max_depth(2).into_iter().flatten()
    {
        let Some(id) = file.file_name().to_str().filter(|id| is_object_id(id)) else {
            continue;
        };
        let path = object_path(repository, id);
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| link(file.path(), &path))
            .map_err(Error::io("restore", &path))?;
    }
    Ok(())
}

pub(crate) fn release(repository: &Repository, plan: PlanId) -> Result<()> {
    let folder = kept_folder(repository).join(plan.to_string());
    if folder.exists() {
        // The plan's commits may be on a branch that nobody has checked out.
        restore(repository)?;
        fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
    }
    Ok(())
}

fn is_object_id(id: &str) -> bool {
    id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn kept_folder(repository: &Repository) -> PathBuf {
    repository.common_dir().join("planloom/lfs")
}

fn object_path(repository: &Repository, id: &str) -> PathBuf {
    repository.common_dir().join("lfs/objects").join(&id[..2]).join(&id[2..4]).join(id)
}

/// On a disk with no hard links, it copies.
fn link(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() || to.exists() {
        return Ok(());
    }
    let draft = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(to))?;
    fs::copy(from, &draft)?;
    Ok(draft.persist(to).map(drop)?)
}

/// The size of the file that `blob` stands for, if it is a pointer.
pub(crate) fn size_in_pointer(blob: &[u8]) -> Option<u64> {
    let pointer =
        str::from_utf8(blob.strip_prefix(b"version https://git-lfs.github.com/")?).ok()?;
    pointer.lines().find_map(|line| line.strip_prefix("size "))?.parse().ok()
}
