//! Reads `cargo test` from its output, since stable Rust writes no report.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    mem,
    path::Path,
};

use super::{
    nextest::Nextest,
    probe::{Probe, RunFolders},
};
use crate::gate::run::{
    evidence::{Evidence, Finding, Status, number_duplicates},
    outcome::{RunOutcome, Runner},
};

/// Cargo trusts modification times, so in a target folder that it shares with another tree it can
/// run that tree's programs. These variables outrank the user's configuration.
const SETUP: &str = r#"
export CARGO_TARGET_DIR=target CARGO_BUILD_BUILD_DIR=target CARGO_TERM_QUIET=false
if command -v cargo >/dev/null; then PATH=$PLANLOOM_REPORTS/bin:$PATH; fi
"#;

/// A run that shows more test programs and errors than this is not read.
const MAX_ENTRIES: usize = 100_000;

/// The start of a line of cargo's, and the fault that it shows.
const FAULTS: [(&str, RunOutcome); 11] = [
    ("error: no such command: `nextest`", RunOutcome::MissingProgram),
    ("error: failed to download", RunOutcome::Offline),
    ("  unable to update registry", RunOutcome::Offline),
    ("error: could not find `Cargo.toml`", RunOutcome::Usage),
    ("error: no test target named", RunOutcome::Usage),
    ("error: package ID specification", RunOutcome::Usage),
    ("error: Unrecognized option", RunOutcome::Usage),
    ("error: test failed, to rerun", RunOutcome::HarnessFailed),
    ("error: doctest failed, to rerun", RunOutcome::HarnessFailed),
    ("error: could not compile", RunOutcome::DoesNotBuild),
    ("error: failed to run custom build command", RunOutcome::DoesNotBuild),
];

#[derive(Default)]
pub(super) struct Cargo {
    /// What the next suite is a run of.
    heading: Option<Heading>,
    entries: Vec<Entry>,
    /// Which entries are suites that have not given their result.
    open: Vec<usize>,
    first_error: Option<String>,
    overflowed: bool,
    nextest: Nextest,
}

enum Entry {
    Suite(Suite),
    Fault(RunOutcome, String),
    /// What an exit code means, if nothing before it has given the cause.
    Exit(RunOutcome, String),
}

/// The line that cargo prints before it starts a test program.
#[derive(Clone)]
struct Heading {
    source: String,
    program: String,
}

/// One run of one test program.
#[derive(Default)]
struct Suite {
    heading: Option<Heading>,
    announced: u32,
    tests: BTreeMap<String, Option<Status>>,
    /// Those that pass by panicking.
    inverted: Vec<String>,
    /// Whether the tests are over, and what follows is their captured output.
    summing_up: bool,
    /// The names under the latest `failures:`.
    failures: Vec<String>,
    /// How many passed, failed and were ignored.
    result: Option<[u32; 3]>,
}

