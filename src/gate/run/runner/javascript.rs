//! Reads jest, vitest, mocha and node's own runner from the records of one module, which node loads first.

use std::io;

use serde::Deserialize;

use super::probe::{Probe, RunFolders, record_files};
use crate::gate::run::{
    evidence::{Evidence, Finding, Status},
    files::lines,
    outcome::{RunOutcome, Runner},
};

/// `NODE_OPTIONS` reaches a node that is started by its full path, as yarn does it.
const SETUP: &str = r#"
mkdir "$PLANLOOM_REPORTS/javascript"
unset PLANLOOM_JS_RUNNER NODE_TEST_CONTEXT
if node=$(command -v node); then
    module=$(printf %s "$PLANLOOM_REPORTS/node_modules/planloom/index.cjs" | sed 's/["\\]/\\&/g')
    export NODE_OPTIONS="${NODE_OPTIONS-} --require \"$module\""
    export PLANLOOM_NODE="$node" PATH="$PLANLOOM_REPORTS/node-bin:$PATH"
    if [ -n "${PLANLOOM_COVERAGE-}" ]; then export NODE_V8_COVERAGE="$PLANLOOM_COVERAGE/v8"; fi
fi
"#;

#[derive(Default)]
pub(super) struct JavaScript {
    /// Whether jest said that it found no tests, after which it exits without results.
    found_none: bool,
}

/// One line of the module's records.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Ended(String, Status),
    /// The test is marked as expected to fail.
    Inverted(String),
    Fault(RunOutcome, String),
    Finished,
}

impl Probe for JavaScript {
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("node-bin/node", include_str!("node.sh")),
            // vitest loads what is in `node_modules` as it is.
            ("node_modules/planloom/index.cjs", include_str!("planloom.cjs")),
            ("node_modules/planloom/records.cjs", include_str!("records.cjs")),
            ("node_modules/planloom/loaded.cjs", include_str!("loaded.cjs")),
            ("node_modules/planloom/reporters.cjs", include_str!("reporters.cjs")),
            ("node_modules/planloom/jest.cjs", "module.exports = require('./reporters.cjs').jest"),
            (
                "node_modules/planloom/node.cjs",
                "module.exports = require('./reporters.cjs').node()",
            ),
            (
                "node_modules/planloom/vitest.cjs",
                "module.exports = require('./reporters.cjs').vitest",
            ),
        ]
    }

    fn setup(&self) -> &'static str {
        SETUP
    }

    fn line(&mut self, line: &str) {
        self.found_none |= line.starts_with("No tests found");
    }

    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        let found = |outcome, proof: &str| Finding::new(outcome, Some(Runner::JavaScript), proof);
        for session in record_files(&folders.reports.join("javascript"))? {
            let mut tests = Vec::new();
            // Whether the records say how the runner ended.
            let mut explained = false;
            for line in lines(&session)? {
                match serde_json::from_str(&line?) {
                    Ok(Record::Ended(name, status)) => tests.push((name, status)),
                    Ok(Record::Inverted(name)) => evidence.inverted.push(name),
                    Ok(Record::Fault(outcome, proof)) => {
                        explained = true;
                        evidence.faults.push(found(outcome, &proof));
                    }
                    Ok(Record::Finished) => explained = true,
                    Err(why) => {
                        evidence.faults.push(found(RunOutcome::RunnerBroke, &why.to_string()))
                    }
                }
            }
            if !explained && !tests.is_empty() {
                evidence.faults.push(found(RunOutcome::Unfinished, ""));
            } else if !explained && !self.found_none {
                evidence.faults.push(found(RunOutcome::Usage, ""));
            }
            evidence.searched = true;
            evidence.record_with_duplicates(tests);
        }
        Ok(())
    }
}
