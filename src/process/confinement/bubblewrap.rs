//! The rules as bubblewrap's arguments, and what to do when it refuses to start.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use super::{
    known::PRIVATE_FOLDERS,
    paths::{existing, expand},
    rules::Rules,
};

pub(super) const PROGRAM: &str = "bwrap";

/// There is no `--new-session` or `--die-with-parent`. The command has a session already, and the
/// sandbox's first process must stay in its group: killing that process ends all that is inside.
const NAMESPACES: [&str; 4] = ["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"];

/// What is put at a path. Of two for the same path, the later one here holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mount {
    /// Read-only, though it lies in a private folder.
    Shown,
    Writable,
    Private,
    ReadOnly,
    Hidden,
    Allowed,
    Devices,
    Processes,
}

/// The arguments that come before the command, which is to run in `dir`.
pub(super) fn arguments(rules: &Rules, dir: &Path) -> Vec<OsString> {
    let mut arguments = Vec::from(NAMESPACES.map(OsString::from));
    for (path, mount) in mounts(rules) {
        arguments.extend(mount_arguments(&path, mount));
    }
    arguments.extend(["--setenv", "TMPDIR", "/tmp", "--chdir"].map(OsString::from));
    arguments.extend([dir.into(), "--".into()]);
    arguments
}

/// In the order to make them, in which a folder comes before what is inside it.
fn mounts(rules: &Rules) -> Vec<(PathBuf, Mount)> {
    let mut mounts = vec![
        (PathBuf::from("/"), Mount::ReadOnly),
        (PathBuf::from("/dev"), Mount::Devices),
        (PathBuf::from("/proc"), Mount::Processes),
    ];
    let mut private = existing(PRIVATE_FOLDERS.iter().filter_map(|pattern| expand(pattern)));
    private.retain(|folder| !rules.allowed.contains(folder));
    let shown = shown_in(&private, rules);
    for (paths, mount) in [
        (&shown, Mount::Shown),
        (&rules.writable, Mount::Writable),
        (&private, Mount::Private),
        (&rules.read_only, Mount::ReadOnly),
        (&rules.hidden, Mount::Hidden),
        (&rules.allowed, Mount::Allowed),
    ] {
        mounts.extend(paths.iter().map(|path| (path.clone(), mount)));
    }
    mounts.sort();
    mounts.dedup();
    mounts
}

/// The entries of the `private` folders that hold the project, the user's home or their programs.
fn shown_in(private: &[PathBuf], rules: &Rules) -> Vec<PathBuf> {
    let mut needed = [&rules.writable[..], &rules.read_only[..]].concat();
    for name in ["PATH", "HOME", "VIRTUAL_ENV", "PLANLOOM_HOME"] {
        let paths = Vec::from_iter(env::split_paths(&env::var_os(name).unwrap_or_default()));
        needed.extend(existing(&paths));
        needed.extend(paths);
    }
    let is_entry = |path: &&Path| private.iter().any(|folder| path.parent() == Some(folder));
    let entries = needed.iter().filter_map(|path| path.ancestors().find(is_entry));
    entries.filter(|entry| entry.exists()).map(Path::to_owned).collect()
}

fn mount_arguments(path: &Path, mount: Mount) -> Vec<OsString> {
    let from = |option: &str, source: &Path| vec![option.into(), source.into(), path.into()];
    let new = |option: &str| vec![option.into(), path.into()];
    match mount {
        // Mounted, a link would be a second way to its target, past the rules for that.
        Mount::Shown if let Ok(target) = fs::read_link(path) => from("--symlink", &target),
        Mount::Shown | Mount::ReadOnly => from("--ro-bind-try", path),
        Mount::Allowed if path.starts_with("/dev") => from("--dev-bind", path),
        Mount::Writable | Mount::Allowed => from("--bind", path),
        // Tools take an empty file better than one that they cannot open.
        Mount::Hidden if !path.is_dir() => from("--dev-bind", Path::new("/dev/null")),
        Mount::Private | Mount::Hidden => new("--tmpfs"),
        Mount::Devices => new("--dev"),
        Mount::Processes => new("--proc"),
    }
}

/// What to do if it is not installed.
pub(super) fn how_to_install() -> &'static str {
    if cfg!(target_os = "linux") {
        "install the package bubblewrap, as with `apt install bubblewrap`"
    } else {
        "bubblewrap runs only on Linux"
    }
}

/// What to do, now that it has printed `error` and not started.
pub(super) fn advice(error: &str) -> &'static str {
    let says = |signs: &[&str]| signs.iter().any(|sign| error.contains(sign));
    if says(&["uid map: Permission denied"]) {
        "AppArmor restricts user namespaces, as on Ubuntu 24.04: give bwrap a profile with the rule `userns,` \
         (see docs/safety.md)"
    } else if says(&["namespace", "Operation not permitted", "make / slave"]) {
        "this system forbids new namespaces: a container must be started with the right to make them, \
         and a host must allow user namespaces (see docs/safety.md)"
    } else {
        "mend what bwrap reports"
    }
}
