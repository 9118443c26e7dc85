//! `worker`: driving this repository's queued and orphaned plans.

use serde_json::json;
use tokio::task::JoinSet;

use super::{args::WorkerOptions, signals::on_stop};
use crate::{
    domain::error::Result,
    facade::worker::Worker,
    hosts::{
        console::{Console, note},
        site::{Location, Site},
    },
    rules::view::{counted, headline},
};

/// It succeeds however its plans end: each says so on its own record.
pub(super) async fn run(
    console: &Console,
    location: Location,
    options: WorkerOptions,
) -> Result<()> {
    let site =
        Site::open(location, |engine, tools| engine.tools(tools).lease(options.lease)).await?;
    site.repository()?;
    let engine = site.engine.clone();
    on_stop(move || {
        note("stopping");
        tokio::spawn(async move { engine.shutdown(options.grace).await });
    })?;
    let (mut telling, mut ids) = (JoinSet::new(), Vec::new());
    let worker = Worker::new(&site.engine).max_plans(options.plans.into()).drain(options.drain);
    let worked = worker.run(|id, outcome| {
        let site = site.clone();
        ids.push(id);
        while telling.try_join_next().is_some() {}
        telling.spawn(async move {
            match site.conclude(id, outcome).await {
                Ok(account) => {
                    match account.error.filter(|_| account.plan.error_details().is_none()) {
                        Some(error) => note(format!("{}; {error}", headline(&account.plan))),
                        None => note(headline(&account.plan)),
                    }
                }
                Err(error) => note(format!("warning: plan {}: {error}", id.short())),
            }
        });
    });
    let worked = worked.await;
    telling.join_all().await;
    worked?;
    ids.sort();
    ids.dedup();
    console.answer(
        || json!({ "plans": ids }),
        || vec![format!("Drove {}", counted(ids.len(), "plan"))],
    );
    Ok(())
}
