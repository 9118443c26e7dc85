//! One owner's hold on one plan: its lease, its heartbeat, and the moves that wait to be recorded.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use tokio::task::AbortHandle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use crate::engine::{components::Components, guard::PhaseResult};
use crate::{
    engine::{
        candidate::Candidate,
        recovery::{ErrorRecovery, FailureRecord},
        service::LifecycleService,
    },
    lifecycle::{Command, Event, Plan, State, decide},
    plan::{
        error::{Error, ErrorKind, Result},
        record::{ActorError, Head},
    },
    store::{Append, Lease, Standing, clock::Clock},
};

/// How often a run looks at its row. Many runs each look less often, which bounds the load on the store.
const HEARTBEAT: Duration = Duration::from_millis(400);
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const SLOWEST_HEARTBEAT: Duration = Duration::from_secs(4);

/// A plan under lease. Commands are staged, then committed together; nothing acts on one until then.
pub(crate) struct LeasedPlan {
    service: Arc<dyn LifecycleService>,
    recovery: Option<Arc<dyn ErrorRecovery>>,
    clock: Clock,
    lease: Lease,
    plan: Plan,
    staged: Vec<Event>,
    failures: Vec<FailureRecord>,
    /// Whether this owner started a phase, and so must say how it ended.
    started: bool,
    /// Whether a commit failed, which leaves `plan` ahead of the record.
    broken: bool,
    /// Whether a worker will come back for the plan, so that it need not be held through a long wait.
    pub(crate) may_park: bool,
    stop: Stop,
    heartbeat: AbortHandle,
}

/// Fires when the run must end early: because the host says so, unless a reason is set.
#[derive(Clone)]
struct Stop {
    token: CancellationToken,
    reason: Arc<OnceLock<ErrorKind>>,
}

impl Stop {
    fn fire(&self, reason: ErrorKind) {
        _ = self.reason.set(reason);
        self.token.cancel();
    }

    fn error(&self) -> Error {
        match self.reason.get() {
            Some(ErrorKind::Cancelled) => {
                Error::new(ErrorKind::Cancelled, "the plan was cancelled")
            }
            Some(kind) => Error::new(*kind, "another owner has taken over the plan"),
            None => Error::new(ErrorKind::Interrupted, "the run was interrupted"),
        }
    }
}

impl LeasedPlan {
    pub(crate) async fn under(
        lease: Lease,
        service: Arc<dyn LifecycleService>,
        components: &Components,
    ) -> Result<Self> {
        let id = lease.plan_id;
        let plan = match service.load(id).await {
            Ok(plan) => plan,
            Err(error) => return service.release(&lease).await.and(Err(error)),
        };
        let stop = Stop { token: components.stop.child_token(), reason: Arc::default() };
        if lease.cancel_requested {
            if decide(&plan, Command::Cancel).is_ok() {
                stop.fire(ErrorKind::Cancelled);
            } else if let Err(error) = service.withdraw_cancel(id).await {
                return service.release(&lease).await.and(Err(error));
            }
        }
        let heartbeats = &components.heartbeats;
        let heartbeat = keep_lease(
            Arc::clone(&service),
            lease,
            components.clock,
            stop.clone(),
            heartbeats.clone(),
        );
        let leased = Self {
            service,
            recovery: components.recovery.clone(),
            clock: components.clock,
            lease,
            plan,
            staged: Vec::new(),
            failures: Vec::new(),
            started: false,
            broken: false,
            may_park: false,
            stop,
            heartbeat: heartbeats.spawn(heartbeat).abort_handle(),
        };
        // An owner that died in mid-phase may have left work running.
        if let (State::Processing, Some(context)) = (leased.plan.state(), &components.context)
            && let Err(error) = context.sandbox().recover(id).await
        {
            return leased.service.release(&lease).await.and(Err(error));
        }
        Ok(leased)
    }

    /// The plan, with the staged commands in it.
    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The events that are yet to be committed.
    pub(crate) fn staged(&self) -> &[Event] {
        &self.staged
    }

    pub(crate) fn stage(&mut self, command: Command) -> Result<()> {
        for event in decide(&self.plan, command)? {
            self.plan.apply(&event);
            self.started |= matches!(event, Event::Started(_));
            self.staged.push(event);
        }
        Ok(())
    }

    /// Has the host's recovery told of this failure, once what is staged is on record.
    pub(super) fn report(&mut self, failure: FailureRecord) {
        self.failures.push(failure);
    }

