//! What the feature `metrics` reports, as a recorder sees it.

use std::{collections::BTreeMap, time::Duration};

use metrics_util::debugging::{DebugValue, DebuggingRecorder};
use planloom::prelude::*;

const WORK: Duration = Duration::from_secs(5);

/// Each metric is named with its labels' values, as in `planloom_attempts_total step failed`.
#[derive(Default)]
struct Reported {
    counts: BTreeMap<String, u64>,
    times: BTreeMap<String, Vec<f64>>,
}

/// The tests' runtime has one thread, so this recorder hears all of one test and nothing of another.
async fn reported_during(work: impl Future<Output = ()>) -> Reported {
    let recorder = DebuggingRecorder::new();
    let _installed = metrics::set_default_local_recorder(&recorder);
    work.await;
    let mut reported = Reported::default();
    for (key, _, _, value) in recorder.snapshotter().snapshot().into_vec() {
        let mut words = vec![key.key().name()];
        words.extend(key.key().labels().map(|label| label.value()));
        let name = words.join(" ");
        match value {
            DebugValue::Counter(count) => _ = reported.counts.insert(name, count),
            DebugValue::Histogram(times) => {
                reported.times.insert(name, times.into_iter().map(f64::from).collect());
            }
            DebugValue::Gauge(_) => panic!("{name} is a gauge, which the docs do not list"),
        }
    }
    reported
}

fn engine() -> Engine {
    Engine::builder(MemoryStore::default())
        .actor_fn("slow", |_| async {
            tokio::time::sleep(WORK).await;
            Ok(())
        })
        .actor_fn("flaky", |attempt: Attempt| async move {
            if attempt.failures == 0 { Err(ActorError::failed("it is busy")) } else { Ok(()) }
        })
        .actor_fn("delegate", |_| async { Ok(Outcome::child(PlanSpec::from_text("slow", "Work"))) })
        .max_attempts(1)
        .build()
}

async fn run(engine: &Engine, mut spec: PlanSpec) -> PlanId {
    spec.settings.jobs = 2;
    spec.settings.retry = RetryPolicy::new(1, Duration::ZERO);
    let id = engine.create(spec).await.unwrap().id();
    engine.run(id).await.unwrap();
    id
}

#[tokio::test(start_paused = true)]
async fn plans_and_attempts_are_counted() {
    let reported = reported_during(async {
        let engine = engine();
        let step = StrategyDecision::new("pay", "Pay").actor("flaky").undo("slow");
        let id = run(&engine, PlanSpec::new("Order", [step])).await;
        engine.undo(id).await.unwrap();
    });
    let counts = reported.await.counts;
    for (name, count) in [
        ("planloom_plans_total created", 1),
        ("planloom_plans_total execute_complete", 1),
        ("planloom_plans_total undone", 1),
        ("planloom_attempts_total step started", 2),
        ("planloom_attempts_total step failed", 1),
        ("planloom_attempts_total step succeeded", 1),
        ("planloom_attempts_total undo started", 1),
        ("planloom_attempts_total undo succeeded", 1),
    ] {
        assert_eq!(counts.get(name), Some(&count), "{name}, among {counts:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_wait_for_a_turn_is_timed_apart_from_the_attempt() {
    let reported = reported_during(async {
        let steps = ["pick", "pack"].map(|key| StrategyDecision::new(key, "Work"));
        run(&engine(), PlanSpec::from_steps("slow", steps)).await;
    });
    let times = reported.await.times;
    let work = WORK.as_secs_f64();
    assert_eq!(times["planloom_attempt_seconds"], [work, work]);
    assert_eq!(times["planloom_queue_seconds"], [0.0, work]);
    assert!(times["planloom_commit_seconds"].len() >= 3);
}

#[tokio::test(start_paused = true)]
async fn the_docs_list_every_metric() {
    let reported = reported_during(async {
        run(&engine(), PlanSpec::from_text("delegate", "Work")).await;
    });
    let Reported { counts, times } = reported.await;
    assert_eq!(counts["planloom_plans_total created"], 2, "a child is a plan too");
    for metric in counts.keys().chain(times.keys()) {
        let name = metric.split(' ').next().unwrap();
        assert!(include_str!("../../docs/service.md").contains(&format!("| `{name}` |")), "{name}");
    }
}
