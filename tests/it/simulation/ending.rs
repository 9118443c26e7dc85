//! Once the faults stop, every plan can be brought to its end, and what it left is checked.

use std::sync::Arc;

use planloom::{
    Correction, Engine, Head, Plan, PlanId, State, StepState, StrategyDecision, Worker,
};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{worker::PAST_THE_LEASE, world::World};

/// Each round clears one approval, or one layer of signals, at least.
const MOST_ROUNDS: usize = 200;

pub async fn settle(world: &Arc<World>, engine: &Engine, id: PlanId) {
    world.facts().is_calm = true;
    sleep(3 * PAST_THE_LEASE).await;
    for _ in 0..MOST_ROUNDS {
        let drain = Worker::new(engine).poll(PAST_THE_LEASE).drain(true).run(|_, _| ());
        let is_drained = timeout(100 * PAST_THE_LEASE, drain).await.is_ok();
        world.promise(is_drained, "a worker runs out of work");
        if !is_drained || world.ids().into_iter().all(|id| world.is_finished(id)) {
            break;
        }
        for id in world.ids() {
            help(world, engine, id).await;
        }
    }
    for id in world.ids() {
        check(world, &world.plan(id));
    }
    check_landing(world, &world.plan(id));
}

/// Does what a person would for a plan that cannot go on by itself.
async fn help(world: &World, engine: &Engine, id: PlanId) {
    let plan = world.plan(id);
    for (_, name) in plan.awaited_signals() {
        _ = engine.signal(id, name, &(), format!("{name} at last")).await;
    }
    if plan.approval().is_some() {
        _ = engine.approve(id, None).await;
    }
    // A child that has been called off stays so, and only a correction starts another.
    for (step, progress) in plan.steps().filter(|(_, it)| it.state == StepState::Failed) {
        let child = progress.child.as_ref().map(|child| world.plan(child.id).state());
        if matches!(child, Some(State::Cancelled | State::Undone)) {
            _ = engine.record_correction(id, Correction::of(&step.key).with("anew")).await;
        }
    }
    if plan.error_details().is_some() {
        _ = engine.requeue(id, |_, _| ()).await;
    }
}

fn check(world: &World, plan: &Plan) {
    let id = plan.id();
    let log = world.stored(id);
    world.promise(world.with(id, |it| it.log == log), "nothing recorded is lost or altered");
    world.promise(plan.state().is_finished(), "every plan finishes");
    match plan.state() {
        State::Applied | State::Complete => check_whole(world, plan),
        State::Undone => check_undone(world, plan),
        _ => {}
    }
}

fn check_whole(world: &World, plan: &Plan) {
    let id = plan.id();
    for (step, progress) in plan.steps() {
        let key = &step.key;
        let Some(output) = plan.output(key.as_str()) else {
            world.promise(may_be_skipped(plan, step), "what lands is whole");
            continue;
        };
        let last = world.with(id, |it| it.outputs.get(key).and_then(|it| it.last().cloned()));
        world.promise(last.as_ref() == Some(output), "every recorded result stands");
        if let Some(child) = &progress.child
            && step.input == "delegates"
        {
            let child = world.plan(child.id);
            let outputs = child
                .results()
                .map(|(it, result)| (it.key.as_str(), result.outcome.output.clone()));
            world.promise(*output == Value::from_iter(outputs), "a step ends as its child does");
        }
        let asked = progress.result.iter().flat_map(|result| &result.outcome.added);
        let added = plan.steps().map(|(it, _)| it).filter(|it| it.added_by() == Some(key));
        let is_same = asked.map(|it| &it.key).eq(added.map(|it| &it.key));
        world.promise(is_same, "a step's added steps are those of its result");
    }
}

fn may_be_skipped(plan: &Plan, step: &StrategyDecision) -> bool {
    let output = |key: &planloom::StepKey| plan.output(key.as_str());
    let fails = |it: &planloom::Condition| output(&it.step).is_none_or(|it| it["flag"] != true);
    step.skipped
        || step.when.iter().any(fails)
        || step.added_by().is_some_and(|adder| output(adder).is_none())
        || (!step.after.is_empty() && step.after.iter().all(|need| output(need).is_none()))
}

fn check_undone(world: &World, plan: &Plan) {
    let id = plan.id();
    let is_covered = world.with(id, |it| it.effects.is_subset(&it.undone_effects));
    world.promise(is_covered, "every attempted step is undone, under the key that it had");
    let children = world.with(id, |it| it.children.clone());
    let are_undone = children.into_iter().all(|id| world.plan(id).state() == State::Undone);
    world.promise(are_undone, "undoing a parent undoes its children");
}

fn check_landing(world: &World, plan: &Plan) {
    let landed = world.with(plan.id(), |it| it.landed.clone());
    let work = |head: &Head| (head.digest.clone(), plan.base().cloned(), plan.settings().squash);
    let is_applied = plan.state() == State::Applied;
    world.promise(is_applied == landed.is_some(), "a plan is applied if it has landed");
    world.promise(!is_applied || landed == plan.head().map(work), "the record says what landed");
}