    pub(super) async fn commit(&mut self) -> Result<()> {
        if self.staged.is_empty() { Ok(()) } else { self.submit(false).await }
    }

    pub(super) fn stop_token(&self) -> &CancellationToken {
        &self.stop.token
    }

    /// Fails if the run must end. An Apply that may have written something is always finished first.
    pub(super) fn check_stop(&self) -> Result<()> {
        if self.must_stop() { Err(self.stop.error()) } else { Ok(()) }
    }

    fn must_stop(&self) -> bool {
        self.stop.token.is_cancelled() && !self.plan.is_applying()
    }

    pub(super) fn candidate(&self, head: Head) -> Candidate {
        Candidate::of(&self.plan, head, self.stop.token.clone())
    }

    /// Records how the run ended, and gives the lease up in the same write.
    pub(crate) async fn conclude(mut self, outcome: PhaseResult) -> Result<Plan> {
        let error = match outcome {
            Ok(()) => None,
            Err(cause) => Some(self.stage_ending(cause)?),
        };
        let has_events = !self.broken && !self.staged.is_empty();
        let recorded = if has_events { self.submit(true).await } else { Ok(()) };
        if !has_events || recorded.is_err() {
            // If this fails too, the lease runs out by itself.
            _ = self.service.release(&self.lease).await;
        }
        recorded?;
        match error {
            Some(error) => Err(error),
            None => Ok(self.plan.clone()),
        }
    }

    /// Stages the end of a phase that `cause` cut short, and gives the error for the caller.
    fn stage_ending(&mut self, cause: ActorError) -> Result<Error> {
        if !self.started {
            // A call that is refused ahead of any phase changes nothing.
            self.staged.clear();
        }
        if !self.started || self.broken || self.plan.state() != State::Processing {
            return Ok(cause.into_error());
        }
        if self.must_stop() {
            let stopped = self.stop.error();
            let is_cancelled = stopped.kind() == ErrorKind::Cancelled;
            self.stage(if is_cancelled { Command::Cancel } else { Command::Suspend })?;
            return Ok(stopped);
        }
        let failure = cause.failure().clone();
        // A step's failures were reported as they happened.
        if failure.step.is_none() {
            self.report(FailureRecord {
                plan_id: self.plan.id(),
                phase: self.plan.phase(),
                count: 1,
                failure: failure.clone(),
            });
        }
        self.stage(Command::Halt(Arc::new(failure)))?;
        Ok(cause.into_error())
    }

    async fn submit(&mut self, release: bool) -> Result<()> {
        let events = std::mem::take(&mut self.staged);
        let append = Append {
            command_id: Uuid::now_v7(),
            expected_version: self.plan.version() - events.len() as u64,
            at: self.clock.now(),
            events,
            standing: Standing::from(&self.plan),
            release,
        };
        if let Err(error) = self.service.submit(&self.lease, &append).await {
            self.broken = true;
            return Err(error);
        }
        for failure in std::mem::take(&mut self.failures) {
            if let Some(recovery) = &self.recovery {
                recovery.record(&failure).await;
            }
        }
        Ok(())
    }
}

impl Drop for LeasedPlan {
    fn drop(&mut self) {
        self.heartbeat.abort();
        self.stop.token.cancel();
    }
}

/// Renews the lease and watches the row. A store that is out of reach is simply asked again.
async fn keep_lease(
    service: Arc<dyn LifecycleService>,
    lease: Lease,
    clock: Clock,
    stop: Stop,
    heartbeats: TaskTracker,
) {
    let term = service.lease_ttl() / 3;
    // A lease runs out while the machine sleeps, so this goes by the wall clock too.
    let mut due = clock.after(term);
    loop {
        let shared = BETWEEN_LOOKS.saturating_mul(heartbeats.len() as u32);
        tokio::time::sleep(shared.clamp(HEARTBEAT, SLOWEST_HEARTBEAT).min(term / 2)).await;
        if clock.now() >= due && service.renew(&lease).await.is_ok() {
            due = clock.after(term);
        }
        match service.is_cancel_requested(&lease).await {
            Ok(true) => stop.fire(ErrorKind::Cancelled),
            Err(error) if matches!(error.kind(), ErrorKind::LeaseLost | ErrorKind::NotFound) => {
                return stop.fire(ErrorKind::LeaseLost);
            }
            Ok(false) | Err(_) => {}
        }
    }
}
