//! Running the tests on one tree, and reading what they show.

mod cache;
mod command;
mod evidence;
pub(super) mod files;
mod loaded;
pub(super) mod names;
mod outcome;
mod plugin;
mod results;
mod runner;
mod tester;

pub(super) use self::{
    evidence::{Finding, Status},
    outcome::{Measured, RunOutcome},
    plugin::Plugin,
    results::TestResults,
    tester::Tester,
};
