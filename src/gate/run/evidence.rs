//! What a run showed, in the same terms for every runner, and the outcome that it adds up to.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::outcome::{RunOutcome, Runner};
use crate::process::End;

/// How a test ended. Of several reports on one test, the greatest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Skipped,
    Passed,
    Failed,
}

/// How many tests ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally([u64; 3]);

impl Tally {
    pub(crate) fn of(self, status: Status) -> u64 {
        self.0[status as usize]
    }

    pub(crate) fn add(&mut self, status: Status, count: u32) {
        self.0[status as usize] += u64::from(count);
    }

    pub(crate) fn total(self) -> u64 {
        self.0.iter().sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [skipped, passed, failed] = self.0;
        let counts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
        let nonzero = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = nonzero.map(|(count, word)| format!("{count} {word}")).collect();
        f.write_str(&parts.join(", "))
    }
}

/// An outcome, with what pointed to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub outcome: RunOutcome,
    pub runner: Option<Runner>,
    /// A line of output, a name or a count. It may be empty.
    pub proof: String,
}

impl Finding {
    pub(crate) fn new(outcome: RunOutcome, runner: Option<Runner>, proof: impl ToString) -> Self {
        Self { outcome, runner, proof: proof.to_string() }
    }
}

/// Everything that the runners saw of one run.
#[derive(Debug, Default)]
pub(crate) struct Evidence {
    /// Whether any runner got as far as looking for tests.
    pub searched: bool,
    /// How many tests were to run.
    pub selected: u64,
    /// The runners' own counts, which hold even where a test's name was lost.
    pub tally: Tally,
    /// Each test that was named. A name starts with the file that it belongs to.
    pub tests: Vec<(String, Status)>,
    /// The tests that are marked as expected to fail.
    pub inverted: Vec<String>,
    /// The packages that an import could not find.
    pub missing_packages: BTreeSet<String>,
    /// The line of the output that looks most like an error.
    pub error_line: String,
    /// What a runner knows to have gone wrong. Any of these rules out a pass.
    pub faults: Vec<Finding>,
    /// Lines that may explain a run which did not pass. A test could have printed them.
    pub clues: Vec<Finding>,
}

/// Tells tests of one name apart by their order: `a`, `a #2`.
pub(crate) fn number_duplicates(
    tests: impl IntoIterator<Item = (String, Status)>,
) -> impl Iterator<Item = (String, Status)> {
    let mut seen = HashMap::new();
    tests.into_iter().map(move |(name, status)| {
        let count = seen.entry(name.clone()).or_insert(0_u64);
        *count += 1;
        if *count == 1 { (name, status) } else { (format!("{name} #{count}"), status) }
    })
}

impl Evidence {
    pub(crate) fn record(&mut self, name: String, status: Status) {
        self.tally.add(status, 1);
        self.tests.push((name, status));
    }

    /// Records tests that may share a name.
    pub(crate) fn record_with_duplicates(&mut self, tests: Vec<(String, Status)>) {
        for (name, status) in number_duplicates(tests) {
            self.record(name, status);
        }
    }

    /// Takes the tree's own path out of the names, so that they are the same in every copy of it.
    pub(crate) fn strip_tree_path(&mut self, tree: &Path) {
        let tree = tree.to_string_lossy();
        let names = self.tests.iter_mut().map(|(name, _)| name).chain(&mut self.inverted);
        for name in names.filter(|name| name.contains(&*tree)) {
            *name = name.replace(&format!("{tree}/"), "").replace(&*tree, ".");
        }
    }

    /// The outcome of a run that showed this evidence and ended with `end`.
    pub(crate) fn conclude(&self, end: End) -> Finding {
        use RunOutcome::*;
        let any = |status| self.tally.of(status) > 0;
        let ended = |outcome| Finding::new(outcome, None, format_args!("it {end}"));
        let counted = |outcome| Finding::new(outcome, None, self.tally);
        let overall = match end {
            End::TimedOut => Finding::new(TimedOut, None, ""),
            End::Signalled(_) | End::Cancelled => ended(Killed),
            _ if any(Status::Failed) => counted(TestsFailed),
            // This is how a shell reports that a signal ended its child.
            End::Exited(129..=159) => ended(Killed),
            End::Exited(126 | 127) => ended(MissingProgram),
            End::Exited(0) if any(Status::Passed) => counted(Passed),
            _ if any(Status::Passed) => ended(CommandFailed),
            _ if any(Status::Skipped) => counted(AllSkipped),
            _ if self.searched => counted(NoneSelected),
            End::Exited(0) => ended(NothingShown),
            _ if self.error_line.is_empty() => ended(FailedUnseen),
            _ => Finding::new(FailedUnseen, None, format_args!("it {end}: {}", self.error_line)),
        };
        let unexplained =
            matches!(overall.outcome, MissingProgram | CommandFailed | FailedUnseen | NothingShown);
        let clues = if unexplained { &self.clues[..] } else { &[] };
        let findings = self.faults.iter().chain(clues).chain([&overall]);
        findings.min_by_key(|finding| finding.outcome).unwrap_or(&overall).clone()
    }
}
