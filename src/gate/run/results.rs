//! What the checks need to know of one run.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{
    command::TestRun,
    evidence::{Finding, Status, Tally},
    loaded::LoadedFiles,
    names::function,
    outcome::{Measured, OutcomeRow, RunOutcome},
};
use crate::process::End;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TestResults {
    pub finding: Finding,
    pub selected: u64,
    pub tally: Tally,
    pub tests: BTreeMap<String, Status>,
    /// Whether every selected test had its turn, so that one which is not listed does not exist.
    pub is_complete: bool,
    pub exit_code: Option<i32>,
    pub log: PathBuf,
    /// The tests that are marked as expected to fail.
    pub inverted: BTreeSet<String>,
    /// The tracked files that the setup or the command altered.
    pub rewritten: Vec<String>,
    #[serde(skip)]
    pub missing_packages: BTreeSet<String>,
    #[serde(skip)]
    pub loaded: LoadedFiles,
    /// The end of what it printed.
    #[serde(skip)]
    pub output: String,
    /// Whether it was measured for an earlier verdict.
    #[serde(skip)]
    pub is_cached: bool,
}

/// One run's tests, looked up by the names from another run.
///
/// A name may have random parameters, so one that is not found is matched by its function.
pub(crate) struct ByFunction<'a> {
    run: &'a TestResults,
    /// For each function, the worst status among its tests that the other run lacks.
    unmatched: HashMap<&'a str, Status>,
}

impl ByFunction<'_> {
    pub(crate) fn status(&self, test: &str) -> Option<Status> {
        self.run.status(test).or_else(|| self.unmatched.get(function(test)).copied())
    }
}

impl TestResults {
    pub(crate) fn of(run: TestRun) -> Self {
        use RunOutcome::*;
        let evidence = run.evidence;
        let mut tests = BTreeMap::new();
        for (name, status) in &evidence.tests {
            let worst = tests.entry(name.clone()).or_insert(*status);
            *worst = (*status).max(*worst);
        }
        let ran_through = |finding: &Finding| {
            matches!(finding.outcome, Passed | TestsFailed | AllSkipped | NoneSelected)
        };
        Self {
            is_complete: evidence.faults.iter().chain([&run.finding]).all(ran_through)
                && evidence.selected <= evidence.tally.total(),
            finding: run.finding,
            selected: evidence.selected.max(evidence.tally.total()),
            tally: evidence.tally,
            tests,
            exit_code: if let End::Exited(code) = run.end { Some(code) } else { None },
            log: run.log,
            inverted: evidence.inverted.into_iter().collect(),
            rewritten: Vec::new(),
            missing_packages: evidence.missing_packages,
            loaded: run.loaded,
            output: run.output,
            is_cached: false,
        }
    }

    /// Sets aside what the tests showed, because of `finding`.
    pub(crate) fn overrule(&mut self, finding: Finding) {
        if finding.outcome < self.finding.outcome {
            self.finding = finding;
        }
        self.is_complete = false;
    }

    /// Whether its tests' results say something of the code.
    pub(crate) fn is_conclusive(&self) -> bool {
        matches!(self.row().measured, Measured::Pass | Measured::Failure)
    }

    /// Its tests, to be looked up by the names in `other`.
    pub(crate) fn by_names_in(&self, other: &Self) -> ByFunction<'_> {
        let mut unmatched = HashMap::new();
        for (name, status) in self.tests.iter().filter(|(name, _)| other.status(name).is_none()) {
            let worst = unmatched.entry(function(name)).or_insert(*status);
            *worst = (*status).max(*worst);
        }
        ByFunction { run: self, unmatched }
    }

    /// A failure that has no name cannot be excused.
    pub(crate) fn has_unnamed_failures(&self) -> bool {
        (self.named(Status::Failed).count() as u64) < self.tally.of(Status::Failed)
    }

    /// The outcome's row of the table.
    pub(crate) fn row(&self) -> OutcomeRow {
        self.finding.outcome.row(self.finding.runner)
    }

    /// What the outcome means, with what pointed to it.
    pub(crate) fn describe(&self) -> String {
        match self.finding.proof.as_str() {
            "" => self.row().meaning.to_owned(),
            proof => format!("{} ({proof})", self.row().meaning),
        }
    }

    /// `detail`, and where the whole output is.
    pub(crate) fn with_log(&self, detail: &str) -> String {
        format!("{detail}\nThe output is in {}", self.log.display())
    }

    pub(crate) fn ran_no_test(&self) -> bool {
        self.tally.total() == self.tally.of(Status::Skipped)
    }

    pub(crate) fn status(&self, test: &str) -> Option<Status> {
        self.tests.get(test).copied()
    }

    /// The names of the tests that ended so.
    pub(crate) fn named(&self, status: Status) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(move |(_, ended)| **ended == status).map(|(name, _)| name)
    }
}
