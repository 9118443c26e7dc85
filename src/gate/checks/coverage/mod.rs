//! `coverage_delta`: more lines of the project's code are covered than at the base.

mod report;
mod unmeasurable;
mod v8;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Component, Path, PathBuf},
};

use self::{report::CoverageReport, unmeasurable::Unmeasurable};
use super::baseline::complete_base;
use crate::{
    changeset::sandbox::Workspace,
    gate::{
        change::{FileKind, rust_test_lines},
        compare::Comparison,
        run::{
            Plugin, RunOutcome, Status, TestResults, Tester,
            files::{find, glob},
        },
    },
    plan::{
        error::{Error, Result},
        id::TreeId,
        record::{Check, TestCheck},
    },
};

const CHECK: TestCheck = TestCheck::CoverageDelta;
const USUAL_REPORTS: &str =
    "**/{lcov.info,lcov.dat,coverage.info,*.lcov,coverage.xml,*cobertura*.xml,Cobertura.xml}";

/// The covered lines of each file of code that was measured.
type Covered = BTreeMap<PathBuf, BTreeSet<usize>>;

pub(super) async fn check(comparison: &Comparison<'_>) -> Result<Check> {
    let tester = comparison.tester;
    let sources = SourceFilter::new(&tester.settings.sources);
    let head =
        MeasuredTree::new(tester, &tester.trees.output, "coverage", "with the change").await?;
    let after = match head.measure(&comparison.after).await? {
        Ok(covered) => covered,
        Err(blind) => return Ok(blind),
    };
    let before = match at_base(comparison, &sources).await? {
        Ok(covered) => covered,
        Err(blind) => return Ok(blind),
    };
    let measured = || before.iter().chain(&after);
    let is_unknown = |source: &&PathBuf| !measured().any(|(path, _)| path.starts_with(source));
    if let Some(source) = sources.0.iter().find(is_unknown) {
        return Ok(Unmeasurable::UnknownSource.because(source.display()));
    }
    if measured().all(|(_, lines)| lines.is_empty()) {
        return Ok(Unmeasurable::NothingRan.because("at the base or with the change"));
    }
    let old = sources.count(&before);
    let new = sources.count(&after);
    let delta = new - old;
    let least = tester.settings.min_coverage_delta;
    let detail = format!("covered lines went from {old} to {new} ({delta:+}; {least:+} is needed)");
    if delta >= least {
        return Ok(Check::passed(CHECK, detail));
    }
    let deleted = deleted_lines(comparison, &sources, &before, &after).await?;
    if least <= 0 && delta + deleted >= least {
        return Ok(Check::passed(CHECK, format!("{detail}, and {deleted} of them were deleted")));
    }
    Ok(Check::failed(CHECK, detail, "add tests that run lines which no test runs yet"))
}

/// How much of the fall is only because files became shorter.
async fn deleted_lines(
    comparison: &Comparison<'_>,
    sources: &SourceFilter,
    before: &Covered,
    after: &Covered,
) -> Result<i64> {
    let mut deleted = 0;
    for path in comparison.change.paths.iter().filter(|path| sources.include(path.as_ref())) {
        let covered = |side: &Covered| side.get(Path::new(path)).map_or(0, BTreeSet::len);
        let fall = covered(before).saturating_sub(covered(after));
        if fall > 0 {
            let [old, new] = comparison.change.texts(path).await?.map(|text| text.lines().count());
            deleted += fall.min(old.saturating_sub(new));
        }
    }
    Ok(deleted as i64)
}

/// A base that has none of the sources, or no test to run, covers nothing.
async fn at_base(
    comparison: &Comparison<'_>,
    sources: &SourceFilter,
) -> Result<Result<Covered, Check>> {
    let tree = &comparison.change.trees.input;
    let base = MeasuredTree::new(comparison.tester, tree, "coverage-base", "at the base").await?;
    if !base.code.iter().any(|path| sources.include(path)) {
        return Ok(Ok(Covered::new()));
    }
    match complete_base(CHECK, comparison).await? {
        Ok(run) if run.ran_no_test() => Ok(Ok(Covered::new())),
        Ok(run) => base.measure(run).await,
        Err(blind) => Ok(Err(blind)),
    }
}

/// The files and folders that count. With none, everything does.
struct SourceFilter(Vec<PathBuf>);

impl SourceFilter {
    fn new(sources: &[String]) -> Self {
        let plain = |source: &String| {
            Path::new(source).components().filter(|part| *part != Component::CurDir).collect()
        };
        Self(sources.iter().map(plain).collect())
    }

    fn include(&self, path: &Path) -> bool {
        self.0.is_empty() || self.0.iter().any(|source| path.starts_with(source))
    }

    fn count(&self, covered: &Covered) -> i64 {
        let included = covered.iter().filter(|(path, _)| self.include(path));
        included.map(|(_, lines)| lines.len() as i64).sum()
    }
}

/// The base, or the tree under test.
struct MeasuredTree<'a> {
    tester: &'a Tester<'a>,
    tree: &'a TreeId,
    /// Its files, less its tests.
    code: BTreeSet<PathBuf>,
    /// The name of its run's log.
    run: &'static str,
    /// How a message refers to it: "at the base" or "with the change".
    when: &'static str,
}

