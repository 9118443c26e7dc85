//! Replacing files so that none is ever half written, and nothing that the user saves is lost.
//!
//! A new file is made beside the old one, and the two exchange names atomically. The old file is
//! removed only if it holds what was expected. The expected digest is part of its temporary name,
//! so this can be checked even after a crash.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io::{self, Read},
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{CWD, RenameFlags, renameat_with},
    io::Errno,
};
use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use crate::plan::id::Digest;

/// How the name of each file that is set aside starts.
const ASIDE: &str = ".planloom-apply";
/// The content of a path where there is no file or link.
const NOTHING: &str = "none";

/// A digest of the file or link at `path`.
pub(super) fn digest_of(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => hash.update(fs::read_link(path)?.as_os_str().as_bytes()),
        Ok(found) if found.is_file() => {
            let mut file = File::open(path)?;
            let mut buffer = vec![0; 1 << 16];
            while let count @ 1.. = file.read(&mut buffer)? {
                hash.update(&buffer[..count]);
            }
        }
        _ => return Ok(NOTHING.to_owned()),
    }
    Ok(hash.finalize().iter().take(12).map(|byte| format!("{byte:02x}")).collect())
}

/// The files of one checkout that have been replaced so far.
pub(super) struct Replacements<'a> {
    root: &'a Path,
    done: Vec<Replacement>,
}

struct Replacement {
    /// The path in the checkout.
    name: PathBuf,
    /// Where the old file is now.
    aside: PathBuf,
    /// The digest of the new file.
    written: String,
}

impl<'a> Replacements<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, done: Vec::new() }
    }

    /// Moves the file `new` to `name`, where the content `expected` was.
    pub(super) fn put(&mut self, name: &Path, new: &Path, expected: &str) -> io::Result<()> {
        let target = self.root.join(name);
        let written = digest_of(new)?;
        let aside = target.with_file_name(aside_name(name, expected, &written));
        if is_folder(&target) {
            remove_empty_folders(&target)?;
        }
        fs::create_dir_all(target.parent().unwrap_or(self.root))?;
        let exchanged = move_file(new, &aside).and_then(|()| exchange(&aside, &target));
        match exchanged {
            Ok(()) => self.done.push(Replacement { name: name.to_owned(), aside, written }),
            Err(_) => _ = self.discard(name, &aside),
        }
        exchanged
    }

    /// Takes away the file at `name`, and the folders that this leaves empty.
    pub(super) fn remove(&mut self, name: &Path, expected: &str) -> io::Result<()> {
        let target = self.root.join(name);
        // It goes to the top, so that its folder can be removed. Across disks, it stays beside the target.
        let mut aside = self.root.join(aside_name(name, expected, NOTHING));
        if fs::rename(&target, &aside).is_err() {
            aside = target.with_file_name(aside_name(name, expected, NOTHING));
            fs::rename(&target, &aside)?;
        }
        self.done.push(Replacement { name: name.to_owned(), aside, written: NOTHING.to_owned() });
        self.prune(name);
        Ok(())
    }

    /// The paths at which a file was displaced that did not hold what was expected.
    pub(super) fn saved_meanwhile(&self) -> io::Result<Vec<PathBuf>> {
        let mut names = Vec::new();
        for replacement in &self.done {
            if !is_expected(&replacement.aside)? {
                names.push(replacement.name.clone());
            }
        }
        Ok(names)
    }

    /// Removes the displaced files. Gives the new names of any that were the user's work after all.
    pub(super) fn finish(self) -> io::Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for Replacement { name, aside, .. } in &self.done {
            kept.extend(self.discard(name, aside)?);
        }
        Ok(kept)
    }

    /// Puts every displaced file back, except over an edit that the user has made since.
    pub(super) fn undo(self) -> io::Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for Replacement { name, aside, written } in self.done.iter().rev() {
            let target = self.root.join(name);
            if digest_of(&target)? == *written {
                fs::create_dir_all(target.parent().unwrap_or(self.root))?;
                exchange(aside, &target)?;
            }
            kept.extend(self.discard(name, aside)?);
        }
        Ok(kept)
    }

    /// As [`Self::finish`], for what an Apply that was killed had set aside while it wrote `names`.
    pub(super) fn finish_earlier(&self, names: &[&Path]) -> io::Result<Vec<PathBuf>> {
        let by_digest: HashMap<_, _> =
            names.iter().map(|name| (name_digest(name), *name)).collect();
        let folders: BTreeSet<_> = names.iter().flat_map(|name| name.ancestors().skip(1)).collect();
        let entries = folders.iter().filter_map(|folder| fs::read_dir(self.root.join(folder)).ok());
        let mut kept = Vec::new();
        for entry in entries.flatten().flatten() {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let Some(fields) = file_name.strip_prefix(ASIDE) else { continue };
            match fields.split('.').nth(1).and_then(|digest| by_digest.get(digest)) {
                _ if fields.ends_with(".part") => fs::remove_file(entry.path())?,
                Some(name) => kept.extend(self.discard(name, &entry.path())?),
                None => {}
            }
        }
        Ok(kept)
    }

    /// Removes the file `aside`. If it holds an edit of the user's, renames it and returns the new path.
    fn discard(&self, name: &Path, aside: &Path) -> io::Result<Option<PathBuf>> {
        if is_expected(aside)? {
            if exists(aside) {
                fs::remove_file(aside)?;
            }
            self.prune(name);
            return Ok(None);
        }
        let file_name = name.file_name().unwrap_or_default().to_string_lossy();
        let mut free = (1..).map(|it| aside.with_file_name(format!("{file_name}.saved-{it}")));
        let kept = free.find(|path| !exists(path)).unwrap_or_default();
        fs::rename(aside, &kept)?;
        Ok(Some(kept))
    }

    /// Removes the folders above `name` that are empty.
    fn prune(&self, name: &Path) {
        for folder in name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
            if fs::remove_dir(self.root.join(folder)).is_err() {
                break;
            }
        }
    }
}

