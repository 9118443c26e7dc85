//! Plans on tasks of their own: starting them, and shutting down.

use std::{
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Instrument;

use super::handle::Engine;
use crate::{
    lifecycle::Plan,
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
};

/// How long a shutdown waits for stopped plans to be put on record.
const LAST_WRITES: Duration = Duration::from_secs(10);

/// A plan that is being driven. Await it for how that ends, or drop it: the plan goes on.
#[derive(Debug)]
pub struct PlanHandle {
    id: PlanId,
    task: Task<Plan>,
}

/// Work on a task of its own, which goes on if this is dropped.
#[derive(Debug)]
pub(super) struct Task<T>(JoinHandle<Result<T>>);

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<T>> {
        let lost =
            |cause| Error::caused(ErrorKind::Interrupted, "the plan's task ended early", cause);
        self.0.poll_unpin(task).map(|ended| ended.map_err(lost)?)
    }
}

impl PlanHandle {
    pub(super) fn new(id: PlanId, task: Task<Plan>) -> Self {
        Self { id, task }
    }

    /// The plan's id.
    pub fn id(&self) -> PlanId {
        self.id
    }
}

impl Future for PlanHandle {
    type Output = Result<Plan>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<Plan>> {
        self.task.poll_unpin(task)
    }
}

impl Engine {
    /// As [`Self::run`], but it returns at once. It must be called within a tokio runtime.
    pub fn start(&self, id: PlanId) -> PlanHandle {
        let engine = self.clone();
        PlanHandle { id, task: self.spawn(async move { engine.run(id).await }) }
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
    pub(super) fn to_the_end<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        // So that the caller's own future stays small.
        let work = Box::pin(work);
        async move { self.spawn(work).await }
    }

    /// A task that a shutdown of this engine, or of any that it is scoped from, waits for.
    pub(super) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Task<T> {
        let busy = self.count_as_busy();
        let work = async move {
            let _busy = busy; // Held until the work ends.
            work.await
        };
        Task(tokio::spawn(work.in_current_span()))
    }

    /// Keeps a shutdown waiting for as long as the result is held.
    pub(crate) fn count_as_busy(&self) -> Vec<TaskTrackerToken> {
        let engines = std::iter::successors(Some(self), |engine| engine.0.parent.as_ref());
        Vec::from_iter(engines.map(|engine| engine.0.tasks.token()))
    }
}
