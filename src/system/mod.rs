//! The operating system: the clock, other processes, and git.
