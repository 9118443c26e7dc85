//! duroxide: a plan is an orchestration, and a step an activity.

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use clap::Parser;
use duroxide::{
    ActivityContext, Client, OrchestrationContext, OrchestrationRegistry, OrchestrationStatus,
    providers::sqlite::SqliteProvider,
    runtime::{Runtime, RuntimeOptions, registry::ActivityRegistry},
};
use sqlx::{SqlitePool, query, query_scalar};
use tokio::{sync::Notify, task::JoinSet, time};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Workload {
    #[arg(long, default_value_t = 200)]
    plans: usize,
    #[arg(long, default_value_t = 10)]
    steps: usize,
    #[arg(long, default_value_t = 1)]
    concurrency: usize,
    #[arg(long)]
    db: PathBuf,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Workload { plans, steps, concurrency, db } = Workload::parse();
    std::fs::File::create_new(&db)?;
    let store = Arc::new(SqliteProvider::new(&format!("sqlite:{}", db.display()), None).await?);
    // It ships with NORMAL, which syncs no commit.
    on_each_connection(store.get_pool(), "PRAGMA synchronous = FULL").await?;

    // We seldom ask how a plan stands until its last step has run, since that loads the store.
    let nearly_done: Arc<[Notify]> = (0..plans).map(|_| Notify::new()).collect();
    let signals = Arc::clone(&nearly_done);
    let step = move |context: ActivityContext, left: String| {
        if let ("1", Ok(plan)) = (left.as_str(), context.instance_id().parse::<usize>()) {
            signals[plan].notify_one();
        }
        async { Ok(left) }
    };
    let chain = move |context: OrchestrationContext, _: String| async move {
        for left in (1..=steps).rev() {
            context.schedule_activity("step", left.to_string()).await?;
        }
        Ok(String::new())
    };
    // It ships with 100 ms. These are its fastest, alone and under load.
    let poll = Duration::from_millis((concurrency > 1).into());
    let options = RuntimeOptions { dispatcher_min_poll_interval: poll, ..Default::default() };
    let runtime = Runtime::start_with_options(
        store.clone(),
        ActivityRegistry::builder().register("step", step).build(),
        OrchestrationRegistry::builder().register("chain", chain).build(),
        options,
    )
    .await;

    let start = Instant::now();
    let mut running = JoinSet::new();
    let mut ended = Vec::new();
    let look = Duration::from_millis(if concurrency > 1 { 50 } else { 1 });
    for plan in 0..plans {
        if running.len() == concurrency {
            ended.extend(running.join_next().await.transpose()?);
        }
        let client = Client::new(store.clone());
        let signals = Arc::clone(&nearly_done);
        running.spawn(async move { completes(&client, plan, &signals[plan], look).await });
    }
    ended.extend(running.join_all().await);
    let seconds = start.elapsed().as_secs_f64();
    let completed = ended.into_iter().map(|it| it.map(usize::from)).sum::<Result<usize>>()?;

    let sync = on_each_connection(store.get_pool(), "SELECT 1").await?;
    runtime.shutdown(None).await;
    let results = "SELECT count(*) FROM history WHERE event_type = 'ActivityCompleted'";
    let stored: i64 = query_scalar(results).fetch_one(store.get_pool()).await?;
    if completed == 0 || !(completed * steps..=plans * steps).contains(&(stored as usize)) {
        return Err(format!("it stored {stored} of {} steps", plans * steps).into());
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    let line = serde_json::json!({
        "version": "0.1.32",
        "sync": sync,
        "peak_rss_mb": peak.unwrap_or_default().parse::<f64>()? / 1024.0,
        "steps_per_s": stored as f64 / seconds,
        "failed_plans": plans - completed,
    });
    println!("{line}");
    Ok(())
}

/// Runs a plan. Under load duroxide fails a few with "database is locked".
async fn completes(
    client: &Client,
    plan: usize,
    nearly_done: &Notify,
    look: Duration,
) -> Result<bool> {
    let id = plan.to_string();
    let mut pause = Duration::from_secs(5);
    client.start_orchestration(&id, "chain", "").await?;
    loop {
        if time::timeout(pause, nearly_done.notified()).await.is_ok() {
            pause = look;
        }
        match client.get_orchestration_status(&id).await? {
            OrchestrationStatus::Completed { .. } => return Ok(true),
            OrchestrationStatus::Failed { .. } => return Ok(false),
            _ => {}
        }
    }
}

/// Runs `statement` on every connection that the pool can have, and says what durability they then report.
async fn on_each_connection(pool: &SqlitePool, statement: &str) -> Result<String> {
    let mut held = Vec::new();
    let mut reports = BTreeSet::new();
    while held.len() < pool.options().get_max_connections() as usize {
        let mut db = pool.acquire().await?;
        query(statement).execute(&mut *db).await?;
        let journal: String = query_scalar("PRAGMA journal_mode").fetch_one(&mut *db).await?;
        let level: u8 = query_scalar("PRAGMA synchronous").fetch_one(&mut *db).await?;
        let level = ["OFF", "NORMAL", "FULL", "EXTRA"][usize::from(level)];
        reports.insert(format!("journal_mode={journal} synchronous={level}"));
        held.push(db);
    }
    Ok(Vec::from_iter(reports).join(", "))
}
