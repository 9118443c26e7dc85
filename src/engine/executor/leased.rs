//! One owner's hold on one plan: its lease, and the moves that wait to be recorded.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::heartbeat::Heartbeat;
use crate::{
    engine::{
        applier::Turn,
        candidate::Candidate,
        components::Components,
        courier::Courier,
        guard::PhaseResult,
        recovery::{ErrorRecovery, FailureRecord},
        service::LifecycleService,
        stopped::Stopped,
    },
    lifecycle::{Command, Event, Plan, Refusal, State, decide},
    plan::{
        error::{Error, ErrorKind, Result},
        record::{ActorError, Head},
    },
    store::{Append, Envelope, Lease, Standing, clock::Clock},
};

/// A plan under lease. Commands are staged, then committed together; nothing acts on one until then.
pub(crate) struct LeasedPlan {
    pub(super) service: Arc<dyn LifecycleService>,
    recovery: Option<Arc<dyn ErrorRecovery>>,
    pub(crate) courier: Option<Arc<dyn Courier>>,
    pub(super) clock: Clock,
    pub(super) lease: Lease,
    plan: Plan,
    staged: Vec<Event>,
    failures: Vec<FailureRecord>,
    /// How many failures of the current phase itself were followed by a retry.
    pub(super) phase_retries: u32,
    /// The requests that have been read and not yet taken, and the ids of all that have been read.
    pub(super) unread: VecDeque<Envelope>,
    pub(super) known: HashSet<Uuid>,
    /// The requests that leave the inbox with the next commit.
    pub(super) handled: Vec<Uuid>,
    /// What the plan's row says that it needs.
    needs: Vec<String>,
    /// Whether this owner started a phase, and so must say how it ended.
    started: bool,
    /// Whether this owner has cancelled the plan.
    has_cancelled: bool,
    /// Whether `plan` is ahead of the record for good, as when a commit has failed.
    broken: bool,
    /// Whether a worker will come back for the plan, so that it need not be held through a long wait.
    pub(crate) may_park: bool,
    /// Its turn to land, from the start of Apply until the run ends or the plan is corrected.
    pub(super) turn: Option<Turn>,
    pub(super) heartbeat: Heartbeat,
}

impl LeasedPlan {
    /// Loads the plan, and stages what its inbox asks for.
    pub(crate) async fn under(
        lease: Lease,
        service: Arc<dyn LifecycleService>,
        components: &Components,
    ) -> Result<Self> {
        let plan = match service.load(lease.plan_id).await {
            Ok(plan) => plan,
            Err(error) => return service.release(&lease).await.and(Err(error)),
        };
        let mut leased = Self {
            heartbeat: Heartbeat::start(Arc::clone(&service), lease, components),
            service,
            recovery: components.recovery.clone(),
            courier: None,
            clock: components.clock,
            lease,
            needs: plan.needs(),
            plan,
            staged: Vec::new(),
            failures: Vec::new(),
            phase_retries: 0,
            unread: VecDeque::new(),
            known: HashSet::new(),
            handled: Vec::new(),
            started: false,
            has_cancelled: false,
            broken: false,
            may_park: false,
            turn: None,
        };
        match leased.open(components).await {
            Ok(()) => Ok(leased),
            Err(error) => leased.service.release(&lease).await.and(Err(error)),
        }
    }

    async fn open(&mut self, components: &Components) -> Result<()> {
        // An owner that died in mid-phase may have left work running.
        if let (State::Processing, Some(context)) = (self.plan.state(), &components.context) {
            context.sandbox().recover(self.plan.id()).await?;
        }
        if self.lease.has_requests {
            self.read_inbox().await?;
            self.take_all_requests();
        }
        Ok(())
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
        Ok(self.try_stage(command)?)
    }

    pub(super) fn try_stage(&mut self, command: Command) -> Result<(), Refusal> {
        for event in decide(&self.plan, command)? {
            self.plan.apply(&event);
            self.started |= matches!(event, Event::Started(_));
            self.has_cancelled |= matches!(event, Event::Cancelled);
            if matches!(event, Event::Corrected(..)) {
                // Steps will run again, and other plans need not wait for those.
                self.turn = None;
            }
            self.staged.push(event);
        }
        Ok(())
    }

    /// Commits, then delivers what the plan owes to other plans, and stages their answers.
    pub(super) async fn deliver(&mut self) -> Result<()> {
        let Some(courier) = self.courier.clone() else { return Ok(()) };
        while !self.plan.outbox().is_empty() {
            self.commit().await?;
            let mut answers = Vec::new();
            for message in self.plan.outbox() {
                let answer = courier.deliver(&self.plan, message).await;
                // The plan is then taken up again, as after any failure of the store.
                self.broken = answer.is_err();
                answers.extend(answer?);
            }
            self.stage(Command::Delivered)?;
            for answer in answers {
                // A plan that has ended has no use for an answer.
                _ = self.try_stage(Command::Report(Arc::new(answer)));
            }
        }
        Ok(())
    }

