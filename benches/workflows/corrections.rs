//! How much corrections add to the store. It should not depend on the size of the plan.

use std::path::Path;

use planloom::prelude::*;

use crate::measure::folder_on_disk;

const STEPS: usize = 5_000;
const CORRECTIONS: usize = 30;

#[derive(Clone, Copy)]
enum Graph {
    Independent,
    Chain,
}

#[derive(Clone, Copy)]
enum Change {
    SkipPending,
    SkipFinished,
    RunAgain,
}

pub async fn report() {
    println!("| {CORRECTIONS} corrections that | Independent steps | A chain |");
    println!("|---|---|---|");
    for (change, name) in [
        (Change::SkipPending, "skip a step that has not run"),
        (Change::SkipFinished, "skip a finished step"),
        (Change::RunAgain, "run a finished step again"),
    ] {
        let independent = bytes_added(Graph::Independent, change).await / 1000;
        let chain = bytes_added(Graph::Chain, change).await / 1000;
        println!("| {name} | {independent} kB | {chain} kB |");
    }
}

async fn bytes_added(graph: Graph, change: Change) -> i64 {
    let folder = folder_on_disk();
    let path = folder.path().join("plans.db");
    // A corrected step has a new output, so the next in a chain runs again. The rest are kept.
    let engine = Engine::builder(SqliteStore::open(&path).unwrap())
        .actor_fn("echo", |attempt: Attempt| async move { Ok(attempt.step.guidance) })
        .build();
    let steps = (0..STEPS).map(|number| step(graph, number));
    let id = engine.create(PlanSpec::from_steps("echo", steps)).await.unwrap().id();
    match change {
        Change::SkipPending => engine.strategize(id).await.unwrap(),
        Change::SkipFinished | Change::RunAgain => engine.run(id).await.unwrap(),
    };

    let before = size_of_store(&path);
    for number in 0..CORRECTIONS {
        let key = (number * STEPS / CORRECTIONS).to_string();
        let corrected = match change {
            Change::SkipPending => engine.record_correction(id, Correction::skip(key)).await,
            Change::SkipFinished => engine.correct(id, Correction::skip(key)).await,
            Change::RunAgain => engine.correct(id, Correction::of(key).with("do it again")).await,
        };
        corrected.unwrap();
    }
    size_of_store(&path) - before
}

fn step(graph: Graph, number: usize) -> StrategyDecision {
    let step = StrategyDecision::new(number.to_string(), "Do nothing");
    match graph {
        Graph::Independent => step,
        Graph::Chain => step.after(number.checked_sub(1).map(|before| before.to_string())),
    }
}

/// The file's own size would leave out the pages that are still in the write-ahead log.
fn size_of_store(path: &Path) -> i64 {
    let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    rusqlite::Connection::open(path).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}
