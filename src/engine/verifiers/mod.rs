//! The built-in verifiers.

mod checks;
mod hook;
mod invariants;
mod landing;
mod no_change;
mod reviewer;
mod turns;

use std::sync::Arc;

pub(super) use self::reviewer::Reviewer;
use self::{
    checks::Checks, hook::Hook, invariants::ProtectedPaths, landing::LandingGuard,
    no_change::NoChange,
};
use super::verifier::Verifier;

/// A fresh list for one plan, in the order in which they run. The [`Reviewer`] follows them all.
pub(super) fn built_in() -> Vec<Arc<dyn Verifier>> {
    vec![
        Arc::new(LandingGuard),
        Arc::new(Hook),
        Arc::new(NoChange),
        Arc::new(ProtectedPaths),
        Arc::new(Checks::default()),
    ]
}
