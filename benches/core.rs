//! What the engine's own work costs. Run with `cargo bench`.

#![allow(clippy::unwrap_used)]

use std::{hint::black_box, sync::Arc};

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use planloom::{
    Append, Command, DecisionTree, Engine, Event, ExecuteStubActor, LifecycleService, MemoryStore,
    Plan, PlanId, PlanSpec, SqliteStore, Standing, StepMove, Store, StoreLifecycle, Strategy,
    StrategyDecision, Timestamp, decide,
};
use tokio::runtime::Runtime;

/// The cost for each step should be about the same at both.
const SIZES: [u64; 2] = [100, 10_000];

fn chain(steps: u64) -> impl Iterator<Item = StrategyDecision> {
    (0..steps).map(|n| {
        StrategyDecision::new(n.to_string(), "Do nothing")
            .after(n.checked_sub(1).map(|n| n.to_string()))
    })
}

/// The log of a finished chain.
fn log(steps: u64) -> (PlanId, Vec<Event>) {
    let engine = Engine::builder(MemoryStore::default()).actor("stub", ExecuteStubActor).build();
    Runtime::new().unwrap().block_on(async {
        let id = engine.create(PlanSpec::from_steps("stub", chain(steps))).await.unwrap().id();
        engine.run(id).await.unwrap();
        (id, engine.log(id).await.unwrap().into_iter().map(|entry| entry.event).collect())
    })
}

/// Decides and folds one move, in the middle of a plan.
fn transition(criterion: &mut Criterion) {
    for steps in SIZES {
        let (id, log) = log(steps);
        let key = planloom::StepKey::from((steps / 2).to_string());
        let start =
            log.iter().position(|event| matches!(event, Event::Step(moved, _) if *moved == key));
        let mut plan = Plan::replay(id, &log[..start.unwrap()]).unwrap();
        let mut moves = [StepMove::Started, StepMove::Withdrawn].into_iter().cycle();
        criterion.bench_function(&format!("transition/{steps}"), |bencher| {
            bencher.iter(|| {
                let command = Command::Step(key.clone(), moves.next().unwrap());
                for event in &decide(&plan, command).unwrap() {
                    plan.apply(event);
                }
            });
        });
    }
}

/// Parses and folds a whole log.
fn replay(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("replay");
    for steps in SIZES {
        let (id, log) = log(steps);
        let json = serde_json::to_string(&log).unwrap();
        group.throughput(Throughput::Elements(steps));
        group.bench_function(BenchmarkId::from_parameter(steps), |bencher| {
            bencher.iter(|| {
                Plan::replay(id, &serde_json::from_str::<Vec<Event>>(black_box(&json)).unwrap())
                    .unwrap()
            });
        });
    }
}

/// Checks a strategy and sorts it.
fn tree(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tree");
    for steps in SIZES {
        let strategy = Strategy::new(chain(steps));
        group.throughput(Throughput::Elements(steps));
        group.bench_function(BenchmarkId::from_parameter(steps), |bencher| {
            bencher.iter_batched(
                || strategy.clone(),
                |it| DecisionTree::new(it).unwrap(),
                BatchSize::LargeInput,
            );
        });
    }
}

/// Commits a result and the next start to SQLite, on a log that keeps growing.
fn append(criterion: &mut Criterion) {
    let runtime = Runtime::new().unwrap();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let store = Arc::new(SqliteStore::open(folder.path().join("plans.db")).unwrap());
    let service = StoreLifecycle::new(store.clone());
    let plan = runtime.block_on(service.create(PlanSpec::default().into())).unwrap();
    let lease = runtime.block_on(service.claim(plan.id())).unwrap();
    let (_, two_steps) = log(2);
    let moves = two_steps.into_iter().filter(|event| matches!(event, Event::Step(..)));
    let events = Vec::from_iter(moves.skip(1).take(2));
    let mut version = plan.version();
    criterion.bench_function("append", |bencher| {
        bencher.iter(|| {
            let append =
                Append::new(version, Timestamp::now(), events.clone(), Standing::from(&plan));
            runtime.block_on(store.append(&lease, &append)).unwrap();
            version = append.version();
        });
    });
}

/// Reads a file of 100,000 steps, in each format.
fn import(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("import");
    group.sample_size(10);
    let each = |step: fn(usize) -> String| (1..=100_000).map(step).collect::<Vec<_>>();
    let tasks =
        each(|n| format!(r#"{{"id": {n}, "title": "Do it", "dependencies": [{}]}}"#, n - 1));
    for (format, text) in [
        ("lines", each(|n| format!("Do thing {n}\n")).concat()),
        ("checklist", each(|n| format!("- [ ] Do thing {n}\n  with care\n")).concat()),
        (
            "speckit",
            each(|n| format!("- [ ] T{n:06} {} Do it\n", ["", "[P]", "[P]"][n % 3])).concat(),
        ),
        ("kiro", each(|n| format!("- [ ] {n}. Do it\n")).concat()),
        ("openspec", each(|n| format!("- [ ] {}.{} Do it\n", n / 10, n % 10)).concat()),
        ("headings", each(|n| format!("## Task {n}: Do it\n- [ ] with care\n")).concat()),
        ("phases", each(|n| format!("## ⬜ Étape {n}: Do it\nwith care\n")).concat()),
        (
            "table",
            format!(
                "| Task | Status |\n|-|-|\n{}",
                each(|n| format!("| Do {n} | open |\n")).concat()
            ),
        ),
        ("gsd", each(|n| format!("<task type=\"auto\">\n<name>Do {n}</name>\n</task>\n")).concat()),
        (
            "yaml",
            format!(
                "tasks:\n{}",
                each(|n| format!("- title: Do {n}\n  completed: false\n")).concat()
            ),
        ),
        (
            "beads",
            each(|n| {
                format!("{{\"id\": \"t-{n}\", \"title\": \"Do it\", \"status\": \"open\"}}\n")
            })
            .concat(),
        ),
        ("taskmaster", format!(r#"{{"tasks": [{{"id": 0}}, {}]}}"#, tasks.join(","))),
    ] {
        group.bench_function(format, |bencher| {
            bencher.iter(|| planloom::import_plan(&text, None).unwrap())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for benchmark in [transition, replay, tree, append, import] {
        benchmark(&mut criterion);
    }
    criterion.final_summary();
}
