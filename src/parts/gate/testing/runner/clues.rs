//! Lines that tell why a runner never started, where `make` or a pipe hides the exit code.

use std::io;

use super::{
    super::{
        evidence::{Evidence, Finding},
        outcome::{Outcome, Runner},
    },
    Places, Probe,
};

/// The first line that points to each outcome.
#[derive(Default)]
pub(super) struct Clues(Vec<Finding>);

impl Probe for Clues {
    fn line(&mut self, line: &str) {
        let starts = |text| line.starts_with(text);
        let ends = |text| line.ends_with(text);
        let (outcome, runner) = if ends("No module named pytest") || ends("named 'pytest'") {
            (Outcome::MissingProgram, Some(Runner::Pytest))
        } else if starts("ImportError while loading conftest") {
            (Outcome::DoesNotBuild, Some(Runner::Pytest))
        } else if line.contains(": error: ") && line.contains("pytest") {
            (Outcome::Usage, Some(Runner::Pytest))
        } else if line.contains("sh: ") && line.to_lowercase().contains(": syntax error") {
            (Outcome::BadSyntax, None)
        } else if line.contains("*** No rule to make target") || line.contains("Missing script: ") {
            (Outcome::Usage, None)
        } else if ends(": not found") || ends(": command not found") || ends("] Error 127") {
            (Outcome::MissingProgram, None)
        } else {
            return;
        };
        if self.0.iter().all(|clue| clue.outcome != outcome) {
            self.0.push(Finding::new(outcome, runner, line));
        }
    }

    fn report(self: Box<Self>, _: Places<'_>, evidence: &mut Evidence) -> io::Result<()> {
        evidence.clues.extend(self.0);
        Ok(())
    }
}
