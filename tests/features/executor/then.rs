//! What the host then sees.

use std::{error::Error as _, io, sync::Arc};

use cucumber::{gherkin::Step, then};
use planloom::{Executed, Store, StrategyDecision};
use serde_json::Value;

use super::Host;
use crate::support::{assert_error, assert_traced, list};

#[then(regex = r#"^it is an? (validation|plan|store) error that says "(.+)"$"#)]
fn error(host: &mut Host, kind: String, words: String) {
    assert_error(host.error.as_ref(), &kind, &words);
}

#[then("it is an actor error, with the actor's own error as its source")]
fn actor_error(host: &mut Host) {
    assert_error(host.error.as_ref(), "actor", "the line is down");
    let source = host.error.as_ref().unwrap().source();
    assert!(source.is_some_and(|source| source.is::<io::Error>()), "{source:?}");
}

#[then("the decisions are:")]
fn decisions(host: &mut Host, step: &Step) {
    let titles: Vec<_> = host.decisions.iter().map(|decision| &decision.title).collect();
    let expected: Vec<_> = step.table().unwrap().rows.iter().flatten().collect();
    assert_eq!(titles, expected, "{:?}", host.error);
}

#[then(expr = "the only decision is {string}")]
fn only_decision(host: &mut Host, title: String) {
    let titles: Vec<_> = host.decisions.iter().map(|decision| &decision.title).collect();
    assert_eq!(titles, [&title], "{:?}", host.error);
}

#[then("the first decision has no parent, and is the parent of the others")]
fn rooted(host: &mut Host) {
    let (root, others) = host.decisions.split_first().unwrap();
    assert_eq!(root.parent, None);
    for other in others {
        assert_eq!(other.parent.as_ref(), Some(&root.key));
    }
}

#[then(expr = "the first decision has the key {string}")]
fn root_key(host: &mut Host, key: String) {
    assert_eq!(host.decisions[0].key.as_str(), key);
}

#[then("the decisions are exactly those that it holds")]
fn as_stored(host: &mut Host) {
    let stored = host.own_lifecycle.as_ref().unwrap().strategy.lock().unwrap().decisions.clone();
    let stored: Vec<StrategyDecision> = serde_json::from_str(&stored.unwrap()).unwrap();
    assert_eq!(host.decisions, stored);
}

#[then(expr = "there are {int} invariant records, each enforced and not checked")]
fn invariants(host: &mut Host, count: usize) {
    let flags: Vec<_> = host.invariants.iter().map(|rule| (rule.enforced, rule.checked)).collect();
    assert_eq!(flags, vec![(true, false); count]);
}

#[then(expr = "the listener heard, among other events, {string}")]
fn heard(host: &mut Host, names: String) {
    let names = list(&names);
    let mut heard = host.heard.entries();
    heard.retain(|name| names.contains(name));
    assert_eq!(heard, names);
}

#[then(expr = "the lifecycle saw {string}")]
async fn saw(host: &mut Host, names: String) {
    let log = host.store.load(host.id.unwrap(), 0).await.unwrap();
    let names = list(&names);
    let mut seen = Vec::from_iter(log.iter().map(|it| it.event.name()));
    seen.retain(|name| names.contains(name));
    assert_eq!(seen, names, "{:?}", host.error);
}

#[then(expr = "a warning says {string}")]
fn warned(host: &mut Host, words: String) {
    assert_traced(host.id.unwrap(), &["WARN", &words]);
}

#[then(expr = "tool_calls_count is {int}")]
fn tool_calls_count(host: &mut Host, count: u64) {
    assert_eq!(host.result().tool_calls_count, count);
}

#[then("no tool was called")]
fn no_tool_calls(host: &mut Host) {
    assert_eq!(host.tool_calls.entries(), [""; 0]);
}

#[then("sandbox_refs holds the sandbox's root")]
fn sandbox_refs(host: &mut Host) {
    assert_eq!(host.result().sandbox_refs, [host.folder.path()]);
}

