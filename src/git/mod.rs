//! Git: the repository, worktrees and their environment, changesets, and Apply on a branch.

pub(crate) mod apply;
pub(crate) mod changesets;
pub(crate) mod repository;
pub(crate) mod sandbox;
#[cfg(feature = "cli")]
pub(crate) mod session_files;
