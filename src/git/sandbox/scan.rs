//! Finds the paths of a worktree that may have changed, so that git need not look at every file again.
//!
//! It never decides what a change is. Git does that, for each path that a scan could not rule out.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    thread,
};

use rustix::fs::{
    AtFlags, FileType, Mode, OFlags, Stat, Timespec, Timestamps, UTIME_NOW, fstat, openat, statat,
    utimensat,
};

/// Fewer folders than this are not worth a thread of their own.
const FOLDERS_PER_THREAD: usize = 32;
const SECOND: i128 = 1_000_000_000;
/// Dates a file now.
const NOW: Timestamps = Timestamps {
    last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
    last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
};

/// What `lstat` last said of everything in some folders of a worktree.
#[derive(Debug, Default)]
pub(super) struct Scan {
    listings: BTreeMap<PathBuf, Listing>,
}

/// One folder.
#[derive(Debug, Default)]
struct Listing {
    /// While the folder keeps this stamp, it holds the same names.
    stamp: Option<Stamp>,
    entries: BTreeMap<OsString, Entry>,
}

#[derive(Debug, Default)]
struct Entry {
    stamp: Stamp,
    /// Whether the same stamp, at the next scan, shows that git has no need to look at it.
    is_trusted: bool,
}

/// The parts of a file's status that a change to the file alters. Times are in nanoseconds.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: i128,
    mode: rustix::fs::RawMode,
    size: i128,
    modified: i128,
    changed: i128,
}

impl Scan {
    /// Whether it has never been refreshed.
    pub(super) fn is_empty(&self) -> bool {
        self.listings.is_empty()
    }

    /// Looks at everything in `folders` and at the top of `root`. Returns the paths that may differ from the last scan.
    ///
    /// A folder among those paths stands for all that it holds.
    pub(super) fn refresh(
        &mut self,
        root: &Path,
        folders: &BTreeSet<PathBuf>,
    ) -> io::Result<BTreeSet<PathBuf>> {
        let is_first_scan = self.is_empty();
        self.listings.retain(|folder, _| folders.contains(folder) || is_top(folder));
        for folder in folders.iter().cloned().chain([PathBuf::new()]) {
            self.listings.entry(folder).or_default();
        }
        let worktree = Folders { root, top: File::open(root)?, scanned: folders, is_first_scan };
        let mut listings = Vec::from_iter(&mut self.listings);
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let share = listings.len().div_ceil(threads).max(FOLDERS_PER_THREAD);
        let changed = thread::scope(|scope| {
            let mut shares = listings.chunks_mut(share);
            let own = shares.next().unwrap_or_default();
            let helpers = Vec::from_iter(shares.map(|it| scope.spawn(|| worktree.refresh_all(it))));
            let mut changed = worktree.refresh_all(own);
            for helper in helpers {
                changed.extend(helper.join().map_err(|_| io::Error::other("a scan failed"))?);
            }
            io::Result::Ok(changed)
        })?;
        self.distrust_since(disk_time(root.parent().unwrap_or(root))?);
        Ok(changed)
    }

    /// Whether the last scan looked into exactly these `folders`.
    pub(super) fn covers(&self, folders: &BTreeSet<PathBuf>) -> bool {
        self.listings.keys().filter(|folder| !is_top(folder)).eq(folders)
    }

    /// The paths that a new scan would return, if nothing had changed.
    pub(super) fn distrusted(&self) -> BTreeSet<PathBuf> {
        self.paths_where(|entry| !entry.is_trusted).collect()
    }

    /// Has the next scan return `paths`, whether they have changed or not.
    pub(super) fn distrust(&mut self, paths: &BTreeSet<PathBuf>) {
        for (folder, name) in paths.iter().filter_map(|path| path.parent().zip(path.file_name())) {
            let listing = self.listings.get_mut(folder);
            if let Some(entry) = listing.and_then(|listing| listing.entries.get_mut(name)) {
                entry.is_trusted = false;
            }
        }
    }

    /// The disk's clock moves in ticks. A file that changed in this tick could change again, and keep its stamp.
    fn distrust_since(&mut self, tick: i128) {
        for listing in self.listings.values_mut() {
            listing.stamp.take_if(|stamp| stamp.changed >= tick);
            for entry in listing.entries.values_mut() {
                entry.is_trusted &= entry.stamp.changed < tick;
            }
        }
    }

    /// The files that their owner cannot both read and write.
    pub(super) fn locked_files(&self) -> impl Iterator<Item = PathBuf> {
        self.paths_where(|entry| entry.stamp.is_locked_file())
    }

    fn paths_where(&self, is_wanted: fn(&Entry) -> bool) -> impl Iterator<Item = PathBuf> {
        self.listings.iter().flat_map(move |(folder, listing)| {
            let wanted = listing.entries.iter().filter(move |(_, entry)| is_wanted(entry));
            wanted.map(|(name, _)| folder.join(name))
        })
    }
}

