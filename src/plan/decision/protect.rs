//! The paths that an invariant keeps every step from changing.

use std::path::Path;

use globset::{Glob, GlobSet};

use super::Invariant;
use crate::plan::error::{Error, Result};

impl Invariant {
    /// Those of `paths` that it protects, by their own names or a folder's.
    pub(crate) fn protected<'a>(&self, paths: &'a [String]) -> Result<Vec<&'a String>> {
        let globs = self
            .protect
            .iter()
            .map(|glob| Glob::new(glob.trim_start_matches("./").trim_matches('/')));
        let globs =
            globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).map_err(|cause| {
                Error::validation(format!(
                    "the invariant {:?} protects a bad glob: {cause}",
                    self.text
                ))
                .with_hint("write a glob from the top of the tree, such as `migrations/**`")
            })?;
        Ok(paths
            .iter()
            .filter(|path| Path::new(path).ancestors().any(|part| globs.is_match(part)))
            .collect())
    }
}
