//! The steps that check a plan, and what its actors were asked.

use std::collections::BTreeSet;

use cucumber::then;
use serde_json::Value;

use super::{words, world::PlanWorld};
use crate::{
    lifecycle::StepState,
    testing::{calls::Call, time::SECOND},
};

fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{text:?} does not say {words:?}");
}

#[then(expr = "the call fails with {string}")]
fn call_fails(world: &mut PlanWorld, words: String) {
    assert_says(&world.take_error().expect("the call succeeded").to_string(), &words);
}

#[then(
    regex = r"^the (plan|child plan) is (queued|processing|waiting|sleeping|errored|complete|applied|cancelled|undone)$"
)]
async fn plan_is(world: &mut PlanWorld, which: String, state: String) {
    let plan = if which == "plan" { world.plan().await } else { world.only_child().await };
    assert_eq!(plan.state().to_string(), state, "its error is {:?}", plan.error_details());
}

#[then(expr = "the plan's error says {string}")]
async fn error_says(world: &mut PlanWorld, words: String) {
    let plan = world.plan().await;
    let failure = plan.error_details().or(plan.undo_cause()).expect("the plan has no error");
    assert_says(&failure.message, &words);
}

#[then("the plan holds no lease")]
async fn holds_no_lease(world: &mut PlanWorld) {
    let id = world.id().await;
    assert_eq!(world.kit.engine().row(id).await.expect("the row cannot be read").holder, None);
}

#[then(expr = "the plan's steps are {string}")]
async fn steps_are(world: &mut PlanWorld, keys: String) {
    let plan = world.plan().await;
    let found = Vec::from_iter(plan.tree().plan_order().map(|step| step.key.as_str()));
    assert_eq!(found, words::list(&keys));
}

#[then(regex = r#"^the log has "([^"]+)" (once|twice|\d+ times)$"#)]
async fn log_has(world: &mut PlanWorld, name: String, times: String) {
    let id = world.id().await;
    let log = world.kit.engine().log(id).await.expect("the log cannot be read");
    let names = Vec::from_iter(log.iter().map(|entry| entry.event.name()));
    assert_eq!(names.iter().filter(|it| **it == name).count(), words::times(&times), "{names:?}");
}

#[then(
    regex = r#"^step "([^"]+)" is (pending|waiting|running|done|failed|blocked|skipped|undone)$"#
)]
async fn step_is(world: &mut PlanWorld, key: String, state: String) {
    let step = world.step(&key).await;
    assert_eq!(step.state.to_string(), state, "its last failure is {:?}", step.last_failure);
}

#[then(expr = "step {string} is skipped because {string}")]
async fn skipped_because(world: &mut PlanWorld, key: String, words: String) {
    let step = world.step(&key).await;
    assert_eq!(step.state, StepState::Skipped);
    assert_says(&step.skip_reason.expect("it has no reason"), &words);
}

#[then(regex = r#"^the output of "([^"]+)" is (.+)$"#)]
async fn output_is(world: &mut PlanWorld, key: String, output: String) {
    let step = world.step(&key).await;
    assert_eq!(step.state, StepState::Done, "its last failure is {:?}", step.last_failure);
    assert_eq!(step.result.map(|it| it.outcome.output.clone()), Some(words::json(&output)));
}

#[then(regex = r#"^(step|the undo of) "([^"]+)" ran (once|twice|\d+ times)$"#)]
fn ran(world: &mut PlanWorld, what: String, key: String, times: String) {
    assert_eq!(calls(world, &what, &key).len(), words::times(&times));
}

#[then(regex = r#"^(step|the undo of) "([^"]+)" has not run$"#)]
async fn has_not_run(world: &mut PlanWorld, what: String, key: String) {
    // A mistyped key has not run either.
    if !world.script.has_seen(&key) {
        world.step(&key).await;
    }
    assert_eq!(calls(world, &what, &key).len(), 0);
}

#[then(regex = r#"^(step|the undo of) "([^"]+)" was run by "([^"]+)"$"#)]
fn was_run_by(world: &mut PlanWorld, what: String, key: String, actor: String) {
    assert_eq!(last_call(world, &what, &key).actor, actor);
}

#[then(regex = r#"^(step|the undo of) "([^"]+)" always had the same idempotency key$"#)]
fn same_key(world: &mut PlanWorld, what: String, key: String) {
    let calls = calls(world, &what, &key);
    let keys = BTreeSet::from_iter(calls.iter().map(|call| &call.attempt.idempotency_key));
    assert_eq!(keys.len(), 1, "{keys:?}");
}

/// Each step of a scenario takes a moment too, so this allows a second.
#[then(regex = r#"^step "([^"]+)" last ran (.+) after the start$"#)]
fn ran_at(world: &mut PlanWorld, key: String, time: String) {
    let at = last_call(world, "step", &key).at.as_duration().unsigned_abs();
    let expected = words::duration(&time);
    assert!((expected..expected + SECOND).contains(&at), "it ran after {at:?}");
}

#[then(regex = r#"^the steps (ran|were undone) in the order "([^"]*)"$"#)]
fn order(world: &mut PlanWorld, verb: String, keys: String) {
    let mut calls = world.history();
    calls.retain(|call| call.is_undo() == (verb == "were undone"));
    assert_eq!(Vec::from_iter(calls.iter().map(Call::step)), words::list(&keys));
}

#[then(regex = r#"^step "([^"]+)" got (?:no signal|the signal (.+))$"#)]
fn got_signal(world: &mut PlanWorld, key: String, value: String) {
    let expected = if value.is_empty() { None } else { Some(words::json(&value)) };
    let signal = last_call(world, "step", &key).attempt.signal::<Value>();
    assert_eq!(signal.expect("any signal is JSON"), expected);
}

#[then(
    regex = r#"^(step|the undo of) "([^"]+)" got (?:no output|the output (.+)) from "([^"]+)"$"#
)]
fn got_output(world: &mut PlanWorld, what: String, key: String, value: String, from: String) {
    let expected = if value.is_empty() { None } else { Some(words::json(&value)) };
    assert_eq!(last_call(world, &what, &key).attempt.output_of::<Value>(from).ok(), expected);
}

#[then(regex = r#"^step "([^"]+)" got the outputs (.+) from under "([^"]+)"$"#)]
fn got_outputs(world: &mut PlanWorld, key: String, values: String, adder: String) {
    let outputs = last_call(world, "step", &key).attempt.outputs_under::<Value>(adder);
    assert_eq!(Value::from(outputs.expect("it has no such outputs")), words::json(&values));
}

/// The calls of the step `key`, or of its undo, as `what` says.
fn calls(world: &PlanWorld, what: &str, key: &str) -> Vec<Call> {
    let mut calls = world.history();
    calls.retain(|call| call.step() == key && call.is_undo() == (what != "step"));
    calls
}

fn last_call(world: &PlanWorld, what: &str, key: &str) -> Call {
    calls(world, what, key).pop().unwrap_or_else(|| panic!("{what} {key:?} has not run"))
}
