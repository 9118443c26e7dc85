//! Reads `go test` from its JSON events, which the wrapper `go.sh` asks for and keeps.

use std::{collections::BTreeMap, io, path::Path};

use serde::Deserialize;

use super::probe::{Probe, RunFolders, record_files};
use crate::gate::run::{
    evidence::{Evidence, Finding, Status},
    files::lines,
    outcome::{RunOutcome, Runner},
};

const SETUP: &str = r#"
mkdir "$PLANLOOM_REPORTS/go"
unset PLANLOOM_IN_GO
if go=$(command -v go); then export PLANLOOM_GO="$go" PATH="$PLANLOOM_REPORTS/go-bin:$PATH"; fi
"#;

#[derive(Default)]
pub(super) struct Go {
    /// The first error of the compiler or the module loader, which the events leave out.
    build_error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    /// The wrapper adds a last event, with go's exit code.
    code: Option<i32>,
}

/// One run of one package's test program.
#[derive(Default)]
struct Package {
    /// A test that has started but not ended has no status.
    tests: BTreeMap<String, Option<Status>>,
    /// Whether the program reached its closing `PASS` or `FAIL`, or there is no program.
    ran_through: bool,
    failed: bool,
    fault: Option<(RunOutcome, String)>,
}

impl Probe for Go {
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        &[("go-bin/go", include_str!("go.sh"))]
    }

    fn setup(&self) -> &'static str {
        SETUP
    }

    fn line(&mut self, line: &str) {
        let names_source = line.contains(".go:") && !line.starts_with([' ', '\t', '{']);
        if names_source || line.contains("errors parsing go.mod") || line.contains("import cycle") {
            self.build_error.get_or_insert_with(|| line.to_owned());
        }
    }

    fn ends_failures(&self, line: &str) -> bool {
        line.starts_with("FAIL\t")
    }

    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        record_files(&folders.reports.join("go"))?
            .iter()
            .try_for_each(|path| self.read(path, evidence))
    }
}

impl Go {
    fn read(&self, path: &Path, evidence: &mut Evidence) -> io::Result<()> {
        let mut packages = BTreeMap::<String, Package>::new();
        let mut code = None;
        let mut unbuilt = None;
        for line in lines(path)? {
            let line = line?;
            // Older versions report a failed build as plain text.
            let event = serde_json::from_str(&line)
                .unwrap_or_else(|_| Event { output: line, ..Event::default() });
            let text = event.output.trim_end();
            if event.test.is_empty() && text.starts_with("FAIL\t") && text.ends_with(" failed]") {
                unbuilt = Some(text.to_owned());
            }
            code = event.code;
            if !event.package.is_empty() {
                packages.entry(event.package.clone()).or_default().read_event(event);
            }
        }
        let explained = packages.values().any(|package| package.failed);
        let build_error = self.build_error.clone();
        let finding = match (code, unbuilt, build_error) {
            (None, ..) => Some(found(RunOutcome::Unfinished, "")),
            (Some(129..), ..) => Some(found(RunOutcome::Killed, "")),
            (_, Some(package), error) => Some(not_built(error.unwrap_or(package))),
            (Some(code), ..) if code == 0 || explained => None,
            (_, _, Some(error)) => Some(not_built(error)),
            (Some(code), ..) => {
                Some(found(RunOutcome::Usage, format!("go exited with code {code}")))
            }
        };
        evidence.faults.extend(finding);
        evidence.searched = true;
        for (name, package) in packages {
            package.report(&name, evidence);
        }
        Ok(())
    }
}

impl Package {
    fn read_event(&mut self, Event { action, test, output, .. }: Event) {
        let status = match (action.as_str(), output.trim_end()) {
            ("run", _) => None,
            ("pass", _) => Some(Status::Passed),
            ("fail", _) => Some(Status::Failed),
            ("skip", _) => Some(Status::Skipped),
            (_, text) => return self.read_output(text),
        };
        if test.is_empty() {
            self.failed |= status == Some(Status::Failed);
            self.ran_through |= status == Some(Status::Skipped);
        } else if !test.starts_with("Benchmark") {
            let worst = self.tests.entry(test).or_default();
            *worst = status.max(*worst);
        }
    }

    fn read_output(&mut self, text: &str) {
        if matches!(text, "PASS" | "FAIL") || text.ends_with("[no test files]") {
            self.ran_through = true;
        } else if self.fault.is_none() {
            self.fault = fault(text);
        }
    }

    fn report(self, name: &str, evidence: &mut Evidence) {
        let fault = if self.failed && !self.ran_through { self.fault } else { None };
        let crashed = self.failed && fault.is_none();
        let unended = self.tests.iter().find(|(_, status)| status.is_none());
        let any_failed = self.tests.values().any(|status| *status == Some(Status::Failed));
        let finding = match (fault, unended) {
            (Some((outcome, line)), _) => Some(found(outcome, line)),
            _ if self.failed && !self.ran_through && self.tests.is_empty() => {
                Some(found(RunOutcome::DoesNotBuild, name))
            }
            // A panic ends the program, and the tests after it never start.
            _ if self.failed && !(any_failed && self.ran_through) => {
                Some(found(RunOutcome::HarnessFailed, name))
            }
            (_, Some((test, _))) => Some(found(RunOutcome::Unfinished, format!("{name}::{test}"))),
            _ if !self.ran_through && !self.tests.is_empty() => {
                Some(found(RunOutcome::Unfinished, name))
            }
            _ => None,
        };
        evidence.faults.extend(finding);
        for (test, status) in self.tests {
            let cut_short = if crashed { Status::Failed } else { Status::Skipped };
            evidence.record(format!("{name}::{test}"), status.unwrap_or(cut_short));
        }
    }
}

/// What a line says of a test program that then fails before its end.
fn fault(line: &str) -> Option<(RunOutcome, String)> {
    let starts = [
        ("flag provided but not defined", RunOutcome::Usage),
        ("invalid value ", RunOutcome::Usage),
        ("testing: invalid regexp", RunOutcome::Usage),
        ("signal: killed", RunOutcome::Killed),
        ("panic: test timed out", RunOutcome::TimedOut),
    ];
    let (_, outcome) = starts.into_iter().find(|(start, _)| line.starts_with(start))?;
    Some((outcome, line.to_owned()))
}

fn not_built(error: String) -> Finding {
    let offline = error.contains("dial tcp") || error.contains("GOPROXY=off");
    found(if offline { RunOutcome::Offline } else { RunOutcome::DoesNotBuild }, error)
}

fn found(outcome: RunOutcome, proof: impl ToString) -> Finding {
    Finding::new(outcome, Some(Runner::Go), proof)
}
