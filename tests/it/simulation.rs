//! Real engines that share plans in virtual time, while all that can go wrong does.
//!
//! `PLANLOOM_SCHEDULES` sets how many seeds are tried, and `PLANLOOM_SEED` the first.

mod worker;
mod world;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use planloom::{
    Engine, Head, Plan, PlanId, PlanSpec, RetryPolicy, Revision, State, StepKey, StrategyDecision,
    Timestamp,
};
use tokio::time::{sleep, timeout};

use self::{
    worker::{PAST_THE_LEASE, Worker},
    world::World,
};

fn random_plan(world: &World) -> PlanSpec {
    let step = |n: usize| {
        let mut needs = Vec::new();
        for earlier in 0..n {
            if world.below(2) == 0 {
                needs.push(earlier.to_string());
            }
        }
        StrategyDecision::new(n.to_string(), "Work").after(needs)
    };
    let mut spec = PlanSpec::from_steps("worker", (0..=world.below(3)).map(step));
    spec.settings.jobs = 1 + world.below(3);
    spec.settings.retry = RetryPolicy::new(world.below(3) as u32, Duration::from_millis(100));
    spec.settings.timeout = Duration::from_secs(1);
    spec
}

/// One thing that a host might ask of `engine`. An error is an answer like any other.
async fn ask(world: Arc<World>, engine: Engine, id: PlanId) {
    if world.strikes("recover", 3) {
        for orphan in engine.recover().await.into_iter().flatten() {
            if let Ok(plan) = orphan.await {
                world.reported(&plan);
            }
        }
        return;
    }
    let answer = if world.strikes("cancel", 25) {
        // Behind an owner that has crashed, it would ask for as long as the lease lasts.
        let Ok(answer) = timeout(Duration::from_secs(1), engine.cancel(id)).await else { return };
        answer
    } else if world.strikes("new settings", 8) {
        engine.run_with(id, |_, settings| settings.squash ^= true).await
    } else if world.strikes("execute alone", 8) {
        engine.execute(id).await
    } else {
        engine.run(id).await
    };
    if let Ok(plan) = answer {
        world.reported(&plan);
    }
}

async fn disturb(world: &Arc<World>, id: PlanId) {
    let mut workers: Vec<_> = (0..2 + world.below(2)).map(|_| Worker::start(world)).collect();
    for turn in 0..2 + world.below(6) {
        let chosen = world.below(workers.len());
        let (worker, engine) = &workers[chosen];
        if worker.has_crashed() || world.strikes("interrupt", 5) {
            engine.interrupt();
            workers[chosen] = Worker::start(world);
        }
        tokio::spawn(ask(world.clone(), workers[chosen].1.clone(), id));
        if world.strikes("target moves", 8) {
            let tip = Revision::new(turn.to_string(), turn.to_string().into());
            world.with(id, |account| account.tip = Some(tip));
        }
        let pause = if world.below(3) == 0 { PAST_THE_LEASE } else { Duration::ZERO };
        sleep(pause + world.up_to(500)).await;
        let is_whole = world.with(id, |account| account.log.len() as u64) == world.version(id);
        world.promise(is_whole, "the log holds what was written, and no more");
        if !world.facts().broken.is_empty() || world.with(id, |account| account.is_finished()) {
            break;
        }
    }
}

/// Once the faults stop and the leases have run out, one call finishes the plan.
async fn settle(world: &Arc<World>, engine: &Engine, id: PlanId) {
    world.facts().is_calm = true;
    sleep(3 * PAST_THE_LEASE).await;
    let is_finished = world.with(id, |account| account.is_finished());
    if !is_finished {
        _ = timeout(PAST_THE_LEASE, engine.run(id)).await;
    }
    let log = world.stored(id);
    let plan = Plan::replay(id, &log).unwrap();
    world.promise(world.with(id, |it| it.log == log), "nothing recorded is lost or altered");
    let (landed, outputs) = world.with(id, |it| (it.landed.clone(), it.outputs.clone()));
    let has_landed = landed.is_some();
    let work = |head: &Head| (head.digest.clone(), plan.base().cloned(), plan.settings().squash);
    world.promise(!has_landed || landed == plan.head().map(work), "the record says what landed");
    let end = if has_landed { State::Applied } else { State::Cancelled };
    world.promise(plan.state() == end, "every plan finishes");
    let stands = |(key, output): (&StepKey, _)| plan.output(key.as_str()) == Some(output);
    world.promise(outputs.iter().all(stands), "every recorded result stands");
    world.promise(!has_landed || outputs.len() == plan.steps().count(), "what lands is whole");
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn schedule(seed: u64) -> Vec<(Timestamp, &'static str)> {
    let world = Arc::new(World::new(seed));
    world.facts().is_calm = true;
    let (_, engine) = Worker::start(&world);
    let id = engine.create(random_plan(&world)).await.unwrap().id();
    world.facts().is_calm = false;
    disturb(&world, id).await;
    settle(&world, &engine, id).await;
    let facts = world.facts();
    if let Some(promise) = facts.broken.first() {
        for (at, what) in &facts.trace {
            println!("{:>7} {what}", at.as_millisecond());
        }
        panic!("broken: {promise}. Replay it with PLANLOOM_SEED={seed} PLANLOOM_SCHEDULES=1");
    }
    facts.trace.clone()
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn every_schedule_keeps_the_promises() {
    const QUICK: u64 = 1000;
    let first = setting("PLANLOOM_SEED", 0);
    let count = setting("PLANLOOM_SCHEDULES", QUICK);
    let mut seen = BTreeMap::<_, u64>::new();
    for (_, what) in (first..first + count).flat_map(schedule) {
        *seen.entry(what).or_default() += 1;
    }
    println!("{count} schedules from seed {first}: {seen:?}");
    for deep in ["takeover", "fenced off", "suspended", "cancelled", "retargeted", "configured"] {
        assert!(count < QUICK || seen.contains_key(deep), "no schedule had a {deep}");
    }
}

#[test]
fn a_gate_that_was_interrupted_is_asked_again() {
    for seed in [2259, 5826, 10807] {
        assert!(schedule(seed).iter().any(|(_, what)| *what == "suspended"), "seed {seed}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..100 {
        assert_eq!(schedule(seed), schedule(seed), "seed {seed}");
    }
}
