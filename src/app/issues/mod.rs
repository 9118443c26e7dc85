//! The plans that belong to issues.

#[cfg(feature = "cli")]
mod database;
mod plans;
mod refresh;
pub(crate) mod rules;
pub(crate) mod tracker;
#[cfg(feature = "cli")]
pub(crate) mod use_cases;

pub use self::plans::Issues;
