//! Plans on tasks of their own: starting them, taking up orphans, and shutting down.

use std::{
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Instrument;

use super::{
    drive::{Opening, remaining_phases},
    executor::LeasedPlan,
    handle::Engine,
};
use crate::{
    lifecycle::{Command, Plan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::{Filter, Lease, Work},
};

/// How long a shutdown waits for stopped plans to be put on record.
const LAST_WRITES: Duration = Duration::from_secs(10);

/// A plan that is being driven. Await it for how that ends, or drop it: the plan goes on.
#[derive(Debug)]
pub struct PlanHandle {
    id: PlanId,
    task: JoinHandle<Result<Plan>>,
}

impl PlanHandle {
    /// The plan's id.
    pub fn id(&self) -> PlanId {
        self.id
    }
}

impl Future for PlanHandle {
    type Output = Result<Plan>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<Plan>> {
        self.task.poll_unpin(task).map(joined)
    }
}

impl Engine {
    /// As [`Self::run`], but it returns at once. It must be called within a tokio runtime.
    pub fn start(&self, id: PlanId) -> PlanHandle {
        let engine = self.clone();
        PlanHandle { id, task: self.spawn(async move { engine.run(id).await }) }
    }

    /// Starts each interrupted plan that this engine can drive, and returns at once.
    ///
    /// Unlike [`Self::run`], this renews no retries, and leaves errored and waiting plans alone. A plan
    /// whose owner has died after five recoveries in a row, with no new result, errors until it is
    /// run again, so that it cannot take down one worker after another.
    ///
    /// An owner on another machine is known to be gone only once its lease has run out. A
    /// [`Worker`](crate::Worker) keeps watching for those, and for plans that were never started.
    pub async fn recover(&self) -> Result<Vec<PlanHandle>> {
        let work = Some(Work::within(self.abilities().await?));
        let rows = self.list(&Filter { work, ..Filter::default() }).await?;
        let now = self.0.components.clock.now();
        let orphans = rows.iter().filter(|row| row.is_interrupted(now));
        Ok(orphans.map(|row| self.take_up(row.id, None, |_| Ok(()))).collect())
    }

    /// Carries a plan on to its goal, if it is still left to do. One that a worker has claimed comes with its `lease`.
    pub(crate) fn take_up(
        &self,
        id: PlanId,
        lease: Option<Lease>,
        accept: impl FnOnce(&Plan) -> Result<()> + Send + 'static,
    ) -> PlanHandle {
        let engine = self.clone();
        let task = self.spawn(async move {
            let opening = move |leased: &mut LeasedPlan| {
                accept(leased.plan())?;
                leased.may_park = lease.is_some();
                if leased.plan().state() == State::Processing {
                    leased.stage(Command::Recover)?;
                }
                let plan = leased.plan();
                Ok(if plan.state() == State::Queued { Some(remaining_phases(plan)) } else { None })
            };
            let plan = engine.hold(id, lease, opening).await?;
            match plan.error_details() {
                Some(failure) => Err(failure.into()),
                None => Ok(plan),
            }
        });
        PlanHandle { id, task }
    }

    /// Starts no more attempts, gives those in flight `grace` to finish, and stops the rest.
    ///
    /// It returns once every plan is on record as ready to resume, with its lease given up and no retry
    /// spent. An actor that ignores its cancellation adds two seconds. A store that does not answer adds
    /// at most ten, and its leases then run out by themselves.
    ///
    /// On a [scoped](Self::scoped) engine, it stops only what was started through that one.
    pub async fn shutdown(&self, grace: Duration) {
        self.0.components.drain.cancel();
        self.0.tasks.close();
        _ = tokio::time::timeout(grace, self.0.tasks.wait()).await;
        self.interrupt();
        _ = tokio::time::timeout(LAST_WRITES, self.0.tasks.wait()).await;
    }

    /// Stops every plan that this engine is driving, ready to resume, and any that it is given later.
    pub fn interrupt(&self) {
        self.0.components.drain.cancel();
        self.0.components.stop.cancel();
    }

    /// Runs `work` to its end, whatever becomes of the caller's future.
    pub(super) async fn to_the_end<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        joined(self.spawn(work).await)
    }

    pub(super) async fn drive(&self, id: PlanId, opening: impl Opening) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move { engine.hold(id, None, opening).await }).await
    }

    /// A task that a shutdown of this engine, or of any that it is scoped from, waits for.
    fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        let busy = self.count_as_busy();
        let work = async move {
            let _busy = busy; // Held until the work ends.
            work.await
        };
        tokio::spawn(work.in_current_span())
    }

    /// Keeps a shutdown waiting for as long as the result is held.
    pub(crate) fn count_as_busy(&self) -> Vec<TaskTrackerToken> {
        let engines = std::iter::successors(Some(self), |engine| engine.0.parent.as_ref());
        Vec::from_iter(engines.map(|engine| engine.0.tasks.token()))
    }
}

fn joined<T>(ended: Result<Result<T>, tokio::task::JoinError>) -> Result<T> {
    ended.map_err(|cause| {
        Error::caused(ErrorKind::Interrupted, "the plan's task ended early", cause)
    })?
}
