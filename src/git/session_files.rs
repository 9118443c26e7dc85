//! The files that planloom itself writes in a session's worktree.

/// They are left out whenever the worktree's files are read as a tree.
pub(crate) const OWN_FILES: [&str; 4] = [
    ".planloom/instructions.md",
    ".planloom/reporting.md",
    ".planloom/reviewing.md",
    ".planloom/.gitignore",
];
