//! Pure rules: no I/O, and time and ids come in as arguments.

#[cfg(feature = "git")]
pub(crate) mod dotenv;
#[cfg(feature = "cli")]
pub(crate) mod guide;
pub(crate) mod import;
#[cfg(feature = "git")]
pub(crate) mod issue;
pub(crate) mod lifecycle;
pub(crate) mod marker;
pub(crate) mod missing;
pub(crate) mod prompt;
pub(crate) mod proposal;
pub(crate) mod text;
pub(crate) mod view;
