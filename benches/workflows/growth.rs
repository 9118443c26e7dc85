//! Plans that grow as they run. Ten times the steps should cost about ten times as much.

use std::time::{Duration, Instant};

use planloom::prelude::*;
use serde_json::json;

use crate::measure::{folder_on_disk, used_by};

const ROUNDS: usize = 3;
/// How many steps each branch of the nested fan-out adds.
const BRANCH_WIDTH: usize = 100;

/// A way to grow, named by the actor that adds the steps.
struct Shape {
    actor: &'static str,
    jobs: usize,
    /// The smaller size. The larger is ten times this.
    steps: usize,
}

const SHAPES: [Shape; 4] = [
    Shape { actor: "fan-out", jobs: 64, steps: 10_000 },
    Shape { actor: "nested fan-out", jobs: 64, steps: 10_000 },
    Shape { actor: "loop", jobs: 1, steps: 1_000 },
    Shape { actor: "fan-out", jobs: 1, steps: 10_000 },
];

struct Cost {
    cpu: Duration,
    wall: Duration,
}

pub async fn report() {
    println!("| Shape | Jobs | Steps | Processor time | Ratio | Wall time | Ratio |");
    println!("|---|---|---|---|---|---|---|");
    for shape in SHAPES {
        let mut small = Vec::new();
        let mut large = Vec::new();
        for _ in 0..ROUNDS {
            small.push(run(&shape, shape.steps).await);
            large.push(run(&shape, 10 * shape.steps).await);
        }
        let cpu = compare(&small, &large, |cost| cost.cpu);
        let wall = compare(&small, &large, |cost| cost.wall);
        let Shape { actor, jobs, steps } = shape;
        println!("| {actor} | {jobs} | {steps} and {} | {cpu} | {wall} |", 10 * steps);
    }
}

/// Two cells of the table: the medians, and their ratio.
fn compare(small: &[Cost], large: &[Cost], time: fn(&Cost) -> Duration) -> String {
    let median = |costs: &[Cost]| {
        let mut times = Vec::from_iter(costs.iter().map(time));
        times.sort();
        times[times.len() / 2].as_secs_f64()
    };
    let small = median(small);
    let large = median(large);
    format!("{small:.2} s and {large:.2} s | {:.1}×", large / small)
}

/// Runs a plan whose first step grows into `steps` more, and whose last step adds up their outputs.
async fn run(shape: &Shape, steps: usize) -> Cost {
    let folder = folder_on_disk();
    let engine = Engine::builder(SqliteStore::open(folder.path().join("plans.db")).unwrap())
        .actor_fn("one", |_| async { Ok(1) })
        .actor_fn("fan-out", fan_out)
        .actor_fn("nested fan-out", nested_fan_out)
        .actor_fn("loop", go_round)
        .actor_fn("sum", |attempt: Attempt| async move {
            Ok(attempt.outputs_under::<usize>("first")?.iter().sum::<usize>())
        })
        .build();
    let first = step("first", shape.actor).with_input(json!(steps));
    let mut spec = PlanSpec::new("Grow", [first, step("last", "sum").after(["first"])]);
    spec.settings.jobs = shape.jobs;

    let cpu_before = used_by(std::process::id()).cpu;
    let began = Instant::now();
    let id = engine.create(spec).await.unwrap().id();
    let plan = engine.run(id).await.unwrap();
    let wall = began.elapsed();
    let cpu = used_by(std::process::id()).cpu - cpu_before;
    assert_eq!(plan.output("last"), Some(&json!(steps)));
    Cost { cpu, wall }
}

fn step(key: impl Into<planloom::StepKey>, actor: &str) -> StrategyDecision {
    StrategyDecision::new(key, "Do nothing").actor(actor)
}

async fn fan_out(attempt: Attempt) -> Result<Outcome, ActorError> {
    let leaf = |number| step(format!("{}.{number}", attempt.step.key), "one");
    Ok(Outcome::new(0).then((0..attempt.input::<usize>()?).map(leaf)))
}

async fn nested_fan_out(attempt: Attempt) -> Result<Outcome, ActorError> {
    let branches = attempt.input::<usize>()? / BRANCH_WIDTH;
    let branch =
        |number: usize| step(number.to_string(), "fan-out").with_input(json!(BRANCH_WIDTH));
    Ok(Outcome::new(0).then((0..branches).map(branch)))
}

async fn go_round(attempt: Attempt) -> Result<Outcome, ActorError> {
    let Some(left) = attempt.input::<usize>()?.checked_sub(1) else { return Ok(Outcome::new(1)) };
    Ok(Outcome::new(1).then([step(left.to_string(), "loop").with_input(json!(left))]))
}
