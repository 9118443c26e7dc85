//! How the disk under a worktree treats files. The user's settings describe their checkout's disk only.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Disk {
    keeps_modes: bool,
    pub ignores_case: bool,
    /// Whether a folder's time changes when a file is added to it.
    dates_folders: bool,
}

impl Disk {
    /// Tries a file in `folder`, as `git init` does.
    pub(super) fn of(folder: &Path) -> io::Result<Self> {
        let probe = tempfile::Builder::new().prefix("probe-").tempdir_in(folder)?;
        let long_ago = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        let is_backdated = File::open(&probe)?.set_modified(long_ago).is_ok();
        let file = probe.path().join("file");
        File::create(&file)?;
        let dates_folders = is_backdated && fs::metadata(&probe)?.modified()? > long_ago;
        let is_executable =
            || Ok::<_, io::Error>(fs::metadata(&file)?.permissions().mode() & 0o100 != 0);
        let keeps_modes = !is_executable()?
            && fs::set_permissions(&file, Permissions::from_mode(0o700)).is_ok()
            && is_executable()?;
        let ignores_case = probe.path().join("FILE").exists();
        Ok(Self { keeps_modes, ignores_case, dates_folders })
    }

    /// Whether a scan here finds every change, under the name that git knows it by.
    pub(super) fn can_be_scanned(self) -> bool {
        self.dates_folders && !self.ignores_case
    }

    /// The settings that tell git so, as `name=value`.
    pub(super) fn settings(self) -> [&'static str; 2] {
        [
            if self.keeps_modes { "core.fileMode=true" } else { "core.fileMode=false" },
            if self.ignores_case { "core.ignoreCase=true" } else { "core.ignoreCase=false" },
        ]
    }
}

/// `path` as a disk that ignores case compares it.
pub(super) fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// Two of `files`, or of their folders, whose names differ only by case.
pub(super) fn case_clash(files: &BTreeSet<PathBuf>) -> Option<[&Path; 2]> {
    let mut seen = HashMap::new();
    files.iter().flat_map(|file| file.ancestors()).find_map(|path| {
        let first = *seen.entry(folded(path)).or_insert(path);
        (first != path).then_some([first, path])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_folders_can_clash_by_case() {
        for (files, clash) in [
            (["Notes", "notes"], Some(["Notes", "notes"])),
            (["Src/a", "src/b"], Some(["Src", "src"])),
            (["src/a", "src/b"], None),
        ] {
            let files = files.map(PathBuf::from).into();
            assert_eq!(case_clash(&files), clash.map(|pair| pair.map(Path::new)));
        }
    }
}
