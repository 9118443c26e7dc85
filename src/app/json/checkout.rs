//! Worktrees and files: those that were made, and those that were removed.

use std::borrow::Cow;

use serde::Serialize;

use crate::{Checkout, Collected, StepKey};

#[derive(Serialize)]
pub(crate) struct CheckoutJson<'a> {
    path: Cow<'a, str>,
    environment: Option<Cow<'a, str>>,
    step: Option<&'a StepKey>,
    conflicts: &'a [String],
    outdated: bool,
}

impl<'a> From<&'a Checkout> for CheckoutJson<'a> {
    fn from(checkout: &'a Checkout) -> Self {
        Self {
            path: checkout.path.to_string_lossy(),
            environment: checkout.environment.as_ref().map(|script| script.to_string_lossy()),
            step: checkout.step.as_ref(),
            conflicts: &checkout.conflicts,
            outdated: checkout.is_outdated,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct CollectedJson<'a> {
    pins: usize,
    paths: Vec<Cow<'a, str>>,
}

impl<'a> From<&'a Collected> for CollectedJson<'a> {
    fn from(collected: &'a Collected) -> Self {
        let paths = collected.paths.iter().map(|path| path.to_string_lossy());
        Self { pins: collected.pins, paths: paths.collect() }
    }
}
