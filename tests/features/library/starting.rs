//! The steps of a host that creates a plan and starts it in one call.

use cucumber::{given, then, when};
use futures_util::future::join_all;
use planloom::{Engine, PlanId};

use super::Host;
use crate::support::eventually;

#[given(expr = "the plan names the tenant {string}")]
fn names_tenant(host: &mut Host, name: String) {
    host.spec.scope = name;
}

#[when(regex = "^the host creates and starts the plan(?: again)?$")]
async fn creates_and_starts(host: &mut Host) {
    let handle = eventually(host.engine().create_and_start(host.spec.clone())).await.unwrap();
    assert_eq!(*host.id.get_or_insert(handle.id()), handle.id(), "a repeat gave another plan");
    host.background = Some(tokio::spawn(handle));
}

#[when("the host tries to create and start the plan")]
async fn tries(host: &mut Host) {
    host.error = eventually(host.engine().create_and_start(host.spec.clone())).await.err();
}

#[when("a step is at work")]
async fn is_at_work(host: &mut Host) {
    eventually(host.worker.hanging.notified()).await;
}

#[when("the host restarts")]
fn restarts(host: &mut Host) {
    host.engine = None;
}

async fn event_names(engine: &Engine, id: PlanId) -> Vec<String> {
    let log = engine.log(id).await.unwrap();
    log.iter().map(|entry| entry.event.name().to_string()).collect()
}

#[then("its log is the same as that of a plan that is created and then run")]
async fn same_log(host: &mut Host) {
    let engine = host.engine();
    let other = engine.create(host.spec.clone()).await.unwrap().id();
    eventually(engine.run(other)).await.unwrap();
    assert_eq!(event_names(&engine, host.id().await).await, event_names(&engine, other).await);
}

#[then(expr = "four callers that each start and purge the plan {int} times are never refused")]
async fn starts_and_purges(host: &mut Host, times: usize) {
    let caller = async |engine: Engine| {
        for _ in 0..times {
            let handle = engine.create_and_start(host.spec.clone()).await.unwrap();
            let id = handle.id();
            // Another caller may purge the plan at any time.
            _ = handle.await;
            _ = engine.purge(id).await;
        }
    };
    eventually(join_all((0..4).map(|_| caller(host.new_engine())))).await;
}
