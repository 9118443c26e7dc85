//! The files that planloom itself writes in a session's worktree.

pub(crate) const INSTRUCTIONS_FILE: &str = ".planloom/instructions.md";
pub(crate) const REPORTING_FILE: &str = ".planloom/reporting.md";
pub(crate) const REVIEWING_FILE: &str = ".planloom/reviewing.md";
pub(crate) const IGNORE_FILE: &str = ".planloom/.gitignore";

/// They are left out whenever the worktree's files are read as a tree.
pub(crate) const OWN_FILES: [&str; 4] =
    [INSTRUCTIONS_FILE, REPORTING_FILE, REVIEWING_FILE, IGNORE_FILE];
