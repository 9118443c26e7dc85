//! Real engines that share plans in virtual time, while all that can go wrong does.
//!
//! `PLANLOOM_SCHEDULES` sets how many seeds are tried, and `PLANLOOM_SEED` the first.

mod account;
mod ending;
mod host;
mod plans;
mod worker;
mod world;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use planloom::{
    Append, Event, NewPlan, Plan, PlanId, PlanRow, Revision, Standing, Store, Timestamp, Uuid,
};
use tokio::time::sleep;

use self::{
    ending::settle,
    plans::random_plan,
    worker::{PAST_THE_LEASE, Worker},
    world::World,
};

/// Stores a plan under a fixed id, since the ids of its children decide the order in which they are taken.
async fn create(world: &World) -> PlanId {
    let id = PlanId::from(Uuid::from_u128(1 << 100));
    let mut origin = NewPlan::from(random_plan(world));
    origin.gated = true;
    origin.applies = true;
    let standing = Standing::from(&Plan::new(id, origin.clone()));
    let first = Append::new(0, world.clock.now(), vec![Event::Created(origin.clone())], standing);
    world.store.create(&PlanRow::new(id, &origin, &first), &first).await.unwrap();
    world.appended(id, 0, &first);
    id
}

async fn disturb(world: &Arc<World>, id: PlanId) {
    let mut workers: Vec<_> = (0..2 + world.below(2)).map(|_| Worker::start(world)).collect();
    for turn in 0..2 + world.below(8) {
        let chosen = world.below(workers.len());
        let (worker, engine) = &workers[chosen];
        if worker.has_crashed() || world.strikes("interrupt", 5) {
            engine.interrupt();
            workers[chosen] = Worker::start(world);
        }
        let (_, engine) = &workers[chosen];
        tokio::spawn(host::ask(world.clone(), engine.clone(), id));
        if world.strikes("signal", 2) {
            tokio::spawn(host::signal(world.clone(), engine.clone()));
        }
        if world.strikes("target moves", 8) {
            let tip = Revision::new(turn.to_string(), turn.to_string().into());
            world.with(id, |account| account.tip = Some(tip));
        }
        let pause = if world.below(3) == 0 { PAST_THE_LEASE } else { Duration::ZERO };
        sleep(pause + world.up_to(1500)).await;
        let is_whole = world.with(id, |account| account.log.len() as u64) == world.version(id);
        world.promise(is_whole, "the log holds what was written, and no more");
        if !world.facts().broken.is_empty() || world.is_finished(id) {
            break;
        }
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn schedule(seed: u64) -> Vec<(Timestamp, &'static str)> {
    let world = Arc::new(World::new(seed));
    let (_, engine) = Worker::start(&world);
    let id = create(&world).await;
    disturb(&world, id).await;
    settle(&world, &engine, id).await;
    let facts = world.facts();
    if let Some(promise) = facts.broken.first() {
        for (at, what) in &facts.trace {
            println!("{:>7} {what}", at.as_millisecond());
        }
        for (id, account) in &facts.plans {
            println!("plan {id}: {}", serde_json::to_string(&account.log).unwrap());
        }
        panic!("broken: {promise}. Replay it with PLANLOOM_SEED={seed} PLANLOOM_SCHEDULES=1");
    }
    facts.trace.clone()
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The promises are worth only as much as the states that they are tried on.
const DEEP: [&str; 19] = [
    "takeover",
    "fenced off",
    "suspended",
    "cancelled",
    "retargeted",
    "configured",
    "corrected",
    "approved",
    "step_signalled",
    "step_deadline_passed",
    "step_skipped",
    "steps added",
    "slept",
    "woke",
    "child_reported",
    "resumed from a checkpoint",
    "undo_failed",
    "step_undone",
    "undone",
];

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
    for deep in DEEP {
        assert!(count < QUICK || seen.contains_key(deep), "no schedule had a {deep}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..100 {
        assert_eq!(schedule(seed), schedule(seed), "seed {seed}");
    }
}

/// In this schedule the heartbeat ends with a change to the inbox unread, while the gate runs.
#[test]
fn a_run_ends_after_its_heartbeat_does() {
    let trace = schedule(28_491);
    assert!(trace.iter().any(|(_, what)| *what == "takeover"));
}
