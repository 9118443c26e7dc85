//! The work that a step builds on, for its workspace to show as history.

use super::{Changeset, Revision};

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
