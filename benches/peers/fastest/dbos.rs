//! The `dbos` crate, on a new Postgres database: a plan is a workflow.

mod workload;

use clap::Parser;
use dbos::{Config, DBOS, RunOptions};
use sqlx::{Connection, PgConnection, query_scalar};
use workload::{Result, Run, Workload, peak_rss_mb};

const DURABILITY: &str = "SELECT concat('fsync=', current_setting('fsync'), \
    ' synchronous_commit=', current_setting('synchronous_commit'))";

#[tokio::main]
async fn main() -> Result<()> {
    let workload = Workload::parse();
    let steps = workload.steps;
    let dbos =
        DBOS::new(Config { app_version: Some("1".into()), ..Config::new("bench", &workload.db) });
    let workflow = dbos.register_workflow("chain", chain)?;
    dbos.launch().await?;

    let run_chain = move |number: u64| {
        let workflow = workflow.clone();
        async move {
            let id = number.to_string();
            let options = RunOptions { workflow_id: Some(&id), ..Default::default() };
            workflow.run_with(steps, options).await?;
            Ok(())
        }
    };
    let seconds = workload.time(run_chain).await?;
    let peak_rss_mb = peak_rss_mb(std::process::id())?;
    dbos.shutdown().await;

    // Its own pool is private. It changes none of these settings.
    let mut db = PgConnection::connect(&workload.db).await?;
    let sync = query_scalar(DURABILITY).fetch_one(&mut db).await?;
    let results = query_scalar("SELECT count(output) FROM dbos.operation_outputs");
    let stored: i64 = results.fetch_one(&mut db).await?;
    workload.report(Run {
        version: "0.5.0",
        sync,
        seconds,
        stored: stored.try_into()?,
        peak_rss_mb,
    })
}

async fn chain(steps: u64) -> dbos::Result<u64> {
    for number in 0..steps {
        dbos::step("step", move || async move { dbos::Result::<u64>::Ok(number) }).await?;
    }
    Ok(steps)
}
