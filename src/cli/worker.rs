//! `worker`: driving this repository's queued and orphaned plans.

use std::time::Duration;

use serde_json::json;
use tokio::task::JoinSet;

use super::{args::WorkerOptions, signals::stop_token};
use crate::{
    app::{
        console::{Console, note},
        site::{Location, Site, agents},
        view::headline,
    },
    engine::worker::Worker,
    plan::{error::Result, text::counted},
};

/// How long a worker that has shut down waits to tell how its last plans were left.
const LAST_NOTICES: Duration = Duration::from_secs(3);

/// It succeeds however its plans end: each says so on its own record.
pub(super) async fn run(
    console: &Console,
    location: Location,
    options: WorkerOptions,
) -> Result<()> {
    let site =
        Site::open(location, |engine, tools| engine.tools(tools).lease(options.lease)).await?;
    site.repository()?;
    let stop = stop_token()?;
    let given_up = async {
        stop.cancelled().await;
        note("stopping");
        site.engine.shutdown(options.grace).await;
        tokio::time::sleep(LAST_NOTICES).await;
    };
    let (mut telling, mut ids) = (JoinSet::new(), Vec::new());
    let worker = Worker::new(&site.engine).max_plans(options.plans.into()).drain(options.drain);
    let worked = worker.only_if(agents::require_installed).run(|id, outcome| {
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
    tokio::select! {
        worked = worked => worked?,
        () = given_up => note("warning: the store does not answer, so the leases are left to run out"),
    }
    _ = stop.run_until_cancelled(async { while telling.join_next().await.is_some() {} }).await;
    _ = tokio::time::timeout(LAST_NOTICES, telling.join_all()).await;
    ids.sort();
    ids.dedup();
    console.answer(
        || json!({ "plans": Vec::from_iter(ids.iter().map(|id| json!({ "id": id }))) }),
        || vec![format!("Drove {}", counted(ids.len(), "plan"))],
    );
    Ok(())
}
