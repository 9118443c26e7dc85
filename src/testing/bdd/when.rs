//! The steps that make something happen. After each, the plan goes as far as it can.

use cucumber::{gherkin::Step, when};
use uuid::Uuid;

use super::{words, world::PlanWorld};
use crate::plan::record::Correction;

#[when("the plan starts")]
async fn starts(world: &mut PlanWorld) {
    world.create().await;
    world.kit.settle().await;
}

#[when(regex = r"^(\d+ \w+(?: \d+ \w+)*) pass(?:es)?$")]
async fn time_passes(world: &mut PlanWorld, time: String) {
    world.id().await;
    world.kit.advance(words::duration(&time)).await;
}

#[when("the engine crashes and restarts")]
async fn crashes(world: &mut PlanWorld) {
    world.id().await;
    world.kit.crash().await;
    world.kit.settle().await;
}

#[when(regex = r#"^the signal "([^"]+)" is sent with (.+?)(?: under the key "([^"]+)")?$"#)]
async fn signal_is_sent(world: &mut PlanWorld, name: String, value: String, key: String) {
    let id = world.id().await;
    let key = if key.is_empty() { Uuid::now_v7().to_string() } else { key };
    let sent = world.kit.engine().signal(id, name, &words::json(&value), key).await;
    world.keep(sent);
    world.kit.settle().await;
}

#[when(regex = r"^the host (runs|approves|cancels|undoes) the (plan|child plan)$")]
async fn host_acts(world: &mut PlanWorld, verb: String, which: String) {
    let id = if which == "plan" { world.id().await } else { world.only_child().await.id() };
    let engine = world.kit.engine();
    let result = match verb.as_str() {
        "runs" => engine.run(id).await,
        "approves" => engine.approve(id, None).await,
        "cancels" => engine.cancel(id).await,
        _ => engine.undo(id).await,
    };
    world.keep(result);
    world.kit.settle().await;
}

#[when("the host purges the child plan")]
async fn purges_child(world: &mut PlanWorld) {
    let id = world.only_child().await.id();
    let result = world.kit.engine().call(async move |engine| engine.purge(id).await).await;
    world.keep(result);
}

#[when(expr = "the host corrects step {string} with {string}")]
async fn corrects(world: &mut PlanWorld, key: String, guidance: String) {
    correct(world, Correction::of(key).with(guidance)).await;
}

#[when(expr = "the host corrects step {string} with {string} under the key {string}")]
async fn corrects_once(world: &mut PlanWorld, key: String, guidance: String, once: String) {
    correct(world, Correction::of(key).with(guidance).idempotency_key(once)).await;
}

#[when(expr = "the host skips step {string} because {string}")]
async fn skips(world: &mut PlanWorld, key: String, reason: String) {
    correct(world, Correction::skip(key).with(reason)).await;
}

#[when(expr = "the host replaces step {string} with the steps:")]
async fn replaces(world: &mut PlanWorld, key: String, step: &Step) {
    let steps = words::steps(step);
    world.script.play_steps(&steps);
    correct(world, Correction::replace(key, steps)).await;
}

async fn correct(world: &mut PlanWorld, correction: Correction) {
    let id = world.id().await;
    let result = world.kit.engine().correct(id, correction).await;
    world.keep(result);
    world.kit.settle().await;
}
