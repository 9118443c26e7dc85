//! The work that a step builds on, for its workspace to show as history.

use super::{Changeset, Revision};
use crate::plan::id::TreeId;

/// The plan's base, and the nearest of the steps that one step builds on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ancestry {
    /// Where the plan started.
    pub base: Revision,
    /// The steps, in plan order. Of a long plan, the earliest are left out.
    pub steps: Vec<Ancestor>,
    /// The indices in `steps` of those that the step waits for directly, in rising order.
    pub after: Vec<usize>,
    /// The files that they add up to. A workspace may also hold the step's own work so far.
    pub input: Option<TreeId>,
}

/// One finished step in an [`Ancestry`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ancestor {
    /// The start of its title.
    pub title: String,
    /// What it changed.
    pub changeset: Changeset,
    /// The indices of the earlier ancestors that it waited for directly, in rising order.
    pub after: Vec<usize>,
}
