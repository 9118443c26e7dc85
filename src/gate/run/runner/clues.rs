//! Lines that tell why a runner never started, where `make` or a pipe hides the exit code.

use std::{collections::BTreeSet, io};

use super::probe::{Probe, RunFolders};
use crate::{
    gate::run::{
        evidence::{Evidence, Finding},
        outcome::{RunOutcome, Runner},
    },
    plan::text::excerpt,
};

const PYTHON_NOT_FOUND: &str = "No module named '";

/// What Python, node, jest and vitest print before the name of a module that they cannot find.
const NOT_FOUND: [&str; 5] = [
    PYTHON_NOT_FOUND,
    "Cannot find module '",
    "Cannot find package '",
    "Failed to resolve import \"",
    "Failed to load url ",
];

/// How many missing packages are kept.
const MAX_PACKAGES: usize = 100;

#[derive(Default)]
pub(super) struct Clues {
    /// The first line that points to each outcome.
    findings: Vec<Finding>,
    missing_packages: BTreeSet<String>,
    first_error: Option<String>,
    last_line: String,
}

impl Probe for Clues {
    fn line(&mut self, line: &str) {
        if self.missing_packages.len() < MAX_PACKAGES {
            self.missing_packages.extend(missing_package(line));
        }
        if self.first_error.is_none() && states_an_error(line) {
            self.first_error = Some(line.to_owned());
        }
        if !line.is_empty() && !line.starts_with("make") && !line.starts_with("npm ") {
            line.clone_into(&mut self.last_line);
        }
        let starts = |text| line.starts_with(text);
        let ends = |text| line.ends_with(text);
        let (outcome, runner) = if ends("No module named pytest") || ends("named 'pytest'") {
            (RunOutcome::MissingProgram, Some(Runner::Pytest))
        } else if starts("ImportError while loading conftest") {
            (RunOutcome::DoesNotBuild, Some(Runner::Pytest))
        } else if line.contains(": error: ") && line.contains("pytest") {
            (RunOutcome::Usage, Some(Runner::Pytest))
        } else if line.contains("sh: ") && line.to_lowercase().contains(": syntax error") {
            (RunOutcome::BadSyntax, None)
        } else if line.contains("*** No rule to make target") || line.contains("Missing script: ") {
            (RunOutcome::Usage, None)
        } else if ends(": not found") || ends(": command not found") || ends("] Error 127") {
            (RunOutcome::MissingProgram, None)
        } else {
            return;
        };
        if self.findings.iter().all(|clue| clue.outcome != outcome) {
            self.findings.push(Finding::new(outcome, runner, line));
        }
    }

    fn report(self: Box<Self>, _: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        evidence.clues.extend(self.findings);
        evidence.missing_packages = self.missing_packages;
        evidence.error_line = excerpt(&self.first_error.unwrap_or(self.last_line));
        Ok(())
    }
}

/// As in `TypeError: …`, `error[E0308]: …` and `a.ts(1,2): error TS2322: …`.
fn states_an_error(line: &str) -> bool {
    let (label, _) = line.trim_start().split_once(": ").unwrap_or_default();
    let first_word = label.split([' ', '[']).next().unwrap_or(label).to_lowercase();
    first_word.ends_with("error") || first_word.ends_with("exception") || line.contains(": error")
}

/// The package in a line that says that an import failed, unless it is of a file by its path.
fn missing_package(line: &str) -> Option<String> {
    let (phrase, rest) =
        NOT_FOUND.iter().find_map(|phrase| Some((phrase, line.split_once(phrase)?.1)))?;
    let module = rest.split(['\'', '"', ' ']).next()?;
    if module.starts_with(['.', '/', '#', '~']) || module.starts_with("@/") {
        return None;
    }
    let separator = if *phrase == PYTHON_NOT_FOUND { "." } else { "/" };
    let parts = module.split(separator).take(if module.starts_with('@') { 2 } else { 1 });
    let package = Vec::from_iter(parts).join(separator);
    if package.is_empty() { None } else { Some(package) }
}
