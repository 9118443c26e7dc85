//! The variables that keep a worktree's commands away from the user's own files.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use super::relocate::Relocation;
use crate::changeset::sandbox::Variables;

/// In a worktree's state folder: where cargo builds, if the user's settings name a shared folder.
pub(in crate::git::sandbox) const CARGO_FOLDER: &str = "cargo";

/// `overlay` is the Python environment to use. `state` is a folder of this worktree's own.
pub(super) fn variables(
    relocation: &Relocation,
    overlay: Option<&Path>,
    state: &Path,
) -> Variables {
    let mut variables = Variables::new();
    let mut set = |name: &str, value: OsString| variables.push((name.to_owned(), value));
    for name in ["PATH", "PYTHONPATH", "NODE_PATH"] {
        let Some(inherited) = env::var_os(name) else { continue };
        let mut folders = Vec::new();
        if name == "PATH"
            && let Some(overlay) = overlay
        {
            folders.push(overlay.join("bin"));
        }
        folders.extend(env::split_paths(&inherited).map(|folder| relocated(relocation, folder)));
        match env::join_paths(folders) {
            Ok(list) if list != inherited => set(name, list),
            _ => {}
        }
    }
    match overlay {
        Some(overlay) => {
            set("VIRTUAL_ENV", overlay.into());
            // A setup that starts with `uv venv` finds the overlay in its way.
            set("UV_VENV_CLEAR", "1".into());
        }
        None => set("PIP_REQUIRE_VIRTUALENV", "true".into()),
    }
    // Each of these would send an install past the overlay.
    if let Some(overlay) = overlay {
        let redirects = [
            ("UV_PROJECT_ENVIRONMENT", overlay.to_owned()),
            ("UV_PYTHON", overlay.join("bin/python")),
            ("PIP_PYTHON", overlay.join("bin/python")),
            ("PIP_PREFIX", overlay.to_owned()),
            ("PIP_TARGET", overlay.join("target")),
            ("PIP_USER", "0".into()),
            ("UV_SYSTEM_PYTHON", "0".into()),
        ];
        for (name, value) in redirects {
            if env::var_os(name).is_some() {
                set(name, value.into());
            }
        }
    }
    // Cargo trusts modification times, so in a shared folder it can run another tree's programs.
    for (name, setting) in
        [("CARGO_TARGET_DIR", "target-dir"), ("CARGO_BUILD_BUILD_DIR", "build-dir")]
    {
        if env::var_os(name).is_some() || users_cargo_settings().contains(setting) {
            set(name, state.join(CARGO_FOLDER).into());
        }
    }
    variables
}

/// The same folder in the worktree. If there is none, git ignores it, and the user's own is used.
fn relocated(relocation: &Relocation, folder: PathBuf) -> PathBuf {
    relocation.path(&folder).filter(|moved| moved.is_dir()).unwrap_or(folder)
}

fn users_cargo_settings() -> String {
    let usual = || Some(env::home_dir()?.join(".cargo"));
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(usual);
    home.and_then(|home| fs::read_to_string(home.join("config.toml")).ok()).unwrap_or_default()
}

/// `variables` as a script for a person's or a session's shell to source.
pub(super) fn as_script(variables: &Variables) -> String {
    let line = |(name, value): &(String, OsString)| {
        let value = value.to_string_lossy();
        format!("export {name}={}\n", shlex::try_quote(&value).unwrap_or_default())
    };
    variables.iter().map(line).collect()
}
