//! What an idle worker costs beside many sleeping plans. It should be next to nothing.

use std::{process::Command, time::Duration};

use futures_util::{StreamExt, stream};
use planloom::prelude::*;
use tokio::time::{sleep, timeout};

use crate::measure::{folder_on_disk, used_by};

/// Set for the worker's process, to the store's path or URL.
pub const WORKER_STORE: &str = "PLANLOOM_BENCH_WORKER_STORE";

const PLANS: usize = 100_000;
const WATCHED: Duration = Duration::from_secs(30);
const MONTH: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub async fn report() {
    println!("| {PLANS} sleeping plans in | The worker's memory | Its share of a core |");
    println!("|---|---|---|");
    let folder = folder_on_disk();
    report_on("SQLite", folder.path().join("plans.db").to_str().unwrap()).await;
    if let Ok(url) = std::env::var("PLANLOOM_BENCH_POSTGRES") {
        report_on("Postgres", &url).await;
    }
}

async fn report_on(name: &str, store: &str) {
    let engine = engine(store).await;
    let sleepers = stream::iter(0..PLANS).map(|_| add_sleeper(&engine));
    let ids: Vec<_> = sleepers.buffer_unordered(256).collect().await;

    let program = std::env::current_exe().unwrap();
    let mut worker = Command::new(program).env(WORKER_STORE, store).spawn().unwrap();
    let mut most_bytes = 0;
    for _ in 0..WATCHED.as_secs() {
        sleep(Duration::from_secs(1)).await;
        most_bytes = most_bytes.max(used_by(worker.id()).resident_bytes);
    }
    let share = used_by(worker.id()).cpu.div_duration_f64(WATCHED);

    // A worker that was not looking would be cheap too.
    engine.signal(ids[0], "answer", &true, "first").await.unwrap();
    let woken = timeout(WATCHED, engine.wait(ids[0])).await;
    worker.kill().unwrap();
    worker.wait().unwrap();
    assert_eq!(woken.unwrap().unwrap().state(), State::Complete);
    println!("| {name} | {} MB | {:.2}% |", most_bytes / 1_000_000, 100.0 * share);
}

/// The plan has a deadline, so the worker has to tell that it is not due.
async fn add_sleeper(engine: &Engine) -> PlanId {
    let step = StrategyDecision::new("ask", "Ask a person").awaits("answer").deadline(MONTH);
    let id = engine.create(PlanSpec::from_steps("nothing", [step])).await.unwrap().id();
    assert_eq!(engine.run(id).await.unwrap().state(), State::Sleeping);
    id
}

pub async fn be_the_worker(store: &str) {
    Worker::new(&engine(store).await).run(|_, _| ()).await.unwrap();
}

async fn engine(store: &str) -> Engine {
    let builder = if store.contains("://") {
        Engine::builder(PostgresStore::connect(store).await.unwrap())
    } else {
        Engine::builder(SqliteStore::open(store).unwrap())
    };
    builder.actor_fn("nothing", |_| async { Ok(()) }).build()
}