impl<'a> MeasuredTree<'a> {
    async fn new(
        tester: &'a Tester<'a>,
        tree: &'a TreeId,
        run: &'static str,
        when: &'static str,
    ) -> Result<Self> {
        let files = tester.changesets.list(tree).await?.into_iter();
        let code = files.filter(|path| FileKind::of(path).is_code());
        Ok(Self { tester, tree, code: code.map(PathBuf::from).collect(), run, when })
    }

    /// `plain` is how its tests ran when the gate was not measuring them.
    async fn measure(&self, plain: &TestResults) -> Result<Result<Covered, Check>> {
        let workspace = self.tester.open(self.tree, &[]).await?;
        let covered = self.measure_in(workspace.as_ref(), plain).await;
        workspace.close().await;
        covered
    }

    async fn measure_in(
        &self,
        workspace: &dyn Workspace,
        plain: &TestResults,
    ) -> Result<Result<Covered, Check>> {
        let named = self.tester.settings.coverage_report.as_deref();
        let (reports, own) = match (glob(named.unwrap_or(USUAL_REPORTS)), glob("*.info")) {
            (Ok(reports), Ok(own)) => (reports, own),
            (Err(why), _) | (_, Err(why)) => return Ok(Err(Unmeasurable::BadGlob.because(why))),
        };
        let root = workspace.root();
        let root = &fs::canonicalize(root).map_err(Error::io("find", root))?;
        let plugin = Plugin::install(&self.tester.files, self.run, include_str!("measure.py"))?;
        // Each runner's hook asks for coverage, and leaves it in the plugin's folder.
        let mut env = Vec::new();
        if named.is_none() {
            env = plugin.env();
            env.push(("PLANLOOM_COVERAGE".to_owned(), plugin.folder.clone().into()));
        }

        let stale = find(root, &reports);
        let run = self.tester.run_in(workspace, self.run, Some(&plugin), env).await?;
        let mut written = find(root, &reports);
        written.retain(|path, changed| stale.get(path) != Some(changed));
        let python = find(&plugin.folder, &own);
        if written.is_empty() {
            v8::convert(&plugin.folder, root).map_err(Error::io("read", &plugin.folder))?;
        }
        written.extend(find(&plugin.folder, &reports));

        // The plugin takes the place of the project's own measurement, whose threshold may then trip.
        let is_own_threshold =
            !python.is_empty() && run.finding.outcome == RunOutcome::CommandFailed;
        let seen = run.by_names_in(plain);
        // cargo-llvm-cov leaves doctests out.
        let is_lost = |name: &&String| {
            seen.status(name) != Some(Status::Passed) && !name.contains("(doctest)")
        };
        let lost = plain.named(Status::Passed).find(is_lost);
        let covered = if plugin.folder.join("missing").exists() {
            Err(Unmeasurable::NoCoveragePy.because("pytest cannot import it"))
        } else if !run.is_complete && !is_own_threshold {
            Err(Unmeasurable::RunDiffers.because(format!("{}, {}", self.when, run.describe())))
        } else if let Some(test) = lost {
            Err(Unmeasurable::RunDiffers.because(format!("{}, {test} did not pass", self.when)))
        } else if written.is_empty() && python.is_empty() {
            Err(Unmeasurable::NoReport.because(self.when))
        } else {
            self.read(written.keys().chain(python.keys()), root, !python.is_empty())
        };
        Ok(covered.map_err(|mut blind| {
            blind.detail = run.with_log(&blind.detail);
            blind
        }))
    }

    fn read<'p>(
        &self,
        reports: impl Iterator<Item = &'p PathBuf>,
        root: &Path,
        saw_all_python: bool,
    ) -> Result<Covered, Check> {
        let mut covered = Covered::new();
        if saw_all_python {
            // A Python file that no report names was measured too, and none of it ran.
            for path in self.code.iter().filter(|path| has_extension(path, "py")) {
                covered.insert(path.clone(), BTreeSet::new());
            }
        }
        let mut unknown_file = None;
        for path in reports {
            let shown = path.strip_prefix(root).unwrap_or(path).display();
            let report = CoverageReport::read(path).map_err(|why| {
                Unmeasurable::Unreadable.because(format!("{}, {shown}: {why}", self.when))
            })?;
            for (name, lines) in &report.files {
                match report.locate(name, path, root) {
                    Some(file) if self.code.contains(&file) => {
                        covered.entry(file).or_default().extend(lines);
                    }
                    Some(_) => {}
                    None => unknown_file = Some(format!("{}, {shown} names {name}", self.when)),
                }
            }
        }
        if covered.is_empty()
            && let Some(unknown_file) = unknown_file
        {
            return Err(Unmeasurable::OtherTree.because(unknown_file));
        }
        for (path, lines) in covered.iter_mut().filter(|(path, _)| has_extension(path, "rs")) {
            let text = fs::read_to_string(root.join(path)).unwrap_or_default();
            *lines = &*lines - &rust_test_lines(&text);
        }
        Ok(covered)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