/// The folders that a scan looks into.
struct Folders<'a> {
    root: &'a Path,
    /// Each name is looked up from here, and not from the top of the disk.
    top: File,
    scanned: &'a BTreeSet<PathBuf>,
    is_first_scan: bool,
}

impl Folders<'_> {
    fn refresh_all(&self, listings: &mut [(&PathBuf, &mut Listing)]) -> BTreeSet<PathBuf> {
        let mut changed = BTreeSet::new();
        for (folder, listing) in listings {
            match self.refresh(folder, listing) {
                Ok(paths) => changed.extend(paths),
                // It is gone, or cannot be read. Git will say which.
                Err(_) => {
                    **listing = Listing::default();
                    changed.insert(folder.clone());
                }
            }
        }
        changed
    }

    /// Brings the `listing` of `folder` up to date, and returns the paths in it that may have changed.
    fn refresh(&self, folder: &Path, listing: &mut Listing) -> io::Result<Vec<PathBuf>> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let relative = if is_top(folder) { Path::new(".") } else { folder };
        let opened = openat(&self.top, relative, flags, Mode::empty())?;
        let stamp = Stamp::from(fstat(&opened)?);
        let is_newly_tracked = listing.entries.is_empty() && !self.is_first_scan;
        if listing.stamp != Some(stamp) {
            for entry in fs::read_dir(self.root.join(folder))? {
                let name = entry?.file_name();
                if !(is_top(folder) && name == ".git") {
                    listing.entries.entry(name).or_default();
                }
            }
            listing.stamp = Some(stamp);
        }
        let mut changed = Vec::new();
        listing.entries.retain(|name, entry| {
            let Ok(status) = statat(&opened, name.as_os_str(), AtFlags::SYMLINK_NOFOLLOW) else {
                changed.push(folder.join(name));
                return false;
            };
            let found = self.entry(folder, name, status.into());
            if !entry.is_trusted || !found.is_trusted || entry.stamp != found.stamp {
                changed.push(folder.join(name));
            }
            // Git compares times in whole seconds, so it can miss a quick rewrite that keeps a size and an old date.
            let may_be_missed = is_newly_tracked || found.stamp.differs_subtly_from(entry.stamp);
            if may_be_missed && found.stamp.is_backdated() {
                _ = utimensat(&opened, name.as_os_str(), &NOW, AtFlags::SYMLINK_NOFOLLOW);
            }
            *entry = found;
            true
        });
        Ok(changed)
    }

    fn entry(&self, folder: &Path, name: &OsString, stamp: Stamp) -> Entry {
        if !stamp.is_folder() {
            return Entry { stamp, is_trusted: true };
        }
        // A scanned folder's own listing shows what changes in it. Any other folder may hold anything.
        let stamp = Stamp { inode: stamp.inode, mode: stamp.mode, ..Stamp::default() };
        Entry { stamp, is_trusted: self.scanned.contains(&folder.join(name)) }
    }
}

impl Stamp {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        Ok(rustix::fs::lstat(path)?.into())
    }

    fn is_backdated(self) -> bool {
        self.modified / SECOND < self.changed / SECOND
    }

    fn differs_subtly_from(self, earlier: Self) -> bool {
        self != earlier
            && self.modified / SECOND == earlier.modified / SECOND
            && self.size == earlier.size
            && self.mode == earlier.mode
    }

    fn is_folder(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_dir()
    }

    fn is_locked_file(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_file() && self.mode & 0o600 != 0o600
    }
}

impl From<Stat> for Stamp {
    fn from(status: Stat) -> Self {
        let time = |seconds: i128, nanoseconds: i128| seconds * SECOND + nanoseconds;
        Self {
            inode: status.st_ino.into(),
            mode: status.st_mode,
            size: status.st_size.into(),
            modified: time(status.st_mtime.into(), status.st_mtime_nsec.into()),
            changed: time(status.st_ctime.into(), status.st_ctime_nsec.into()),
        }
    }
}

fn is_top(folder: &Path) -> bool {
    folder.as_os_str().is_empty()
}

/// The time that the disk would give a change made now, in `folder`.
fn disk_time(folder: &Path) -> io::Result<i128> {
    Ok(Stamp::from(fstat(tempfile::tempfile_in(folder)?)?).changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_trusted_only_once_the_disks_clock_has_passed_its_last_change() {
        let slot = tempfile::tempdir().unwrap();
        let root = slot.path().join("work");
        fs::create_dir(&root).unwrap();
        fs::write(root.join("file"), "text").unwrap();
        let written = Stamp::of(&root.join("file")).unwrap().changed;
        while disk_time(slot.path()).unwrap() <= written {
            thread::yield_now();
        }
        let file = BTreeSet::from([PathBuf::from("file")]);
        let no_folders = BTreeSet::new();

        let mut scan = Scan::default();
        assert_eq!(scan.refresh(&root, &no_folders).unwrap(), file);
        assert!(scan.refresh(&root, &no_folders).unwrap().is_empty());
        scan.distrust_since(written);
        assert_eq!(scan.refresh(&root, &no_folders).unwrap(), file);
    }
}
