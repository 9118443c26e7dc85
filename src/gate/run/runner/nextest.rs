//! Reads `cargo nextest run` from its status lines. The wrapper `cargo.sh` asks for all of them, and
//! for each test's own output, since nextest passes a test that exits early with code 0.

use std::{collections::BTreeMap, mem};

use crate::gate::run::{
    evidence::{Evidence, Finding, Status},
    outcome::{RunOutcome, Runner},
};

#[derive(Default)]
pub(super) struct Nextest {
    searched: bool,
    /// Whether a run has started and not yet given its summary.
    running: bool,
    tests: BTreeMap<String, Status>,
    /// The test whose output comes next, unless it failed.
    latest: Option<String>,
    /// Whether that output has announced the test, and not yet given its result.
    unended: bool,
    /// The tests that pass by panicking.
    inverted: Vec<String>,
    faults: Vec<Finding>,
}

impl Nextest {
    /// Reads `line` if it belongs to a run of nextest, and says whether it did.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        if line.starts_with("    Starting ") && line.contains(" across ") && !self.running {
            self.searched = true;
            self.running = true;
        } else if !self.running {
            return false;
        } else if let Some((word, rest)) = status_line(line) {
            self.read_status(word, rest);
        } else if line.trim_start() == "running 1 test" {
            self.unended = true;
        } else if line.trim_start().starts_with("test result: ") {
            self.unended = false;
        } else if line.contains(" - should panic ...") {
            self.inverted.extend(self.latest.clone());
        }
        true
    }

    fn read_status(&mut self, word: &str, rest: &str) {
        // A counter, such as `(1/2)`, comes before the program and the test.
        let counted = rest.strip_prefix('(').and_then(|rest| rest.split_once(") "));
        let name = counted.map_or(rest, |(_, name)| name).trim().replacen(' ', "::", 1);
        let status = match word.rsplit(' ').next().unwrap_or(word) {
            "SLOW" | "TERMINATING" | "TRMNTG" => return,
            _ if word.starts_with("SETUP") => return,
            "PASS" | "LEAK" => Some(Status::Passed),
            "SKIP" => Some(Status::Skipped),
            "Summary" | "START" => None,
            _ if word.contains("RETRY") || word.starts_with("DELAY") => None,
            _ => Some(Status::Failed),
        };
        let was_unended = mem::take(&mut self.unended);
        if let Some(test) = self.latest.take()
            && was_unended
        {
            self.faults.push(found(RunOutcome::Unfinished, test));
        }
        if word == "Summary" {
            self.running = false;
            // A run that stopped early says `1/2 tests run`.
            if rest.split(' ').next().is_some_and(|count| count.contains('/')) {
                self.faults.push(found(RunOutcome::Unfinished, rest));
            }
            return;
        }
        if status != Some(Status::Failed) {
            self.latest = Some(name.clone());
        }
        if let Some(status) = status {
            // A retry overrules the tries before it.
            let worst = self.tests.entry(name).or_insert(status);
            *worst = if word.starts_with("TRY") { status } else { status.max(*worst) };
        }
    }

    pub(super) fn report(self, evidence: &mut Evidence) {
        evidence.searched |= self.searched;
        evidence.inverted.extend(self.inverted);
        evidence.faults.extend(self.faults);
        if self.running {
            evidence.faults.push(found(RunOutcome::Unfinished, ""));
        }
        for (name, status) in self.tests {
            evidence.record(name, status);
        }
    }
}

/// `        PASS [   0.003s] (1/2) calc good`: a word that ends at column 12, a time, and the rest.
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_at_checked(12)?;
    let (time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
    (time.ends_with('s') || time.trim().is_empty()).then_some((word.trim(), rest))
}

fn found(outcome: RunOutcome, proof: impl ToString) -> Finding {
    Finding::new(outcome, Some(Runner::Cargo), proof)
}
