//! What hosts ask of the engines, at any moment. An error is an answer like any other.

use std::{sync::Arc, time::Duration};

use planloom::{Correction, Engine, Plan, PlanId, Result, Worker};
use tokio::time::timeout;

use super::{plans::random_steps, worker::PAST_THE_LEASE, world::World};

pub async fn ask(world: Arc<World>, engine: Engine, root: PlanId) {
    if world.strikes("recover", 6) {
        for orphan in engine.recover().await.into_iter().flatten() {
            if let Ok(plan) = orphan.await {
                world.reported(&plan);
            }
        }
    } else if world.strikes("worker", 6) {
        _ = timeout(PAST_THE_LEASE, Worker::new(&engine).drain(true).run(|_, _| ())).await;
    } else if let Some(Ok(plan)) = ask_of_plan(&world, &engine, root).await {
        world.reported(&plan);
    }
}

async fn ask_of_plan(world: &World, engine: &Engine, id: PlanId) -> Option<Result<Plan>> {
    // Behind an owner that has crashed, these would ask for as long as the lease lasts.
    let patience = Duration::from_secs(1);
    if world.strikes("cancel", 30) {
        return timeout(patience, engine.cancel(any_plan(world))).await.ok();
    }
    if world.strikes("undo", 20) {
        return timeout(patience, engine.undo(id)).await.ok();
    }
    if world.strikes("pause", 20) {
        return timeout(patience, engine.pause(id)).await.ok();
    }
    if world.strikes("pause now", 20) {
        return timeout(patience, engine.pause_now(id)).await.ok();
    }
    let plan = world.plan(id);
    if plan.approval().is_some() {
        _ = engine.approve(id, None).await;
    }
    Some(if world.strikes("correction", 4) {
        engine.correct(id, random_correction(world, &plan)?).await
    } else if world.strikes("new settings", 8) {
        engine.run_with(id, |_, settings| settings.squash ^= true).await
    } else if world.strikes("execute alone", 8) {
        engine.execute(id).await
    } else {
        engine.run(id).await
    })
}

fn any_plan(world: &World) -> PlanId {
    let ids = world.ids();
    ids[world.below(ids.len())]
}

fn random_correction(world: &World, plan: &Plan) -> Option<Correction> {
    let steps = plan.tree().decisions();
    let step = steps.get(world.below(steps.len().max(1)))?;
    Some(match world.below(4) {
        0 => Correction::skip(&step.key),
        1 if step.added_by().is_none() => {
            let prefix = format!("{}~{}.", step.key, plan.version());
            Correction::replace(&step.key, random_steps(world, &prefix, 2))
        }
        _ => Correction::of(&step.key).with("again"),
    })
}

/// Sends a signal that some step of some plan awaits, or will. Its key has often been used before.
pub async fn signal(world: Arc<World>, engine: Engine) {
    let id = any_plan(&world);
    let plan = world.plan(id);
    let unread = plan.spec().steps.iter().flat_map(|steps| &steps.decisions);
    let steps = unread.chain(plan.tree().decisions());
    let names = Vec::from_iter(steps.filter_map(|step| step.awaits.clone()));
    let Some(name) = names.get(world.below(names.len().max(1))) else { return };
    let key = format!("{name} {}", world.below(2));
    if engine.signal(id, name, &(), &key).await.is_ok() {
        let now = world.clock.now();
        world.with(id, |account| account.acknowledged.push((name.clone(), now)));
    }
}
