//! Driving this repository's queued and orphaned plans.

use std::{collections::BTreeSet, time::Duration};

use tokio_util::task::TaskTracker;

use crate::{
    ErrorKind, Plan, PlanId, Result, Worker,
    app::{
        App, Location, agents, config::duration, notes::note, signals::stop_token, view::headline,
    },
};

/// How long a worker that has shut down waits to tell how its last plans were left.
const LAST_NOTICES: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct WorkerOptions {
    /// Exit when no plan is left
    #[arg(long)]
    pub drain: bool,
    /// How many plans to drive at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    pub plans: u16,
    /// How long its plans stay its own if it falls silent
    #[arg(long, value_name = "DUR", default_value = "30s", value_parser = duration)]
    pub lease: Duration,
    /// How long running attempts get to finish once it is told to stop
    #[arg(long, value_name = "DUR", default_value = "0s", value_parser = duration)]
    pub grace: Duration,
}

impl App {
    /// Works until it is told to stop, and returns the plans that it drove.
    ///
    /// It succeeds however those plans end: each says so on its own record.
    pub(crate) async fn work(location: Location, options: WorkerOptions) -> Result<Vec<PlanId>> {
        let app =
            Self::open_with(location, |engine, tools| engine.tools(tools).lease(options.lease))
                .await?;
        app.repository()?;
        let stop = stop_token()?;
        let shutdown_timeout = async {
            stop.cancelled().await;
            note("stopping");
            app.engine.shutdown(options.grace).await;
            tokio::time::sleep(LAST_NOTICES).await;
        };
        let notices = TaskTracker::new();
        let mut ids = BTreeSet::new();
        let worker = Worker::new(&app.engine).max_plans(options.plans.into()).drain(options.drain);
        let work = worker.only_if(agents::require_installed).run(|id, outcome| {
            ids.insert(id);
            notices.spawn(app.clone().tell_how_it_ended(id, outcome));
        });
        tokio::select! {
            worked = work => worked?,
            () = shutdown_timeout => note("warning: the store does not answer, so the leases are left to run out"),
        }
        notices.close();
        // The notices get as long as they need, but only a little longer once it is told to stop.
        stop.run_until_cancelled(notices.wait()).await;
        _ = tokio::time::timeout(LAST_NOTICES, notices.wait()).await;
        Ok(ids.into_iter().collect())
    }

    async fn tell_how_it_ended(self, id: PlanId, outcome: Result<Plan>) {
        // Asking the store how the plan stands would give an answer from after the outage.
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::Store
            && error.is_transient()
        {
            return note(format!("warning: plan {} waits for the store: {error}", id.short()));
        }
        let status = match self.conclude(id, outcome).await {
            Ok(status) => status,
            Err(error) => return note(format!("warning: plan {}: {error}", id.short())),
        };
        let plan = &status.plan;
        match &status.error {
            // The headline names only a failure that is on the plan's record.
            Some(error) if plan.error_details().is_none() => {
                note(format!("{}; {error}", headline(plan)));
            }
            _ => note(headline(plan)),
        }
    }
}
