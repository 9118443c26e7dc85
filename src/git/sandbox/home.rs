//! The permissions of planloom's home folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files::{children, file_name};
use crate::store::private;

/// These hold only text that planloom wrote, so everything in them is made private.
const OWN_FOLDERS: [&str; 2] = ["jobs", "plans"];
/// These hold the files of projects, whose own permissions must not change.
const PROJECT_FOLDERS: [&str; 4] = ["checkouts", "sessions", "slots", "worktrees"];

/// Makes what is in `home` private to its owner. If `home` holds other files too, its own mode stays.
pub(super) fn restrict(home: &Path) {
    let is_ours = |path: &PathBuf| {
        let name = file_name(path);
        OWN_FOLDERS.contains(&name) || PROJECT_FOLDERS.contains(&name) || name == "tmux.sock"
    };
    if children(home).iter().all(is_ours) {
        private::restrict(home);
    }
    for name in PROJECT_FOLDERS {
        private::restrict(&home.join(name));
    }
    for name in OWN_FOLDERS {
        restrict_recursively(&home.join(name));
    }
}

fn restrict_recursively(folder: &Path) {
    let mut entries = WalkDir::new(folder).follow_root_links(false).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        if entry.file_type().is_symlink() {
            continue;
        }
        let was_shared = private::restrict(entry.path());
        // Nobody else can reach into a folder that was private already.
        if !was_shared && entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
    }
}
