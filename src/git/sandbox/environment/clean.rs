//! Removes what earlier commands left in a worktree, so that it behaves like a fresh clone.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{
    git::sandbox::files::{children, file_name, is_folder, remove},
    plan::error::{Error, Result},
};

/// The caches that stay between uses, because their tools track their own inputs.
#[derive(Debug, Clone, Default)]
pub(in crate::git::sandbox) struct Caches(GlobSet);

impl Caches {
    /// Cargo's `target/`, and what `globs` name. As in `.gitignore`, a bare name matches at any depth.
    pub(in crate::git::sandbox) fn new(globs: &[String]) -> Result<Self> {
        let invalid = |cause| Error::validation(format!("a cache to keep is not a glob: {cause}"));
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let glob = glob.trim_end_matches('/');
            let pattern = if glob.contains('/') {
                glob.trim_start_matches("./").trim_start_matches('/').to_owned()
            } else {
                format!("**/{glob}")
            };
            set.add(GlobBuilder::new(&pattern).literal_separator(true).build().map_err(invalid)?);
        }
        Ok(Self(set.build().map_err(invalid)?))
    }

    pub(in crate::git::sandbox) fn holds(&self, root: &Path, name: &Path) -> bool {
        let path = root.join(name);
        let is_cargos = file_name(name) == "target" && path.with_file_name("Cargo.toml").is_file();
        (is_cargos && is_folder(&path)) || self.0.is_match(name)
    }

    /// Removes the untracked path `name` under `root`, except for caches and for what is `provided`.
    pub(in crate::git::sandbox) fn clean(
        &self,
        root: &Path,
        name: &Path,
        provided: &BTreeSet<PathBuf>,
    ) -> io::Result<()> {
        if provided.contains(name) || self.holds(root, name) {
            return Ok(());
        }
        let path = root.join(name);
        let next = provided.range(name.to_owned()..).next();
        let holds_provided = next.is_some_and(|next| next.starts_with(name));
        let may_hold_a_cache = !self.0.is_empty();
        if !is_folder(&path) || !(holds_provided || may_hold_a_cache) {
            return remove(&path);
        }
        for child in children(&path) {
            self.clean(root, child.strip_prefix(root).unwrap_or(&child), provided)?;
        }
        if children(&path).is_empty() { remove(&path) } else { Ok(()) }
    }
}
