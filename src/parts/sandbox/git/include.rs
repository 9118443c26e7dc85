//! The ignored files that `.worktreeinclude` brings from the user's checkout into a worktree.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::{self, File},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, symlink},
    },
    path::{Path, PathBuf},
};

use super::{
    blocking,
    checkout::Checkout,
    pool::{Slot, is_folder, remove},
};
use crate::{
    domain::error::Result,
    system::git::{Git, Repository, fields, listing, path},
};

const LIST: &str = ".worktreeinclude";

type Paths = BTreeSet<PathBuf>;

/// Makes the worktree's matching files the same as the user's, and names them. Tracked files win.
pub(super) async fn bring(user: &Repository, project: &Checkout, slot: &Slot) -> Result<Paths> {
    let (list, record) = (user.root().join(LIST), slot.included());
    if !list.is_file() && !record.exists() {
        return Ok(Paths::new());
    }
    let matching = async |git: Git<'_>| match list.is_file() {
        true => paths(git.verb("ls-files -z --others --ignored --exclude-from").arg(&list)).await,
        false => Ok(Paths::new()),
    };
    let (listed, ignored, present, tracked) = tokio::try_join!(
        matching(user.git()),
        paths(user.git().verb("ls-files -z --others --ignored --exclude-standard")),
        matching(project.git(slot)),
        paths(project.git(slot).verb("ls-files -z")),
    )?;
    let mirror = Mirror { from: user.root().to_owned(), to: slot.files(), record, tracked };
    blocking(&slot.files(), move || mirror.update(&listed & &ignored, present)).await
}

/// What [`bring`] last brought.
pub(super) fn brought(slot: &Slot) -> Paths {
    listing(&fs::read(slot.included()).unwrap_or_default()).map(|(_, name)| name).collect()
}

/// Those of the `included` files that no rule ignores any more, as git's `-z` input.
pub(super) async fn uncovered(included: &Paths, git: Git<'_>) -> Result<Vec<u8>> {
    if included.is_empty() {
        return Ok(Vec::new());
    }
    let new = paths(git.verb("ls-files -z --others --exclude-standard")).await?;
    let names = new.intersection(included).flat_map(|name| [name.as_os_str().as_bytes(), b"\0"]);
    Ok(names.flatten().copied().collect())
}

async fn paths(git: Git<'_>) -> Result<Paths> {
    Ok(fields(&git.run().await?).map(path).collect())
}

struct Mirror {
    from: PathBuf,
    to: PathBuf,
    /// The file that lists each copy with its [`stamp`](Self::stamp).
    record: PathBuf,
    tracked: Paths,
}

impl Mirror {
    fn update(&self, mut wanted: Paths, present: Paths) -> io::Result<Paths> {
        // Git lists a nested repository as one folder.
        wanted.retain(|name| !self.is_tracked(name) && !is_folder(&self.from.join(name)));
        let record = fs::read(&self.record).unwrap_or_default();
        let known: HashMap<_, _> = listing(&record).map(|(stamp, name)| (name, stamp)).collect();

        for name in known.keys().chain(&present) {
            let is_stale = !wanted.contains(name) && !self.is_tracked(name);
            if is_stale && name.ancestors().skip(1).all(|above| is_folder(&self.to.join(above))) {
                remove(&self.to.join(name))?;
            }
        }
        let (mut record, mut folders) = (Vec::new(), HashSet::new());
        for name in &wanted {
            if let Some(folder) = name.parent().filter(|folder| folders.insert(*folder)) {
                self.make_folder(folder)?;
            }
            let mut stamp = self.stamp(name);
            if known.get(name) != Some(&stamp) {
                self.copy(name).map_err(|cause| {
                    io::Error::other(format!("{LIST} names {}: {cause}", name.display()))
                })?;
                stamp = self.stamp(name);
            }
            record.extend([stamp.as_bytes(), b"\t", name.as_os_str().as_bytes(), b"\0"].concat());
        }
        if record.is_empty() { remove(&self.record) } else { fs::write(&self.record, record) }?;
        Ok(wanted)
    }

    /// Whether the tree has something at `name`, above it or below it.
    fn is_tracked(&self, name: &PathBuf) -> bool {
        name.ancestors().any(|above| self.tracked.contains(above))
            || self
                .tracked
                .range::<PathBuf, _>(name..)
                .next()
                .is_some_and(|it| it.starts_with(name))
    }

    /// Changes whenever the original or its copy does.
    fn stamp(&self, name: &Path) -> String {
        let times = [&self.from, &self.to].map(|root| {
            let it = root.join(name).symlink_metadata().ok()?;
            Some((it.ino(), it.len(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()))
        });
        format!("{times:?}")
    }

    /// Replaces any link on the way, through which a copy would be written somewhere else.
    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let mut path = self.to.clone();
        for part in folder {
            path.push(part);
            if !is_folder(&path) {
                remove(&path)?;
                fs::create_dir(&path)?;
            }
        }
        Ok(())
    }

    fn copy(&self, name: &Path) -> io::Result<()> {
        let (from, to) = (self.from.join(name), self.to.join(name));
        remove(&to)?;
        match from.symlink_metadata() {
            Ok(found) if found.is_symlink() => symlink(fs::read_link(from)?, to),
            Ok(found) => {
                fs::copy(from, &to)?;
                // Caches, such as Python's, hold the time of their source.
                File::open(to)?.set_modified(found.modified()?)
            }
            // The user's own tools are at work there too.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause),
        }
    }
}