#[then("sandbox_refs is empty")]
fn no_sandbox_refs(host: &mut Host) {
    assert!(host.result().sandbox_refs.is_empty());
}

#[then("the changeset_id is the digest on the plan's record")]
async fn changeset_id(host: &mut Host) {
    let id = &host.result().changeset_id;
    assert!(u128::from_str_radix(id.as_str(), 16).is_ok(), "{id:?}");
    assert_eq!(*id, host.plan().await.head().unwrap().digest);
}

#[then("the result is an ExecuteResult")]
fn plain_result(host: &mut Host) {
    assert!(matches!(host.executed, Some(Executed::Actor(_))), "{:?}", host.error);
}

#[then(expr = "the result is a RuntimeExecuteResult, whose changeset holds the file {string}")]
async fn runtime_result(host: &mut Host, file: String) {
    let Some(Executed::Runtime(result)) = &host.executed else { panic!("{:?}", host.error) };
    let changesets = host.context.as_ref().unwrap().changeset_store();
    assert_eq!(changesets.paths(&result.changesets[0].1).await.unwrap(), [file]);
}

#[then(expr = "the step's output is {}")]
async fn output(host: &mut Host, json: Value) {
    assert_eq!(host.plan().await.output("1"), Some(&json));
}

#[then(expr = "has_runtime is {word}")]
fn has_runtime(host: &mut Host, expected: bool) {
    assert_eq!(host.executor().has_runtime(), expected);
}

#[then(regex = "^changeset_store is (none|the context's own)$")]
fn changeset_store(host: &mut Host, expected: String) {
    let own = if expected == "none" {
        None
    } else {
        Some(host.context.as_ref().unwrap().changeset_store())
    };
    let own = own.map(|store| Arc::as_ptr(store).cast::<()>());
    assert_eq!(host.executor().changeset_store().map(|store| Arc::as_ptr(store).cast::<()>()), own);
}

#[then(regex = "^execution_context is (none|that context)$")]
fn execution_context(host: &mut Host, expected: String) {
    let given =
        if expected == "none" { None } else { Some(Arc::as_ptr(host.context.as_ref().unwrap())) };
    assert_eq!(host.executor().execution_context().map(Arc::as_ptr), given);
}

#[then("the plan is saved with those decisions, queued for Execute")]
async fn saved(host: &mut Host) {
    let plan = host.plan().await;
    assert_eq!(plan.tree().decisions(), host.decisions);
    assert_eq!(format!("{}/{}", plan.phase(), plan.state()), "execute/queued");
}

#[then("the context's decision_root_id is the first decision's key")]
fn context_root(host: &mut Host) {
    assert_eq!(host.context.as_ref().unwrap().decision_root_id(), Some(&host.decisions[0].key));
}

#[then("the plan's error_details name the type of that error as exception_type")]
async fn exception_type(host: &mut Host) {
    let details = serde_json::to_value(host.plan().await.error_details()).unwrap();
    assert_eq!(details["exception_type"], std::any::type_name::<io::Error>());
}

#[then(expr = "the recovery service recorded {int} {word} error(s)")]
fn recorded(host: &mut Host, count: u32, phase: String) {
    let records = host.failures.entries();
    let seen = records.iter().map(|record| (record.phase.to_string(), record.count));
    let expected = (1..=count).map(|number| (phase.clone(), number));
    assert_eq!(Vec::from_iter(seen), Vec::from_iter(expected));
}

#[then(expr = "the step had {int} attempt(s)")]
async fn attempts(host: &mut Host, count: u32) {
    assert_eq!(host.plan().await.step("1").unwrap().attempts, count);
}

#[then(expr = "the actor's resources were {}")]
fn resources(host: &mut Host, json: Value) {
    assert_eq!(host.resources.entries(), [json]);
}
