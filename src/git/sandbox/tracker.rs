//! What is known of a worktree's files since git last looked at them, from one use to the next.

use std::{
    collections::{BTreeSet, HashMap},
    io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use super::{
    files::blocking,
    pathspecs::Pathspecs,
    pool::Slot,
    repository_files::{Folder, plain_paths},
    scan::{Scan, Stamp},
};
use crate::plan::{error::Result, id::TreeId};

/// How long a worktree that was handed back unchanged is taken to stay so. In time a person or a cleaner may get at it.
const STAYS_UNCHANGED_FOR: Duration = Duration::from_secs(1);

/// Knows which paths of a worktree may differ from planloom's index for it.
///
/// After each scan, its holder has git bring the index and those paths into agreement, and names what is left untracked.
#[derive(Debug, Default)]
pub(super) struct Tracker {
    /// The folders of the tree that the index holds.
    pub folders: Vec<Folder>,
    scan: Scan,
    /// When its holder said that nothing had changed since the last scan.
    unchanged_at: Option<Instant>,
}

impl Tracker {
    pub(super) fn new(folders: Vec<Folder>) -> Self {
        Self { folders, ..Self::default() }
    }

    pub(super) fn has_scanned(&self) -> bool {
        !self.scan.is_empty()
    }

    /// Lets the last scan serve once more.
    pub(super) fn note_unchanged(&mut self) {
        self.unchanged_at = Some(Instant::now());
    }

    /// Returns the paths that git must look at. It scans the worktree, unless the last scan still holds.
    pub(super) async fn changed_paths(&mut self, slot: &Slot) -> Result<Pathspecs> {
        let unchanged_at = self.unchanged_at.take();
        if !self.has_scanned() || !slot.disk.can_be_scanned() {
            self.scan = Scan::default();
            return Ok(Pathspecs::Everything);
        }
        let is_unchanged = unchanged_at.is_some_and(|at| at.elapsed() < STAYS_UNCHANGED_FOR);
        if is_unchanged && self.scan.covers(&plain_paths(&self.folders)) {
            return Ok(Pathspecs::covering(&self.scan.distrusted()));
        }
        Ok(Pathspecs::covering(&self.refresh(slot).await?))
    }

    /// Scans the worktree as if for the first time.
    pub(super) async fn start_again(&mut self, slot: &Slot) -> Result<()> {
        self.scan = Scan::default();
        self.refresh(slot).await.map(drop)
    }

    async fn refresh(&mut self, slot: &Slot) -> Result<BTreeSet<PathBuf>> {
        let folders = plain_paths(&self.folders);
        let root = slot.files();
        let mut scan = mem::take(&mut self.scan);
        let refresh = move || Ok((scan.refresh(&root, &folders)?, scan));
        let (changed, scan) = blocking(&slot.files(), refresh).await?;
        self.scan = scan;
        Ok(changed)
    }

    /// Git must look at untracked paths each time, since a rule that ignores them may change.
    pub(super) fn note_untracked(&mut self, paths: &BTreeSet<PathBuf>) {
        self.scan.distrust(paths);
    }

    /// A tracked file that its owner could not both read and write at the last scan.
    pub(super) fn locked_file(&self, untracked: &BTreeSet<PathBuf>) -> Option<PathBuf> {
        self.scan.locked_files().find(|path| !untracked.contains(path))
    }
}

/// The trackers of the worktrees that this process has handed back, by their slots' folders.
#[derive(Debug, Clone, Default)]
pub(super) struct IdleTrackers(Arc<Mutex<HashMap<PathBuf, Idle>>>);

#[derive(Debug)]
struct Idle {
    tracker: Tracker,
    tree: TreeId,
    stamps: [Stamp; 2],
}

/// These change if another process uses the worktree, and the tracker then no longer holds.
fn stamps(slot: &Slot) -> io::Result<[Stamp; 2]> {
    Ok([Stamp::of(&slot.index(Path::new("")))?, Stamp::of(&slot.files().join(".git/config"))?])
}

impl IdleTrackers {
    pub(super) fn keep(&self, slot: &Slot, tree: TreeId, tracker: Tracker) {
        if tracker.has_scanned()
            && let Ok(stamps) = stamps(slot)
        {
            self.lock().insert(slot.folder().to_owned(), Idle { tracker, tree, stamps });
        }
    }

    /// The tracker of the worktree in `slot`, if its index still holds `tree`.
    pub(super) fn take(&self, slot: &Slot, tree: &TreeId) -> Option<Tracker> {
        let idle = self.lock().remove(slot.folder())?;
        let still_holds = idle.tree == *tree && idle.stamps == stamps(slot).ok()?;
        if still_holds { Some(idle.tracker) } else { None }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Idle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
