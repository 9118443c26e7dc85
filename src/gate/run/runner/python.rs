//! Reads pytest and unittest from the records of hooks, which Python loads as it starts.
//!
//! It finds them through `PYTHONPATH`, or through a worktree's overlay. If a command has neither,
//! its pytest writes a JUnit report.

use std::{collections::BTreeMap, io, path::Path};

use serde::Deserialize;

use super::{
    junit,
    probe::{Probe, RunFolders, record_files},
};
use crate::{
    gate::run::{
        evidence::{Evidence, Finding, Status},
        files::lines,
        outcome::{RunOutcome, Runner},
    },
    git::sandbox::PYTHON_REDIRECT,
};

/// pytest expands the variable in the report's path, so the path needs no quoting.
/// Bytecode is matched to its source by the second and the size, which two trees can share.
const SETUP: &str = r#"
export PLANLOOM_PYTHON_HOOKS="$PLANLOOM_REPORTS/python${PLANLOOM_PLUGIN:+:$PLANLOOM_PLUGIN}"
unset PLANLOOM_PLUGIN
export PYTHONPATH="$PLANLOOM_PYTHON_HOOKS${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} --junitxml=\$PLANLOOM_REPORTS/pytest.xml"
export PLANLOOM_PYTEST="$PLANLOOM_REPORTS/pytest"
mkdir "$PLANLOOM_PYTEST"
"#;

#[derive(Default)]
pub(super) struct Python {
    /// The first closing line, such as `1 failed, 2 passed in 0.1s`, that counts a failure.
    bad_summary: Option<String>,
}

/// One line of the hooks' records.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    /// The session is not pytest's.
    Runner(Runner),
    Selected(u32),
    Started(String),
    Ended(String, Status),
    /// The test is marked as expected to fail.
    Inverted(String),
    Unimportable(String),
    Interrupted(String),
    Finished(i32),
}

impl Probe for Python {
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("python/sitecustomize.py", include_str!("sitecustomize.py")),
            ("python/planloom_tree.py", PYTHON_REDIRECT),
            ("python/planloom_hooks.py", include_str!("planloom_hooks.py")),
            ("python/planloom_records.py", include_str!("planloom_records.py")),
            ("python/planloom_unittest.py", include_str!("planloom_unittest.py")),
            ("python/planloom_pytest.py", include_str!("planloom_pytest.py")),
            // As an entry point, the plugin is simply absent for a Python that cannot see it.
            ("python/planloom-0.dist-info/METADATA", "Name: planloom\nVersion: 0\n"),
            (
                "python/planloom-0.dist-info/entry_points.txt",
                "[pytest11]\nplanloom = planloom_pytest\n",
            ),
        ]
    }

    fn setup(&self) -> &'static str {
        SETUP
    }

    fn line(&mut self, line: &str) {
        let line = line.trim_matches(['=', ' ']);
        if self.bad_summary.is_none()
            && line.starts_with(|c: char| c.is_ascii_digit())
            && let Some((counts, _)) = line.split_once(" in ")
            && counts.split([' ', ',']).any(|word| matches!(word, "failed" | "error" | "errors"))
        {
            self.bad_summary = Some(line.to_owned());
        }
    }

    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        for session in record_files(&folders.reports.join("pytest"))? {
            read_session(&session, evidence)?;
        }
        let report = folders.reports.join("pytest.xml");
        if report.exists() {
            read_report(&report, evidence);
            // Each pytest overwrites the report of the one before, whose failure must still count.
            if let Some(line) = self.bad_summary {
                evidence.faults.push(found(RunOutcome::CommandFailed, line));
            }
        }
        Ok(())
    }
}

fn found(outcome: RunOutcome, proof: impl ToString) -> Finding {
    Finding::new(outcome, Some(Runner::Pytest), proof)
}

fn read_session(path: &Path, evidence: &mut Evidence) -> io::Result<()> {
    let mut tests = BTreeMap::new();
    let mut runner = Runner::Pytest;
    let mut last = String::new();
    let mut code = None;
    let mut stop = None;
    for line in lines(path)? {
        // A line is cut short when pytest dies, and then no `Finished` follows.
        let Ok(record) = serde_json::from_str(&line?) else { break };
        match record {
            Record::Runner(named) => runner = named,
            Record::Inverted(name) => evidence.inverted.push(name),
            Record::Selected(count) => evidence.selected += u64::from(count),
            Record::Started(name) => last = name,
            Record::Ended(name, status) => {
                let worst = tests.entry(name).or_insert(status);
                *worst = status.max(*worst);
            }
            Record::Unimportable(why) => _ = stop.get_or_insert((RunOutcome::DoesNotBuild, why)),
            Record::Interrupted(why) => _ = stop.get_or_insert((RunOutcome::Unfinished, why)),
            Record::Finished(exit) => code = Some(exit),
        }
    }
    let exited = |outcome, code| Some((outcome, format!("pytest exited with code {code}")));
    let fault = stop.or_else(|| match code {
        None => Some((RunOutcome::Unfinished, last)),
        Some(0 | 5) => None,
        Some(1) if tests.values().any(|status| *status == Status::Failed) => None,
        Some(code @ 3) => exited(RunOutcome::RunnerBroke, code),
        Some(code @ 4) => exited(RunOutcome::Usage, code),
        Some(code) => exited(RunOutcome::CommandFailed, code),
    });
    if let Some((outcome, proof)) = fault {
        evidence.faults.push(Finding::new(outcome, Some(runner), proof));
    }
    evidence.searched = true;
    for (name, status) in tests {
        evidence.record(name, status);
    }
    Ok(())
}

fn read_report(path: &Path, evidence: &mut Evidence) {
    let cases = match junit::read(path) {
        Ok(cases) => cases,
        Err(why) => return evidence.faults.push(found(RunOutcome::RunnerBroke, why)),
    };
    evidence.searched = true;
    for case in cases {
        match case.message.as_str() {
            "collection failure" => {
                evidence.faults.push(found(RunOutcome::DoesNotBuild, case.name))
            }
            "internal error" => evidence.faults.push(found(RunOutcome::RunnerBroke, case.message)),
            // This is what a test leaves when it stops the session.
            _ if case.name.is_empty() => evidence.faults.push(found(RunOutcome::Unfinished, "")),
            _ => evidence.record(case.name, case.status),
        }
    }
}
