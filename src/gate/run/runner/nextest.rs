//! Reads `cargo nextest run` from its status lines. The stand-in for cargo asks for all of them, and
//! for each test's own output, since nextest passes a test that exits early with code 0.

use std::{collections::BTreeMap, mem};

use super::super::{
    evidence::{Evidence, Finding, Status},
    outcome::{Outcome, Runner},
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
    /// Whether `line` belongs to a run of nextest.
    pub(super) fn takes(&mut self, line: &str) -> bool {
        if line.starts_with("    Starting ") && line.contains(" across ") && !self.running {
            (self.searched, self.running) = (true, true);
        } else if !self.running {
            return false;
        } else if let Some((word, rest)) = status_line(line) {
            self.note(word, rest);
        } else if line.trim_start() == "running 1 test" {
            self.unended = true;
        } else if line.trim_start().starts_with("test result: ") {
            self.unended = false;
        } else if line.contains(" - should panic ...") {
            self.inverted.extend(self.latest.clone());
        }
        true
    }

    fn note(&mut self, word: &str, rest: &str) {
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
        if let (true, Some(test)) = (mem::take(&mut self.unended), self.latest.take()) {
            self.faults.push(found(Outcome::Unfinished, test));
        }
        if word == "Summary" {
            self.running = false;
            // A run that stopped early says `1/2 tests run`.
            if rest.split(' ').next().is_some_and(|count| count.contains('/')) {
                self.faults.push(found(Outcome::Unfinished, rest));
            }
            return;
        }
        self.latest = (status != Some(Status::Failed)).then(|| name.clone());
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
        evidence.faults.extend(self.running.then(|| found(Outcome::Unfinished, "")));
        self.tests.into_iter().for_each(|(name, status)| evidence.record(name, status));
    }
}

/// `        PASS [   0.003s] (1/2) calc good`: a word that ends at column 12, a time, and the rest.
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_at_checked(12)?;
    let (time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
    (time.ends_with('s') || time.trim().is_empty()).then_some((word.trim(), rest))
}

fn found(outcome: Outcome, proof: impl ToString) -> Finding {
    Finding::new(outcome, Some(Runner::Cargo), proof)
}
