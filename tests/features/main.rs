//! Runs the Gherkin under `features/`. Each folder there has its own world, in the module of that name.
//! So has `library/workflows`, which runs on the public test kit.
//!
//! `cargo test --test features -- WORD` runs the scenarios whose name or path holds `WORD`.
//! One that is tagged `@needs-PROGRAM` is left out, loudly, where that is missing.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "cli")]
mod cli;
mod executor;
#[cfg(feature = "sqlite")]
mod library;
#[path = "../common/needs.rs"]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod needs;
mod support;
mod workflows;

use std::{fmt::Debug, path::Path, process::ExitCode};

use cucumber::{World, codegen::WorldInventory, gherkin, step::Collection, writer::Stats};
use planloom::testing::plan_steps;

const FEATURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/features");
const FOLDERS: [&str; 3] = ["executor", "library", "cli"];
const WORKFLOWS: &str = "library/workflows";

#[tokio::main]
async fn main() -> ExitCode {
    #[cfg(feature = "sqlite")]
    library::crash_if_doomed().await;
    support::collect_traces();
    for entry in std::fs::read_dir(FEATURES).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(FOLDERS.iter().any(|folder| name == *folder), "no world runs features/{name:?}");
    }
    let passed = [
        passes("executor", executor::Host::collection()).await,
        #[cfg(feature = "sqlite")]
        passes("library", library::Host::collection()).await,
        passes(WORKFLOWS, plan_steps::<workflows::Host>()).await,
        #[cfg(feature = "cli")]
        passes("cli", cli::Developer::collection()).await,
    ];
    if passed.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Runs one folder's scenarios. A step that nothing defines is a failure.
async fn passes<W: World + WorldInventory + Debug>(
    folder: &'static str,
    steps: Collection<W>,
) -> bool {
    let report = W::cucumber()
        .steps(steps)
        .max_concurrent_scenarios(4)
        .fail_on_skipped()
        .with_default_cli()
        .filter_run(Path::new(FEATURES).join(folder), move |feature, _, scenario| {
            is_workflow(feature) == (folder == WORKFLOWS) && is_wanted(feature, scenario)
        })
        .await;
    !report.execution_has_failed()
}

fn is_workflow(feature: &gherkin::Feature) -> bool {
    feature.path.as_ref().is_some_and(|path| path.starts_with(Path::new(FEATURES).join(WORKFLOWS)))
}

fn is_wanted(feature: &gherkin::Feature, scenario: &gherkin::Scenario) -> bool {
    let path = feature.path.as_ref().and_then(|path| path.strip_prefix(FEATURES).ok());
    let name = format!("{} {}", path.unwrap_or(Path::new("")).display(), scenario.name);
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let lacks_git = !cfg!(feature = "git") && scenario.tags.iter().any(|tag| tag == "git");
    let mut needs =
        feature.tags.iter().chain(&scenario.tags).filter_map(|tag| tag.strip_prefix("needs-"));
    !lacks_git
        && (words.is_empty() || words.iter().any(|word| name.contains(word)))
        && needs.all(|what| needs::has(what, &name))
}