fn name_digest(name: &Path) -> String {
    format!("{:.16}", Digest::of(&name.as_os_str().as_bytes()))
}

fn aside_name(name: &Path, expected: &str, written: &str) -> String {
    format!("{ASIDE}.{}.{expected}.{written}", name_digest(name))
}

/// Whether the file `aside` is gone, or has one of the two contents that its name allows.
fn is_expected(aside: &Path) -> io::Result<bool> {
    let content = digest_of(aside)?;
    let file_name = aside.file_name().unwrap_or_default().to_string_lossy();
    Ok(!exists(aside) || (content != NOTHING && file_name.split('.').any(|it| it == content)))
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Removes `folder` and the folders in it. It fails if any of them holds a file.
fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for entry in WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            fs::remove_dir(entry.path())?;
        }
    }
    Ok(())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Moves a file or a link, to another disk if need be. It is whole once it has the name `to`.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    if from.is_symlink() {
        return symlink(fs::read_link(from)?, to);
    }
    let part = with_suffix(to, ".part");
    let copied = fs::copy(from, &part)
        .and_then(|_| File::open(&part)?.sync_all())
        .and_then(|()| fs::rename(&part, to));
    copied.inspect_err(|_| _ = fs::remove_file(&part))
}

/// Gives each of the two paths what is at the other, which may be nothing.
fn exchange(aside: &Path, target: &Path) -> io::Result<()> {
    if !exists(aside) {
        return if exists(target) { fs::rename(target, aside) } else { Ok(()) };
    }
    let rename = |flags| renameat_with(CWD, aside, CWD, target, flags);
    let renamed = match rename(RenameFlags::NOREPLACE) {
        Err(Errno::EXIST) => rename(RenameFlags::EXCHANGE),
        renamed => renamed,
    };
    match renamed {
        // Some disks, such as network ones, know only the plain rename.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if !exists(target) => {
            fs::rename(aside, target)
        }
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            let displaced = with_suffix(aside, ".old");
            fs::rename(target, &displaced)?;
            fs::rename(aside, target)?;
            fs::rename(&displaced, aside)
        }
        renamed => Ok(renamed?),
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// A checkout whose file `notes` was surveyed as "old", and is then saved as `saved` and replaced.
    fn replaced<'a>(root: &'a TempDir, saved: &str) -> Replacements<'a> {
        let [notes, new] = ["notes", "new"].map(|name| root.path().join(name));
        fs::write(&notes, "old").unwrap();
        let expected = digest_of(&notes).unwrap();
        fs::write(&notes, saved).unwrap();
        fs::write(&new, "plan").unwrap();
        let mut files = Replacements::new(root.path());
        files.put("notes".as_ref(), &new, &expected).unwrap();
        files
    }

    fn texts(root: &TempDir) -> Vec<String> {
        let paths = BTreeSet::from_iter(fs::read_dir(root).unwrap().map(|it| it.unwrap().path()));
        let text = |path: &PathBuf| {
            format!(
                "{}: {}",
                path.file_name().unwrap().display(),
                fs::read_to_string(path).unwrap()
            )
        };
        paths.iter().map(text).collect()
    }

    #[test]
    fn an_edit_that_was_displaced_is_given_back() {
        let root = TempDir::new().unwrap();
        let files = replaced(&root, "mine");
        assert_eq!(files.saved_meanwhile().unwrap(), [Path::new("notes")]);
        assert!(files.undo().unwrap().is_empty());
        assert_eq!(texts(&root), ["notes: mine"]);
    }

    #[test]
    fn two_edits_on_either_side_of_the_write_both_survive() {
        let root = TempDir::new().unwrap();
        let files = replaced(&root, "first");
        fs::write(root.path().join("notes"), "second").unwrap();
        assert_eq!(files.undo().unwrap().len(), 1);
        assert_eq!(texts(&root), ["notes: second", "notes.saved-1: first"]);
    }

    #[test]
    fn after_a_crash_only_what_was_expected_is_removed() {
        for (saved, left) in
            [("old", &["notes: plan"][..]), ("mine", &["notes: plan", "notes.saved-1: mine"])]
        {
            let root = TempDir::new().unwrap();
            drop(replaced(&root, saved));
            Replacements::new(root.path()).finish_earlier(&["notes".as_ref()]).unwrap();
            assert_eq!(texts(&root), left);
        }
    }
}
