//! Random plans, and random things that their steps hand back.

use std::time::Duration;

use planloom::{
    ApprovalPoint, Attempt, OnFailure, Outcome, PlanSpec, RetryPolicy, StrategyDecision, Timestamp,
};
use serde_json::json;

use super::world::World;

const MOST_STEPS: usize = 12;

pub fn random_plan(world: &World) -> PlanSpec {
    let mut spec = PlanSpec::from_steps("worker", random_steps(world, "", MOST_STEPS));
    spec.settings.jobs = 1 + world.below(3);
    spec.settings.retry = RetryPolicy::new(world.below(3) as u32, Duration::from_millis(100));
    spec.settings.timeout = Duration::from_secs(1);
    if world.below(8) == 0 {
        spec.settings.on_failure = OnFailure::Undo;
    }
    for point in [ApprovalPoint::Strategy, ApprovalPoint::Steps, ApprovalPoint::Apply] {
        if world.below(12) == 0 {
            spec.settings.approve.insert(point);
        }
    }
    spec
}

/// From one to `most` steps, whose keys start with `prefix`. Each awaits a signal of its own name, if any.
pub fn random_steps(world: &World, prefix: &str, most: usize) -> Vec<StrategyDecision> {
    let key = |n: usize| format!("{prefix}{n}");
    let step = |n: usize| {
        let needs = (0..n).filter(|_| world.below(n) == 0).map(key);
        let mut step = StrategyDecision::new(key(n), "Work").after(needs);
        if n > 0 && world.below(6) == 0 {
            step = step.when(key(world.below(n)), "/flag", true);
        }
        if world.below(2) == 0 {
            step = step.undo("undoer");
        }
        match world.below(24) {
            0 | 1 => step.delay(random_wait(world)),
            2 => step.not_before(Timestamp::UNIX_EPOCH + random_wait(world)),
            3 => step.awaits(key(n)),
            4 | 5 => step.awaits(key(n)).deadline(random_wait(world)),
            6 => step.retry(RetryPolicy::new(1, Duration::from_secs(20))),
            7 | 8 => step.with_input(json!("adds")),
            9 | 10 => step.with_input(json!("delegates")),
            _ => step,
        }
    };
    (0..=world.below(most)).map(step).collect()
}

/// It may be held through, waited for with no lease, or left to a worker.
fn random_wait(world: &World) -> Duration {
    world.up_to([400, 5_000, 40_000][world.below(3)])
}

pub fn random_outcome(world: &World, attempt: &Attempt) -> Outcome {
    let outcome = Outcome::new(json!({ "attempt": attempt.number, "flag": world.below(3) > 0 }));
    let prefix = format!("{}.", attempt.step.key);
    if attempt.step.input == "delegates" {
        let mut child = PlanSpec::from_steps("worker", random_steps(world, &prefix, 2));
        child.settings.retry = RetryPolicy::new(1, Duration::from_millis(100));
        child.settings.timeout = Duration::from_secs(1);
        // A child that is applied could not be undone.
        child.settings.read_only = true;
        return Outcome::child(child);
    }
    if attempt.step.input == "adds" && world.below(6) > 0 {
        world.note("steps added");
        return outcome.then(random_steps(world, &prefix, 3));
    }
    outcome
}