impl Probe for Cargo {
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        &[("bin/cargo", include_str!("cargo.sh"))]
    }

    fn setup(&self) -> &'static str {
        SETUP
    }

    fn line(&mut self, line: &str) {
        if self.nextest.read_line(line) {
            return;
        }
        if self.first_error.is_none() && (line.starts_with("error:") || line.starts_with("error["))
        {
            self.first_error = Some(line.to_owned());
        }
        if self.entries.len() >= MAX_ENTRIES {
            self.overflowed = true;
        } else if let Some(heading) = Heading::parse(line) {
            self.heading = Some(heading);
        } else if let Some(announced) = announcement(line) {
            self.open.push(self.entries.len());
            let heading = self.heading.clone();
            self.entries.push(Entry::Suite(Suite { heading, announced, ..Suite::default() }));
        } else if let Some(counts) = result(line) {
            self.close(counts);
        } else if let Some(outcome) = fault(line) {
            self.entries.push(Entry::Fault(outcome, line.trim().to_owned()));
        } else if let Some(outcome) = exit(line) {
            self.entries.push(Entry::Exit(outcome, line.to_owned()));
        } else if let Some(Entry::Suite(suite)) = self.open.last().map(|at| &mut self.entries[*at])
        {
            suite.line(line);
        }
    }

    fn ends_failures(&self, line: &str) -> bool {
        line.starts_with("test result: FAILED")
    }

    fn report(self: Box<Self>, folders: RunFolders<'_>, evidence: &mut Evidence) -> io::Result<()> {
        let found = |outcome, proof: &str| Finding::new(outcome, Some(Runner::Cargo), proof);
        if self.overflowed {
            evidence
                .faults
                .push(found(RunOutcome::RunnerBroke, "it ran too many test programs to read"));
        }
        self.nextest.report(evidence);
        let mut entries = self.entries.into_iter().peekable();
        // Whether the entries just before have given the cause of a bad exit code.
        let mut explained = false;
        while let Some(entry) = entries.next() {
            let was_explained = mem::replace(&mut explained, matches!(entry, Entry::Fault(..)));
            match entry {
                Entry::Suite(suite) => {
                    let failed =
                        matches!(entries.peek(), Some(Entry::Fault(RunOutcome::HarnessFailed, _)));
                    explained = was_explained || failed;
                    if failed && suite.result.is_some_and(|[_, failures, _]| failures > 0) {
                        // The program failed because its tests did, and it ran them all.
                        entries.next();
                    }
                    suite.report(folders.tree, failed, evidence);
                }
                Entry::Exit(..) if was_explained => {}
                Entry::Fault(outcome @ (RunOutcome::Usage | RunOutcome::DoesNotBuild), line)
                | Entry::Exit(outcome, line) => {
                    evidence
                        .faults
                        .push(found(outcome, self.first_error.as_ref().unwrap_or(&line)));
                }
                Entry::Fault(outcome, line) => evidence.faults.push(found(outcome, &line)),
            }
        }
        Ok(())
    }
}

impl Cargo {
    /// Gives a result to the suite that announced that many tests. Whatever seemed to happen since
    /// that suite began was only printed by its tests.
    fn close(&mut self, [passed, failed, ignored, measured]: [u32; 4]) {
        let total = [passed, failed, ignored, measured].map(u64::from).iter().sum::<u64>();
        // Suites do not nest deeply, and a bound keeps a flood of false results linear.
        for (depth, &at) in self.open.iter().enumerate().rev().take(8) {
            if let Entry::Suite(suite) = &mut self.entries[at]
                && u64::from(suite.announced) == total
            {
                suite.result = Some([passed, failed, ignored]);
                self.entries.truncate(at + 1);
                self.open.truncate(depth);
                return;
            }
        }
    }
}

impl Heading {
    /// `Running unittests src/lib.rs (target/debug/deps/a-1f)`, or `Doc-tests a`.
    fn parse(line: &str) -> Option<Self> {
        if let Some(package) = line.strip_prefix("   Doc-tests ") {
            return Some(Self { source: package.to_owned(), program: String::new() });
        }
        let line = line.strip_prefix("     Running ")?.strip_suffix(')')?;
        let (source, program) = line.trim_start_matches("unittests ").split_once(" (")?;
        Some(Self { source: source.to_owned(), program: program.to_owned() })
    }

    /// The program's source file. The heading gives its path within a package that it does not
    /// name; the compiler's list of inputs gives it within the workspace, which tells packages apart.
    fn name(self, tree: &Path) -> String {
        let mut rule = String::new();
        let inputs = File::open(tree.join(format!("{}.d", self.program)));
        _ = inputs.and_then(|file| file.take(4096).read_to_string(&mut rule));
        let path = rule.split_once(": ").and_then(|(_, inputs)| inputs.split_once(&self.source));
        match path {
            Some((package, _)) => format!("{}{}", package.replace("\\ ", " "), self.source),
            None => self.source,
        }
    }
}

impl Suite {
    fn line(&mut self, line: &str) {
        let has_room = |count| count < self.announced as usize;
        if matches!(line, "failures:" | "successes:") {
            self.summing_up = true;
            self.failures.clear();
        } else if self.summing_up {
            if let Some(name) = line.strip_prefix("    ")
                && has_room(self.failures.len())
            {
                self.failures.push(name.to_owned());
            }
        } else if let Some((name, rest)) =
            line.strip_prefix("test ").and_then(|it| it.split_once(" ..."))
            && has_room(self.tests.len())
        {
            let modes = [" - should panic", " - compile fail", " - compile"];
            let bare = modes.iter().find_map(|mode| name.strip_suffix(mode));
            // The doctests of one item are known only by their order, so their modes cannot be compared.
            if let Some(bare) = bare.filter(|bare| doctest(bare).is_none()) {
                self.inverted.push(bare.to_owned());
            }
            let name = bare.unwrap_or(name);
            // What a test prints can come between its name and its status.
            let status = match rest.split(',').next() {
                Some(" ok") => Some(Status::Passed),
                Some(" FAILED") => Some(Status::Failed),
                Some(" ignored") => Some(Status::Skipped),
                _ => None,
            };
            self.tests.insert(name.to_owned(), status);
        }
    }

