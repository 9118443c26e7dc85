//! Measures durable steps per second: chains of steps that do nothing, on an `Engine`.
//!
//! `cargo run --profile bench --example throughput -- --plans 640 --concurrency 64 --db new.db`

use std::{
    error::Error,
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use clap::{Parser, value_parser};
use planloom::{
    ActorError, Attempt, Engine, EngineBuilder, ExecuteActor, Outcome, PlanId, PlanSpec,
    PostgresStore, Recorded, SqliteStore, State, Store, StrategyDecision, Timestamp, async_trait,
};
use serde_json::json;
use tokio::task::JoinSet;

#[derive(Parser)]
struct Options {
    /// How many plans to run.
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    plans: u32,
    /// How many steps each has.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// How many plans run at once.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Call `create` and then `run`, in place of `create_and_start`.
    #[arg(long)]
    two_calls: bool,
    /// The store: a new file on the disk to be measured, or a `postgres://` URL.
    #[arg(long)]
    db: String,
}

/// Does nothing but say which step it was given.
struct Echo;

#[async_trait]
impl ExecuteActor for Echo {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        Ok(Outcome::new(attempt.step.sequence))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let Options { plans, steps, concurrency, two_calls, db } = Options::parse();
    let (store, sync) = open(&db).await?;
    let results = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&results);
    let time_results = move |_: PlanId, recorded: &Recorded| {
        if recorded.event.name() == "execute_step" {
            heard.lock().unwrap_or_else(PoisonError::into_inner).push(Instant::now());
        }
    };
    let mut builder = EngineBuilder::new(store).actor("echo", Echo);
    if plans == 1 {
        builder = builder.listener(time_results);
    }
    let engine = builder.build();

    let start = Instant::now();
    let unstarted = Arc::new(Mutex::new(0..plans));
    let lane = |_| run_lane(engine.clone(), Arc::clone(&unstarted), steps, two_calls);
    let lanes = (0..concurrency).map(lane);
    let lanes = JoinSet::from_iter(lanes).join_all().await;
    let ids = lanes.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    let seconds = start.elapsed().as_secs_f64();
    let done_at = Timestamp::now();

    let mut report = json!({
        "peer": "planloom",
        "version": env!("CARGO_PKG_VERSION"),
        "plans": plans,
        "steps": steps,
        "concurrency": concurrency,
        "seconds": seconds,
        "steps_per_s": (f64::from(plans) * f64::from(steps) / seconds).round(),
        "peak_rss_mb": peak_rss_mb(),
        "sync": sync,
        "done_at": done_at.as_duration().as_secs_f64(),
    });
    let results = results.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let ends =
        [("first_100_s", results.first_chunk::<101>()), ("last_100_s", results.last_chunk())];
    for (name, hundred) in ends {
        if let Some([from, .., to]) = hundred {
            report[name] = json!((*to - *from).as_secs_f64());
        }
    }

    drop(engine);
    let (reopened, _) = open(&db).await?;
    verify(&EngineBuilder::new(reopened).build(), &ids, steps).await?;
    println!("{report}");
    Ok(())
}

/// The store, and what it says of its durability.
async fn open(db: &str) -> planloom::Result<(Arc<dyn Store>, String)> {
    if db.contains("://") {
        let store = Arc::new(PostgresStore::connect(db).await?);
        let sync = store.durability().await?;
        return Ok((store, sync));
    }
    let store = Arc::new(SqliteStore::open(db)?);
    let sync = store.durability().await?;
    Ok((store, sync))
}

/// Runs one plan after another, until none is left to start.
async fn run_lane(
    engine: Engine,
    unstarted: Arc<Mutex<Range<u32>>>,
    steps: u32,
    two_calls: bool,
) -> planloom::Result<Vec<PlanId>> {
    let mut ids = Vec::new();
    while unstarted.lock().unwrap_or_else(PoisonError::into_inner).next().is_some() {
        let plan = if two_calls {
            engine.run(engine.create(chain(steps)).await?.id()).await?
        } else {
            engine.create_and_start(chain(steps)).await?.await?
        };
        ids.push(plan.id());
    }
    Ok(ids)
}

fn chain(steps: u32) -> PlanSpec {
    let link = |n: u32| {
        StrategyDecision::new(n.to_string(), "Do nothing")
            .after(n.checked_sub(1).map(|n| n.to_string()))
    };
    PlanSpec::from_steps("echo", (0..steps).map(link))
}

/// Reads every result back from the store.
async fn verify(engine: &Engine, ids: &[PlanId], steps: u32) -> Result<(), Box<dyn Error>> {
    for id in ids {
        let plan = engine.plan(*id).await?;
        let is_stored = |n: u32| plan.output(&n.to_string()) == Some(&json!(n));
        if plan.state() != State::Complete || !(0..steps).all(is_stored) {
            return Err(format!("the store lacks some results of plan {id}").into());
        }
    }
    Ok(())
}

/// The most memory that this process has held. Only Linux says.
fn peak_rss_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}
