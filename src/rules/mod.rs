//! Pure rules: no I/O, and time and ids come in as arguments.

pub(crate) mod import;
