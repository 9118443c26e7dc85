//! Rules that bind every step of a plan.

use std::path::Path;

use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};

use crate::plan::error::{Error, Result};

/// A rule that holds throughout a plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Invariant {
    /// The rule, as every actor is told it.
    pub text: String,
    /// Commands that must succeed after every step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// Globs of the paths that no step may change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protect: Vec<String>,
}

impl Invariant {
    /// A rule that is stated, and that nothing verifies.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), checks: Vec::new(), protect: Vec::new() }
    }

    /// What the record says of this rule.
    pub fn record(&self) -> InvariantRecord {
        let checked = !self.checks.is_empty() || !self.protect.is_empty();
        InvariantRecord { text: self.text.clone(), enforced: true, checked }
    }

    /// Refuses a `protect` glob that cannot be read.
    pub(crate) fn validate(&self) -> Result<()> {
        self.globs()?;
        Ok(())
    }

    /// Those of `paths` that it protects, by their own names or a folder's.
    pub(crate) fn protected<'a>(&self, paths: &'a [String]) -> Result<Vec<&'a String>> {
        let globs = self.globs()?;
        let is_protected =
            |path: &&String| Path::new(path).ancestors().any(|part| globs.is_match(part));
        Ok(paths.iter().filter(is_protected).collect())
    }

    fn globs(&self) -> Result<GlobSet> {
        let bad_glob = |cause: globset::Error| {
            let message = format!("the invariant {:?} protects a bad glob: {cause}", self.text);
            Error::validation(message)
                .with_hint("write a glob from the top of the tree, such as `migrations/**`")
        };
        let mut globs = Vec::new();
        for glob in &self.protect {
            let glob = glob.trim_start_matches("./").trim_matches('/');
            globs.push(Glob::new(glob).map_err(bad_glob)?);
        }
        GlobSet::new(globs).map_err(bad_glob)
    }
}

/// An invariant as it is reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InvariantRecord {
    /// The rule.
    pub text: String,
    /// Whether it binds actors: each is told it with every attempt.
    pub enforced: bool,
    /// Whether a command or a glob verifies it.
    pub checked: bool,
}
