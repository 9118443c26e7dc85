//! Finding the user's work among the paths that Apply would write. Nothing here changes a checkout.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    ops::Bound,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    git::repository::{Entry, PathChange, Repository, fields, listing, path},
    plan::error::{Error, Result},
};

/// Picks the old or the new side of a change.
type Side = fn(&PathChange) -> &Option<Entry>;

/// A checkout's index and files, where a plan would change them.
pub(super) struct Survey<'a> {
    root: &'a Path,
    changes: BTreeMap<&'a Path, &'a PathChange>,
    index: BTreeMap<PathBuf, Staged>,
    /// The changed paths whose files hold what Apply would replace, or what it would write.
    replaceable: BTreeSet<PathBuf>,
    /// Whether an earlier Apply was cut short, and so may have left a file missing.
    is_resumed: bool,
}

struct Staged {
    entry: Option<Entry>,
    unmerged: bool,
    skip_worktree: bool,
}

impl<'a> Survey<'a> {
    pub(super) async fn take(
        repository: &'a Repository,
        changes: &'a [PathChange],
        is_resumed: bool,
    ) -> Result<Self> {
        let list = repository.git().subcommand("ls-files -z --stage -t").run().await?;
        let index = listing(&list).filter_map(|(row, path)| {
            let [tag, mode, id, stage] = row.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let entry = Entry::new(mode, id);
            Some((path, Staged { entry, unmerged: stage != "0", skip_worktree: tag == "S" }))
        });
        let index = index.collect();
        let mut replaceable = matching(repository, changes, |change| &change.old).await?;
        replaceable.extend(matching(repository, changes, |change| &change.new).await?);
        if repository.is_set("core.ignoreCase").await? {
            // A file that is renamed only by case is found under its new name too.
            let folded = |change: &PathChange| change.path.to_string_lossy().to_lowercase();
            let removed =
                changes.iter().filter(|it| it.new.is_none() && replaceable.contains(&it.path));
            let removed: BTreeSet<_> = removed.map(folded).collect();
            let renamed =
                changes.iter().filter(|it| it.old.is_none() && removed.contains(&folded(it)));
            let is_alias =
                |it: &&PathChange| !is_listed(&repository.root().join(&it.path), repository.root());
            replaceable.extend(renamed.filter(is_alias).map(|change| change.path.clone()));
        }
        let changes = changes.iter().map(|change| (change.path.as_path(), change)).collect();
        Ok(Self { root: repository.root(), changes, index, replaceable, is_resumed })
    }

    /// The paths of the user's work that the changes would overwrite.
    pub(super) fn obstacles(&self) -> Result<BTreeSet<PathBuf>> {
        let mut found = BTreeSet::new();
        for change in self.changes.values() {
            if self.is_touched(change)? {
                found.insert(change.path.clone());
            }
            if change.new.is_some() {
                let displaced = self.displaced(change)?.into_iter();
                // What the plan itself changes is judged on its own.
                found.extend(displaced.filter(|path| !self.changes.contains_key(path.as_path())));
            }
        }
        Ok(found)
    }

    /// The changed paths that a sparse checkout leaves off the disk.
    pub(super) fn sparse(&self) -> BTreeSet<PathBuf> {
        let sparse = self.changes.keys().filter(|path| {
            self.index.get(**path).is_some_and(|staged| staged.skip_worktree)
                && self.root.join(path).symlink_metadata().is_err()
        });
        sparse.map(PathBuf::from).collect()
    }

    /// Whether the user has work at this very path.
    fn is_touched(&self, PathChange { path, old, new }: &PathChange) -> Result<bool> {
        let staged = self.index.get(path);
        let entry = staged.map_or(&None, |staged| &staged.entry);
        let expected = entry == old || entry == new;
        if !expected || staged.is_some_and(|staged| staged.unmerged) {
            return Ok(true);
        }
        Ok(match on_disk(self.root, path)? {
            OnDisk::File => !self.replaceable.contains(path),
            _ if self.is_resumed || staged.is_some_and(|staged| staged.skip_worktree) => false,
            // Deleting a file is work too, unless Apply would delete it.
            _ => [old, new].iter().all(|side| side.as_ref().is_some_and(Entry::is_file)),
        })
    }

