//! What one command may write and see, as real paths on this machine.

use std::path::PathBuf;

use super::{
    known::{CACHES, CREDENTIALS, NOT_CACHES},
    paths::{existing, expand},
};
use crate::{
    changeset::sandbox::Access,
    plan::error::{Error, ErrorKind, Result},
    process::program::find_program,
    store::{files::store_files, private},
};

/// Whatever no rule names is read-only. Of two paths, the rule for the inner one holds.
pub(super) struct Rules {
    /// The workspace comes first.
    pub writable: Vec<PathBuf>,
    /// What the user has made writable, though it would be private or hidden.
    pub allowed: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub hidden_variables: Vec<&'static str>,
}

impl Rules {
    pub(super) fn new(access: &Access, allow_write: &[String]) -> Result<Self> {
        for folder in &access.writable {
            // One that cannot be created is left out below, and the command meets that fault itself.
            _ = private::create_folder(folder);
        }
        let protected = [existing(&access.read_only), existing(store_files())].concat();
        let allowed = allow_write.iter().map(|path| allowed_path(path, &protected));
        let allowed = allowed.collect::<Result<Vec<_>>>()?;
        let mut rules = Self {
            writable: [existing(&access.writable), caches()].concat(),
            allowed,
            read_only: [protected, found(NOT_CACHES)].concat(),
            hidden: existing(&access.hidden),
            hidden_variables: Vec::new(),
        };
        for credentials in CREDENTIALS {
            let paths = found(credentials.paths);
            if paths.iter().any(|path| rules.allowed.contains(path)) {
                rules.read_only.extend(paths);
            } else {
                rules.hidden.extend(paths);
                rules.hidden_variables.extend(credentials.variables);
            }
        }
        Ok(rules)
    }
}

fn found(patterns: &[&str]) -> Vec<PathBuf> {
    existing(patterns.iter().filter_map(|pattern| expand(pattern)))
}

fn allowed_path(pattern: &str, protected: &[PathBuf]) -> Result<PathBuf> {
    let path = expand(pattern).unwrap_or_else(|| pattern.into());
    let path = path.canonicalize().map_err(|cause| {
        Error::caused(ErrorKind::Environment, format!("cannot make {pattern} writable"), cause)
            .with_hint("create it, then try again")
    })?;
    let Some(holder) = protected.iter().find(|it| path.starts_with(it)) else { return Ok(path) };
    let message =
        format!("cannot make {pattern} writable: the sandbox protects {}", holder.display());
    Err(Error::validation(message)
        .with_hint("name a path outside your checkout, the store and planloom's home"))
}

fn caches() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for cache in CACHES {
        let Some(path) = expand(cache.path) else { continue };
        if !path.exists() && cache.program.and_then(find_program).is_some() {
            _ = private::create_folder(&path);
        }
        paths.push(path);
    }
    // A cache inside another is writable already, and a command could have put a link in its place.
    let is_nested = |path: &PathBuf| paths.iter().any(|it| path != it && path.starts_with(it));
    existing(paths.iter().filter(|path| !is_nested(path)))
}
