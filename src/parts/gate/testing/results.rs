//! What the checks need to know of one run.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    evidence::{Finding, Status, Tally},
    outcome::{Outcome, Row},
    run::Run,
};
use crate::system::process::End;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Results {
    pub finding: Finding,
    pub selected: u64,
    pub tally: Tally,
    pub tests: BTreeMap<String, Status>,
    /// Whether every selected test had its turn, so that one which is not listed does not exist.
    pub is_complete: bool,
    pub exit_code: Option<i32>,
    pub log: PathBuf,
}

impl Results {
    pub(super) fn of(run: &Run) -> Self {
        use Outcome::*;
        let (evidence, mut tests) = (&run.evidence, BTreeMap::new());
        for (name, status) in &evidence.tests {
            tests
                .entry(name.clone())
                .and_modify(|worst| *worst = (*status).max(*worst))
                .or_insert(*status);
        }
        let ran_through = |finding: &Finding| {
            matches!(finding.outcome, Passed | TestsFailed | AllSkipped | NoneSelected)
        };
        Self {
            is_complete: evidence.faults.iter().chain([&run.finding]).all(ran_through)
                && evidence.selected <= evidence.tally.total(),
            finding: run.finding.clone(),
            selected: evidence.selected.max(evidence.tally.total()),
            tally: evidence.tally,
            tests,
            exit_code: if let End::Exited(code) = run.end { Some(code) } else { None },
            log: run.log.clone(),
        }
    }

    /// The outcome's row of the table.
    pub(super) fn row(&self) -> Row {
        self.finding.outcome.row(self.finding.runner)
    }

    /// What the outcome means, with what pointed to it.
    pub(super) fn describe(&self) -> String {
        match self.finding.proof.as_str() {
            "" => self.row().meaning.to_owned(),
            proof => format!("{} ({proof})", self.row().meaning),
        }
    }

    /// `detail`, and where the whole output is.
    pub(super) fn with_log(&self, detail: &str) -> String {
        format!("{detail}\nThe output is in {}", self.log.display())
    }

    pub(super) fn ran_no_test(&self) -> bool {
        self.tally.total() == self.tally.of(Status::Skipped)
    }

    pub(super) fn status(&self, test: &str) -> Option<Status> {
        self.tests.get(test).copied()
    }

    /// The names of the tests that ended so.
    pub(super) fn named(&self, status: Status) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(move |(_, ended)| **ended == status).map(|(name, _)| name)
    }
}
