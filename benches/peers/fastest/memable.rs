//! memable, on a redb file: a plan is a workflow. It syncs every step, and has no setting for that.

mod workload;

use std::{sync::Arc, time::Duration};

use clap::Parser;
use memable::{Context, Engine, EngineError, WorkflowState};
use redb::{Database, DatabaseError, ReadableDatabase, ReadableTableMetadata, TableDefinition};
use workload::{Result, Run, Workload, peak_rss_mb};

#[tokio::main]
async fn main() -> Result<()> {
    let workload = Workload::parse();
    let steps = workload.steps;
    std::fs::File::create_new(&workload.db)?;
    let mut engine = Engine::builder().open(&workload.db)?.build();
    engine.register("chain", move |context| chain(context, steps));
    engine.start().await?;
    let engine = Arc::new(engine);

    let shared = Arc::clone(&engine);
    let seconds = workload.time(move |_| run_chain(Arc::clone(&shared))).await?;
    let peak_rss_mb = peak_rss_mb(std::process::id())?;
    engine.wait_all().await;
    drop(engine);

    let stored = stored_results(&workload.db).await?;
    let sync = "redb durability=Immediate".to_owned();
    workload.report(Run { version: "0.1.5", sync, seconds, stored, peak_rss_mb })
}

async fn chain(context: Context, steps: u64) -> std::result::Result<(), EngineError> {
    for number in 0..steps {
        context.step(&number.to_string()).run(async move || Ok(number)).await?;
    }
    Ok(())
}

async fn run_chain(engine: Arc<Engine>) -> Result<()> {
    match engine.invoke("chain").await?.wait().await {
        WorkflowState::Completed(_) => Ok(()),
        state => Err(format!("a plan ended as {state:?}").into()),
    }
}

async fn stored_results(path: &str) -> Result<u64> {
    // The engine's timer task keeps the file locked until its next tick.
    for _ in 0..500 {
        match Database::open(path) {
            Err(DatabaseError::DatabaseAlreadyOpen) => {
                tokio::time::sleep(Duration::from_millis(20)).await
            }
            opened => {
                let results = TableDefinition::<&str, &[u8]>::new("steps");
                return Ok(opened?.begin_read()?.open_table(results)?.len()?);
            }
        }
    }
    Err("the engine never let go of its file".into())
}