    /// What must go to make room for this path: a file where it needs a folder, or the reverse.
    fn displaced(&self, PathChange { path, new, .. }: &PathChange) -> Result<Vec<PathBuf>> {
        let above = path.ancestors().skip(1).filter(|folder| self.index.contains_key(*folder));
        let after = self.index.range::<Path, _>((Bound::Excluded(&**path), Bound::Unbounded));
        let below = after.map(|(other, _)| &**other).take_while(|other| other.starts_with(path));
        let mut displaced: Vec<_> = above.chain(below).map(PathBuf::from).collect();
        match on_disk(self.root, path)? {
            OnDisk::Behind(file) => displaced.push(file),
            OnDisk::Folder if new.as_ref().is_some_and(Entry::is_file) => {
                displaced.extend(files_under(self.root, path).map_err(Error::io("read", path))?);
            }
            _ => {}
        }
        Ok(displaced)
    }
}

/// The paths whose files are exactly that `side` of their change, as the user's filters see them.
///
/// The user's index cannot say: it takes a file that is marked "assume unchanged" on trust.
async fn matching(
    repository: &Repository,
    changes: &[PathChange],
    side: Side,
) -> Result<BTreeSet<PathBuf>> {
    let files = || changes.iter().filter(|it| side(it).as_ref().is_some_and(Entry::is_file));
    let scratch = tempfile::tempdir().map_err(Error::io("create", Path::new("a scratch index")))?;
    let git = || repository.git_with_index(repository.root(), &scratch.path().join("index"));
    git()
        .subcommand("update-index -z --index-info")
        .input(&index_info(files(), side))
        .run()
        .await?;
    let modified = git().subcommand("ls-files -z --modified").run().await?;
    let modified: BTreeSet<_> = fields(&modified).map(path).collect();
    Ok(files().map(|change| change.path.clone()).filter(|it| !modified.contains(it)).collect())
}

/// The input on which `update-index -z --index-info` sets each path to that `side` of its change.
pub(super) fn index_info<'a>(changes: impl Iterator<Item = &'a PathChange>, side: Side) -> Vec<u8> {
    let rows = changes.filter_map(|change| {
        let entry = match side(change) {
            Some(entry) => entry.clone(),
            // Mode 0 removes a path, given any well-formed id.
            None => Entry { mode: "0".to_owned(), id: change.old.as_ref()?.id.clone() },
        };
        Some(entry.index_row(&change.path))
    });
    rows.flatten().collect()
}

/// Whether each part of `path` below `root` is in its folder under exactly that name.
fn is_listed(path: &Path, root: &Path) -> bool {
    path.ancestors().take_while(|part| *part != root).all(|part| {
        let mut entries = part.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        entries.any(|entry| entry.path() == part)
    })
}

/// What is at a path.
pub(super) enum OnDisk {
    Missing,
    /// A file or a link.
    File,
    Folder,
    /// This file or link stands where one of the path's folders would.
    Behind(PathBuf),
}

/// Looks at `path` under `root`, following no link on the way.
pub(super) fn on_disk(root: &Path, path: &Path) -> Result<OnDisk> {
    let mut reached = PathBuf::new();
    for name in path {
        reached.push(name);
        match root.join(&reached).symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) if reached == path => return Ok(OnDisk::File),
            Ok(_) => return Ok(OnDisk::Behind(reached)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(OnDisk::Missing),
            Err(cause) => return Err(Error::io("look at", &root.join(reached))(cause)),
        }
    }
    Ok(OnDisk::Folder)
}

fn files_under(root: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root.join(folder)) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned());
        }
    }
    Ok(files)
}
