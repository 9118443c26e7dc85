//! What can keep a run from saying anything of the change, whether its tests passed or not.

use std::path::Path;

use crate::{
    gate::{
        change::{Change, FileKind},
        run::{Finding, RunOutcome, TestResults, Tester},
    },
    plan::{error::Result, text::listed},
};

const LOCK_FILES: [&str; 7] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "pylock.toml",
];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A file's name up to its first dot, so that `index.d.ts` and `index.js` have the same.
fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

fn is_lock_file(path: &str) -> bool {
    path.ends_with(".lock") || LOCK_FILES.contains(&file_name(path))
}

/// The tracked files that the run rewrote, less those that a package manager keeps up to date.
pub(super) fn rewritten(run: &TestResults) -> impl Iterator<Item = &String> {
    run.rewritten.iter().filter(|path| !is_lock_file(path))
}

/// A run that rewrote a tracked file judged another tree than the one that would land.
pub(super) async fn newly_rewritten(
    tester: &Tester<'_>,
    before: &TestResults,
    after: &TestResults,
) -> Result<Option<Finding>> {
    let mut paths = Vec::new();
    for path in rewritten(after).filter(|path| !before.rewritten.contains(path)) {
        if !was_moved_from(tester, path, &before.rewritten).await? {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Ok(None);
    }
    Ok(Some(Finding::new(RunOutcome::Rewrote, None, listed(&paths))))
}

/// Whether the change's file at `path` is one of the base's `files`, under another name.
async fn was_moved_from(tester: &Tester<'_>, path: &str, files: &[String]) -> Result<bool> {
    let Tester { changesets, trees, .. } = tester;
    if files.is_empty() || changesets.read(&trees.input, path).await?.is_some() {
        return Ok(false);
    }
    let content = changesets.read(&trees.output, path).await?;
    for file in files {
        if changesets.read(&trees.input, file).await? == content {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The packages come from the user's checkout, which lacks those that the change adds.
pub(super) async fn missing_package(
    tester: &Tester<'_>,
    change: &Change<'_>,
    after: &TestResults,
) -> Result<Option<Finding>> {
    if after.missing_packages.is_empty() || after.finding.outcome == RunOutcome::Passed {
        return Ok(None);
    }
    let plain = |text: &str| text.to_lowercase().replace('_', "-");
    for path in change.paths.iter().filter(|path| lists_packages(path)) {
        let [old, new] = change.texts(path).await?.map(|text| plain(&text));
        for package in &after.missing_packages {
            let is_added =
                new.matches(&plain(package)).count() > old.matches(&plain(package)).count();
            // A package may be imported by another name than it is installed by.
            let may_be_added = tester.setup.is_none() && FileKind::of(path) != FileKind::Manifest;
            if (is_added || may_be_added) && !is_own_module(tester, package).await? {
                let proof = format!("{package}; the change alters {path}");
                return Ok(Some(Finding::new(RunOutcome::MissingPackage, None, proof)));
            }
        }
    }
    Ok(None)
}

fn lists_packages(path: &str) -> bool {
    let is_requirements = path.contains("requirements") && path.ends_with(".txt");
    is_lock_file(path) || is_requirements || FileKind::of(path) == FileKind::Manifest
}

/// Whether the base has a Python module of this name, which the change has then lost.
async fn is_own_module(tester: &Tester<'_>, name: &str) -> Result<bool> {
    let files = tester.changesets.list(&tester.trees.input).await?;
    let endings = [format!("{name}.py"), format!("{name}/__init__.py")];
    Ok(files.iter().any(|file| endings.iter().any(|ending| Path::new(file).ends_with(ending))))
}

/// Build output that `.worktreeinclude` copies was made from the checkout's code, not the change's.
pub(super) fn stale_copy(change: &Change<'_>, after: &TestResults) -> Option<Finding> {
    let loaded = &after.loaded;
    let is_unused =
        |source: &&String| FileKind::of(source).is_code() && !loaded.in_tree.contains(*source);
    let folder_was_used = |source: &str| {
        let is_beside = |file: &&String| Path::new(file).parent() == Path::new(source).parent();
        loaded
            .in_tree
            .difference(&loaded.copies)
            .filter(is_beside)
            .any(|it| FileKind::of(it).is_code())
    };
    for source in change.paths.iter().filter(is_unused) {
        for copy in loaded.copies.iter().filter(|copy| may_be_built_from(copy, source)) {
            let is_native = copy.ends_with(".so") || copy.ends_with(".node");
            let is_bundle = is_in_output_folder(copy, source) && !folder_was_used(source);
            if is_native || is_bundle || stem(copy) == stem(source) {
                let proof = format!("{copy}, and never {source}");
                return Some(Finding::new(RunOutcome::StaleCopy, None, proof));
            }
        }
    }
    None
}

fn may_be_built_from(output: &str, source: &str) -> bool {
    let extension =
        |path| Path::new(path).extension().and_then(|it| it.to_str()).unwrap_or_default();
    let sources: &[&str] = match extension(output) {
        "js" | "cjs" | "mjs" => &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"],
        "so" | "node" => &["c", "cc", "cpp", "h", "pyx", "rs"],
        "py" => &["py"],
        _ => &[],
    };
    sources.contains(&extension(source))
}

/// Whether `output` is in a folder such as `dist`, of the package that `source` belongs to.
fn is_in_output_folder(output: &str, source: &str) -> bool {
    let is_output =
        |folder: &&Path| ["dist", "build", "lib", "out"].iter().any(|it| folder.ends_with(it));
    let package = Path::new(output).ancestors().find(is_output).and_then(Path::parent);
    package.is_some_and(|package| Path::new(source).starts_with(package))
}
