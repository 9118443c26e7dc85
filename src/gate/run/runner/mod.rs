//! How each test runner is made to show its results, with no flag from the user.
//!
//! Every probe is in place for every run. A runner is thus known by what it does, not by the text
//! of the command, and is found behind `make`, a script or another runner.

mod cargo;
mod clues;
mod go;
mod javascript;
mod junit;
mod nextest;
mod probe;
mod python;
mod reports;

use std::path::Path;

pub(super) use self::probe::{Probe, RunFolders};
use crate::plan::{error::Result, record::TestSettings};

/// The probes for a run that is about to start in `tree`.
pub(super) fn probes(settings: &TestSettings, tree: &Path) -> Result<Vec<Box<dyn Probe>>> {
    let mut probes: Vec<Box<dyn Probe>> = vec![
        Box::<python::Python>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<go::Go>::default(),
        Box::<javascript::JavaScript>::default(),
        Box::<clues::Clues>::default(),
    ];
    // It comes last, to see which tests the others have shown.
    if let Some(glob) = &settings.junit {
        probes.push(Box::new(reports::JunitReports::new(glob, tree)?));
    }
    Ok(probes)
}
