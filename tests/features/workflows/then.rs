use std::collections::BTreeSet;

use cucumber::then;
use humantime::Duration;
use planloom::{
    Filter, Recorded,
    prelude::*,
    testing::{Harness, Script, crash_at_every_commit},
    typed::AfterExecute,
};
use serde_json::json;

use super::Host;

fn state(name: &str) -> State {
    serde_json::from_value(json!(name)).unwrap()
}

#[then(expr = "the plan has used {string}")]
async fn has_used(host: &mut Host, usage: String) {
    assert_eq!(host.plans.plan().await.usage().unwrap().to_string(), usage);
}

#[then(expr = "step {string} made {int} tool calls")]
async fn made_tool_calls(host: &mut Host, key: String, count: u64) {
    let plan = host.plans.plan().await;
    let (_, result) = plan.results().find(|(step, _)| step.key == key.as_str()).unwrap();
    assert_eq!(result.outcome.tool_calls, count);
}

#[then("the host is still waiting")]
fn still_waiting(host: &mut Host) {
    assert!(!host.waiter.as_ref().unwrap().is_finished());
}

#[then(expr = "the host was given a plan that is {word}")]
async fn was_given(host: &mut Host, name: String) {
    let waiter = host.waiter.take().unwrap();
    assert!(waiter.is_finished(), "it is still waiting");
    assert_eq!(waiter.await.unwrap().unwrap().state(), state(&name));
}

#[then(expr = "each key that {string} ran under was undone once")]
fn each_key_undone(host: &mut Host, key: String) {
    let mut calls = host.plans.kit.history();
    calls.retain(|call| call.step() == key);
    let runs = calls.iter().filter(|call| !call.is_undo());
    let used = BTreeSet::from_iter(runs.map(|call| &call.attempt.idempotency_key));
    let mut undone = Vec::from_iter(calls.iter().flat_map(|call| &call.attempt.undoes));
    undone.sort();
    assert_eq!(undone, Vec::from_iter(used));
}

#[then(regex = r"^a crash at any commit still leaves (\d+) plans?, all (\w+), after (.+)$")]
async fn any_crash_leaves(host: &mut Host, count: usize, name: String, time: Duration) {
    let script = host.plans.script.clone();
    let spec = host.plans.spec.clone();
    let endings = crash_at_every_commit(
        || Harness::new(script.clone()),
        async |kit| {
            kit.start(spec.clone()).await?;
            kit.advance(*time).await;
            Ok(())
        },
    );
    let endings = endings.await.unwrap();
    assert!(endings.len() > 10, "there were only {} runs", endings.len());
    for ending in endings {
        let states = Vec::from_iter(ending.plans.iter().map(Plan::state));
        assert_eq!(states, vec![state(&name); count], "{:?}", ending.crash);
    }
}

#[then(regex = r"^a filter for (\w+) plans lists (the plan|nothing)$")]
async fn filter_lists(host: &mut Host, name: String, what: String) {
    let expected = if what == "nothing" { vec![] } else { vec![host.plans.id().await] };
    let filter = Filter::default().state(state(&name)).limit(10);
    let rows = host.plans.kit.engine().list(&filter).await.unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.id)), expected);
}

#[then("a loop over the plan's events ends, and has seen the whole log")]
async fn following_ends(host: &mut Host) {
    let id = host.plans.id().await;
    let engine = host.plans.kit.engine();
    let seen = engine.call(async move |engine| {
        let mut events = engine.subscribe(id, 0);
        let mut seen = Vec::new();
        while let Some(recorded) = events.next().await? {
            seen.push(recorded);
        }
        Ok(seen)
    });
    assert_eq!(seen.await.unwrap(), engine.log(id).await.unwrap());
}

#[then("creating the plan again gives a handle that goes through Execute, and records nothing")]
async fn create_again(host: &mut Host) {
    let before = host.plans.plan().await;
    let spec = PlanSpec::clone(before.spec());
    let after = host.plans.kit.engine().call(async move |engine| {
        engine.create(spec.clone()).await?.strategize().await?.execute().await.map(|after| {
            let AfterExecute::Complete(handle) = after else { panic!("it is not complete") };
            handle.id()
        })
    });
    assert_eq!(after.await.unwrap(), before.id());
    assert_eq!(host.plans.plan().await.version(), before.version());
}

#[then("a plan that one engine creates in a memory store is run by another")]
async fn engines_share_a_store(_: &mut Host) {
    let store = MemoryStore::default();
    let engine = || Engine::builder(store.clone()).actor("clerk", Script::new()).build();
    let first = engine();
    let id = first.create(PlanSpec::from_text("clerk", "Pay")).await.unwrap().id();
    engine().run(id).await.unwrap();
    assert_eq!(first.plan(id).await.unwrap().state(), State::Complete);
    assert!(format!("{first:?}").starts_with("Engine"));
}

#[then(expr = "the plan as JSON has {string} at {string}")]
async fn json_has(host: &mut Host, value: String, pointer: String) {
    let plan = serde_json::to_value(host.plans.plan().await).unwrap();
    assert_eq!(plan.pointer(&pointer), Some(&json!(value)), "{plan}");
}

#[then("the log as JSON reads back the same")]
async fn log_reads_back(host: &mut Host) {
    let id = host.plans.id().await;
    let log = host.plans.kit.engine().log(id).await.unwrap();
    let text = serde_json::to_string(&log).unwrap();
    assert_eq!(serde_json::from_str::<Vec<Recorded>>(&text).unwrap(), log);
}

#[then(expr = "step {string} ran under {int} idempotency keys")]
fn key_count(host: &mut Host, key: String, count: usize) {
    let mut calls = host.plans.kit.history();
    calls.retain(|call| call.step() == key);
    let keys = BTreeSet::from_iter(calls.iter().map(|call| &call.attempt.idempotency_key));
    assert_eq!(keys.len(), count, "{keys:?}");
}
