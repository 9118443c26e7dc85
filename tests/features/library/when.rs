//! The host's calls.

use std::{process::Command, sync::Arc};

use cucumber::when;
use planloom::{Engine, Filter, SqliteStore, typed::AfterExecute};
use tokio::{sync::Barrier, task::JoinSet};

use super::{DOOMED, Doomed, Host, parts::CRASH};
use crate::support::eventually;

#[when("the host tries to create the plan")]
async fn create(host: &mut Host) {
    host.error = host.engine().create(host.spec.clone()).await.err();
}

#[when(regex = "^the host (runs|applies|cancels) the plan(?: again)?$")]
async fn call(host: &mut Host, verb: String) {
    let engine = host.engine();
    let id = host.id().await;
    let outcome = match verb.as_str() {
        "runs" => eventually(engine.run(id)).await,
        "applies" => eventually(engine.apply(id)).await,
        _ => eventually(engine.cancel(id)).await,
    };
    host.error = outcome.err();
}

#[when(regex = "^a second engine on the same file (runs|cancels) the plan$")]
async fn second_engine(host: &mut Host, verb: String) {
    let first = host.engine.take();
    call(host, verb).await;
    host.engine = first;
}

#[when("the host takes the plan through each phase by its typed handle")]
async fn typed(host: &mut Host) {
    let created = host.engine().create(host.spec.clone()).await.unwrap();
    let executed = created.strategize().await.unwrap().execute().await.unwrap();
    let AfterExecute::Ready(judged) = executed else { panic!("there is nothing to apply") };
    assert_eq!(host.posted.entries(), [""; 0], "it landed ahead of Apply");
    host.id = Some(judged.apply().await.unwrap().id());
}

#[when("the host runs the plan until a step hangs")]
async fn start(host: &mut Host) {
    let engine = host.engine();
    let id = host.id().await;
    host.background = Some(tokio::spawn(async move { engine.run(id).await }));
    eventually(host.worker.hanging.notified()).await;
}

#[when("the host interrupts its engine")]
fn interrupt(host: &mut Host) {
    host.engine().interrupt();
}

#[when("that first run returns")]
async fn join(host: &mut Host) {
    host.error = eventually(host.background.take().unwrap()).await.unwrap().err();
}

#[when(expr = "another process runs the plan, and dies during {string}")]
async fn crash(host: &mut Host, key: String) {
    let doomed: Doomed = (host.database(), host.id().await, key);
    let mut process = Command::new(std::env::current_exe().unwrap());
    process.env(DOOMED, serde_json::to_string(&doomed).unwrap());
    let status = eventually(tokio::task::spawn_blocking(move || process.status())).await;
    assert_eq!(status.unwrap().unwrap().code(), Some(CRASH));
}

#[when("the host restarts, and runs each unfinished plan that it finds")]
async fn restart(host: &mut Host) {
    host.engine = None;
    let engine = host.engine();
    for row in engine.list(&Filter::default()).await.unwrap() {
        if !row.standing.state.is_finished() {
            host.error = eventually(engine.run(row.id)).await.err();
        }
    }
}

#[when(expr = "the host runs {int} such plans, whose steps each wait for all the others' to start")]
async fn many(host: &mut Host, count: usize) {
    *host.worker.meeting.lock().unwrap() = Some(Arc::new(Barrier::new(count)));
    let mut runs = JoinSet::new();
    for _ in 0..count {
        let engine = host.engine();
        let spec = host.spec.clone();
        runs.spawn(async move { engine.run(engine.create(spec).await?.id()).await });
    }
    host.error = eventually(runs.join_all()).await.into_iter().find_map(Result::err);
}

#[when(expr = "the host subscribes to the events after number {int}")]
async fn subscribe(host: &mut Host, after: u64) {
    let mut events = host.engine().subscribe(host.id().await, after);
    host.subscriber = Some(tokio::spawn(async move {
        let mut numbers = Vec::new();
        while let Some(event) = events.next().await.unwrap() {
            numbers.push(event.seq);
        }
        numbers
    }));
}

#[when("an engine that lacks the plan's actor runs it")]
async fn stranger(host: &mut Host) {
    let engine = Engine::builder(SqliteStore::open(host.database()).unwrap()).build();
    host.error = engine.run(host.id().await).await.err();
}