    /// `failed` is whether cargo went on to say that the program failed.
    fn report(mut self, tree: &Path, failed: bool, evidence: &mut Evidence) {
        let suite = self.heading.map_or_else(|| "tests".to_owned(), |heading| heading.name(tree));
        let full = |name: String| match doctest(&name) {
            Some((file, "", _)) => format!("{file}::(doctest)"),
            Some((file, item, _)) => format!("{file}::{item} (doctest)"),
            None => format!("{suite}::{name}"),
        };
        evidence.inverted.extend(self.inverted.into_iter().map(full));
        evidence.searched = true;
        evidence.selected += u64::from(self.announced);
        let Some(counts) = self.result else {
            for (name, status) in self.tests {
                evidence.record(
                    full(name),
                    status.unwrap_or(if failed { Status::Failed } else { Status::Skipped }),
                );
            }
            if failed {
                evidence.record(format!("{suite}, which crashed"), Status::Failed);
            } else {
                evidence.faults.push(Finding::new(
                    RunOutcome::Unfinished,
                    Some(Runner::Cargo),
                    suite,
                ));
            }
            return;
        };
        for (status, count) in
            [Status::Passed, Status::Failed, Status::Skipped].into_iter().zip(counts)
        {
            evidence.tally.add(status, count);
        }
        let failures = self.failures.into_iter().take(counts[1] as usize);
        self.tests.extend(failures.map(|name| (name, Some(Status::Failed))));
        let mut tests = Vec::from_iter(self.tests);
        tests.sort_by_key(|(name, _)| doctest(name).map(|(.., line)| line));
        let tests =
            tests.into_iter().map(|(name, status)| (full(name), status.unwrap_or(Status::Passed)));
        evidence.tests.extend(number_duplicates(tests));
    }
}

/// The file, item and line in `src/lib.rs - add (line 2)`. The line is left out of the test's name, since it moves.
fn doctest(name: &str) -> Option<(&str, &str, u32)> {
    let (location, line) = name.rsplit_once("(line ")?;
    let (file, item) = location.split_once(" - ")?;
    Some((file, item.trim_end(), line.split_once(')')?.0.parse().ok()?))
}

/// `running 3 tests`.
fn announcement(line: &str) -> Option<u32> {
    let count = line.strip_prefix("running ")?;
    count.strip_suffix(" tests").or(count.strip_suffix(" test"))?.parse().ok()
}

/// `test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; …`.
fn result(line: &str) -> Option<[u32; 4]> {
    let (_, counts) = line.strip_prefix("test result: ")?.split_once(". ")?;
    let mut counts = counts.split("; ").map(|part| part.split(' ').next()?.parse().ok());
    Some([counts.next()??, counts.next()??, counts.next()??, counts.next()??])
}

fn fault(line: &str) -> Option<RunOutcome> {
    if line.starts_with("  process didn't exit successfully") && line.ends_with("SIGKILL: kill)") {
        return Some(RunOutcome::Killed);
    }
    FAULTS.iter().find(|(start, _)| line.starts_with(start)).map(|(_, outcome)| *outcome)
}

/// Reads the last line that `cargo.sh` prints.
fn exit(line: &str) -> Option<RunOutcome> {
    Some(match line.strip_prefix("planloom: cargo ")?.split_once(" exited with code ")? {
        ("test", "1") | ("nextest", "2" | "94" | "95" | "96") => RunOutcome::Usage,
        (_, "101") | ("nextest", "102") => RunOutcome::DoesNotBuild,
        ("nextest", "104") => RunOutcome::HarnessFailed,
        // Its status lines have said that no test ran, or which failed.
        ("nextest", "4" | "100") => return None,
        _ => RunOutcome::CommandFailed,
    })
}
