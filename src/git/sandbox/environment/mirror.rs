//! Makes files in a worktree the same as the user's.
//!
//! They are copies, since a command could write through any kind of link.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{self, File, Metadata},
    io,
    os::unix::fs::{MetadataExt, symlink},
    path::Path,
};

use super::{clean::Caches, relocate::Relocation};
use crate::git::sandbox::files::{file_name, is_folder, remove};

/// Where build tools put their own caches, inside `node_modules`.
const TOOL_CACHES: [&str; 3] = [".cache", ".vite", ".vite-temp"];

/// The time of a file's last change, which no writer can set.
pub(super) type ChangeTime = (i64, i64);

pub(super) fn change_time(file: &Metadata) -> ChangeTime {
    (file.ctime(), file.ctime_nsec())
}

pub(super) struct Mirror<'a> {
    /// From the checkout to the worktree.
    pub relocation: &'a Relocation,
    pub caches: &'a Caches,
    /// When the copies were last updated. One that has changed since is made again.
    pub synced_at: ChangeTime,
}

impl Mirror<'_> {
    /// Copies the folder `name` whole, even if the user's is a link to one.
    pub(super) fn copy_folder(&self, name: &Path) -> io::Result<()> {
        self.make_folders(name)?;
        self.sync_folder(name)
    }

    /// Copies one file or link.
    pub(super) fn copy_file(&self, name: &Path) -> io::Result<()> {
        // The user's tools may have removed it since it was listed.
        let Ok(original) = self.relocation.from.join(name).symlink_metadata() else {
            return remove(&self.relocation.to.join(name));
        };
        self.make_folders(name.parent().unwrap_or(name))?;
        let copy = self.relocation.to.join(name).symlink_metadata().ok();
        self.sync(name, &original, copy.as_ref())
    }

    /// Replaces any link on the way, through which a copy would be written somewhere else.
    fn make_folders(&self, name: &Path) -> io::Result<()> {
        let mut path = self.relocation.to.clone();
        for part in name {
            path.push(part);
            if !is_folder(&path) {
                remove(&path)?;
                fs::create_dir(&path)?;
            }
        }
        Ok(())
    }

    fn sync_folder(&self, name: &Path) -> io::Result<()> {
        let mut originals = entries(&self.relocation.from.join(name))?;
        if file_name(name) == "node_modules" {
            originals.retain(|entry, _| !TOOL_CACHES.iter().any(|cache| entry == cache));
        }
        let copies = entries(&self.relocation.to.join(name))?;
        for extra in copies.keys().filter(|entry| !originals.contains_key(*entry)) {
            self.caches.clean(&self.relocation.to, &name.join(extra), &BTreeSet::new())?;
        }
        for (entry, original) in &originals {
            self.sync(&name.join(entry), original, copies.get(entry))?;
        }
        Ok(())
    }

    fn sync(&self, name: &Path, original: &Metadata, copy: Option<&Metadata>) -> io::Result<()> {
        if original.is_dir() {
            if !copy.is_some_and(Metadata::is_dir) {
                self.make_folders(name)?;
            }
            return self.sync_folder(name);
        }
        if copy.is_some_and(|copy| self.is_current(original, copy)) {
            return Ok(());
        }
        match self.copy(name, original) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(io::Error::other(format!("cannot copy {}: {cause}", name.display())))
            }
            _ => Ok(()),
        }
    }

    fn is_current(&self, original: &Metadata, copy: &Metadata) -> bool {
        let is_untouched = change_time(copy) <= self.synced_at;
        let is_newer = change_time(copy) > change_time(original);
        let has_same_time = copy.is_symlink() || copy.modified().ok() == original.modified().ok();
        is_untouched && is_newer && has_same_time && copy.mode() == original.mode()
    }

    fn copy(&self, name: &Path, original: &Metadata) -> io::Result<()> {
        let from = self.relocation.from.join(name);
        let to = self.relocation.to.join(name);
        remove(&to)?;
        if original.is_symlink() {
            return symlink(self.relocation.link(&from, fs::read_link(&from)?), to);
        }
        if !original.is_file() {
            return Ok(());
        }
        if names_the_checkout(name)
            && let Ok(text) = fs::read_to_string(&from)
        {
            fs::write(&to, self.relocation.text(&text, None))?;
            fs::set_permissions(&to, original.permissions())?;
        } else {
            fs::copy(from, &to)?;
        }
        // Caches, such as Python's, hold the time of their source.
        File::open(to)?.set_modified(original.modified()?)
    }
}

/// pnpm writes the checkout's path into its launchers and its records.
fn names_the_checkout(name: &Path) -> bool {
    let folder = name.parent().unwrap_or(name);
    let is_record = folder.ends_with("node_modules") && file_name(name).starts_with('.');
    is_record || folder.ends_with("node_modules/.bin")
}

fn entries(folder: &Path) -> io::Result<BTreeMap<OsString, Metadata>> {
    let entries = fs::read_dir(folder)?.flatten();
    Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?))).collect())
}
