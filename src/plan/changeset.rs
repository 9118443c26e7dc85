//! The one form that a change to files takes.

use serde::{Deserialize, Serialize};

use super::id::TreeId;

/// A change to a set of files: the tree before it, and the tree after.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changeset {
    /// The files that the step started from.
    pub input: TreeId,
    /// The files that it left.
    pub output: TreeId,
}

impl Changeset {
    /// The change from `input` to `output`.
    pub fn new(input: TreeId, output: TreeId) -> Self {
        Self { input, output }
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.input == self.output
    }
}