    pub(super) fn can_deliver(&self) -> bool {
        self.courier.is_some() && !self.plan.outbox().is_empty()
    }

    /// Has the host's recovery told of this failure, once what is staged is on record.
    pub(super) fn report(&mut self, failure: FailureRecord) {
        self.failures.push(failure);
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        if self.broken {
            return Err(Error::new(ErrorKind::Store, "an earlier write of this run has failed"));
        }
        if self.staged.is_empty() && self.handled.is_empty() {
            return Ok(());
        }
        self.submit(false).await
    }

    pub(crate) fn stop_token(&self) -> &CancellationToken {
        &self.heartbeat.stop
    }

    /// Fails if the run must end. An Apply that may have written something is always finished first.
    pub(super) fn check_stop(&self) -> Result<()> {
        if self.must_stop() || self.is_cancelled() { Err(self.stop_error()) } else { Ok(()) }
    }

    fn must_stop(&self) -> bool {
        self.stop_token().is_cancelled() && !self.plan.is_applying()
    }

    fn is_cancelled(&self) -> bool {
        self.has_cancelled && self.plan.state() == State::Cancelled
    }

    fn stop_error(&self) -> Error {
        if self.is_cancelled() {
            Error::new(ErrorKind::Cancelled, "the plan was cancelled")
        } else if self.heartbeat.is_lease_lost() {
            Error::new(ErrorKind::LeaseLost, "another owner has taken over the plan")
        } else {
            Error::new(ErrorKind::Interrupted, "the run was interrupted")
        }
    }

    pub(super) fn candidate(&self, head: Head) -> Candidate {
        Candidate::of(&self.plan, head, self.stop_token().child_token())
    }

    /// Records how the run ended, and gives the lease up in the same write.
    ///
    /// It fails unless the run ended with the plan at rest, or with a failure that is on record.
    pub(crate) async fn conclude(mut self, outcome: PhaseResult) -> Result<Stopped> {
        let ending = match outcome {
            Ok(()) => Ok(None),
            Err(cause) => self.stage_ending(cause).map(Some),
        };
        let is_released = if self.broken { Ok(false) } else { self.record_ending().await };
        if !matches!(is_released, Ok(true)) {
            // If this fails too, the lease runs out by itself.
            _ = self.service.release(&self.lease).await;
        }
        is_released?;
        Ok(Stopped { error: ending?, plan: self.plan })
    }

    /// It says whether that gave the lease up.
    async fn record_ending(&mut self) -> Result<bool> {
        self.take_all_requests();
        self.deliver().await?;
        // An append with no events leaves no trace, so a repeat of it needs the lease still.
        if self.staged.is_empty() {
            return self.commit().await.map(|()| false);
        }
        self.submit(true).await.map(|()| true)
    }

    /// Stages the end of a phase that `cause` cut short. It gives the error as `Ok` if the plan halts with it.
    fn stage_ending(&mut self, cause: ActorError) -> Result<Error> {
        if !self.started && !self.staged.is_empty() {
            // A call that is refused ahead of any phase changes nothing.
            self.broken = true;
        }
        if self.is_cancelled() {
            return Err(self.stop_error());
        }
        if !self.started || self.broken || self.plan.state() != State::Processing {
            return Err(cause.into_error());
        }
        if self.must_stop() {
            self.take_all_requests();
            if self.plan.state() == State::Processing {
                self.stage(Command::Suspend)?;
            }
            return Err(self.stop_error());
        }
        let failure = cause.failure().clone();
        // A step's failures were reported as they happened.
        if failure.step.is_none() {
            self.report(FailureRecord {
                plan_id: self.plan.id(),
                phase: self.plan.phase(),
                count: self.phase_retries + 1,
                failure: failure.clone(),
            });
        }
        self.stage(Command::Halt(Arc::new(failure)))?;
        Ok(cause.into_error())
    }

    async fn submit(&mut self, release: bool) -> Result<()> {
        let events = std::mem::take(&mut self.staged);
        let expected_version = self.plan.version() - events.len() as u64;
        let standing = Standing::from(&self.plan);
        let mut append = Append::new(expected_version, self.clock.now(), events, standing);
        append.release = release;
        append.handled = std::mem::take(&mut self.handled);
        let needs = self.plan.needs();
        if needs != self.needs {
            self.needs.clone_from(&needs);
            append.needs = Some(needs);
        }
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
