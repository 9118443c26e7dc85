//! The built-in verifiers.

mod checks;
mod hook;
mod host;
mod invariants;
mod landing;
mod no_change;
mod reviewer;
mod turns;

use std::sync::Arc;

pub(super) use self::reviewer::Reviewer;
use self::{
    checks::Checks, hook::Hook, host::HostVerifier, invariants::ProtectedPaths,
    landing::LandingGuard, no_change::NoChange,
};
use super::verifier::Verifier;

/// A fresh list for one plan, in the order in which they run. The [`Reviewer`] follows them all.
pub(super) fn followed_by(hosts: &[Arc<dyn Verifier>]) -> Arc<[Arc<dyn Verifier>]> {
    let mut all: Vec<Arc<dyn Verifier>> = vec![
        Arc::new(LandingGuard),
        Arc::new(Hook),
        Arc::new(NoChange),
        Arc::new(ProtectedPaths),
        Arc::new(Checks::default()),
    ];
    for verifier in hosts {
        all.push(Arc::new(HostVerifier(Arc::clone(verifier))));
    }
    all.into()
}
