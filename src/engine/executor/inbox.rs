//! How an owner takes the requests in its plan's inbox.

use std::{pin::pin, sync::Arc};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::leased::LeasedPlan;
use crate::{
    engine::service::retry_transient,
    lifecycle::{Command, Phase, Request, decide},
    plan::{error::Result, record::Correction},
    store::Envelope,
};

/// What is under way when a request is taken.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Running,
    Stopped,
}

impl LeasedPlan {
    /// Reads the inbox now, without waiting for the heartbeat to.
    pub(super) async fn read_inbox(&mut self) -> Result<()> {
        let requests = retry_transient(|| self.service.requests(&self.lease)).await?;
        self.note(requests);
        Ok(())
    }

    fn note(&mut self, requests: Vec<Envelope>) {
        self.unread.extend(requests.into_iter().filter(|it| self.known.insert(it.id)));
    }

    /// Ends when the heartbeat has seen the inbox change.
    pub(super) async fn inbox_changed(&mut self) {
        if self.heartbeat.inbox.changed().await.is_err() {
            return std::future::pending().await;
        }
        self.heartbeat.inbox.mark_changed();
    }

    /// Stages what the requests ask for, in order, up to one for which some work must stop. It gives that one.
    pub(super) fn take_requests(&mut self) -> Option<Request> {
        self.take_until_interruption(Work::Running)
    }

    /// Stages what all the requests ask for. No attempt may be running.
    pub(super) fn take_all_requests(&mut self) {
        while self.take_until_interruption(Work::Stopped).is_some() {
            self.take_first_request(Work::Stopped);
        }
    }

    /// Takes the correction that [`Self::take_requests`] gave, and lets the running attempts go on.
    pub(super) fn take_live_correction(&mut self) {
        self.take_first_request(Work::Running);
    }

    /// Awaits `work`, and takes requests meanwhile. It gives nothing if one of them has had to `stop` the work.
    pub(super) async fn attend<T>(
        &mut self,
        stop: &CancellationToken,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>> {
        let (done, is_interrupted) = self.attend_to_the_end(stop, work).await?;
        Ok(if is_interrupted { None } else { Some(done) })
    }

    /// As [`Self::attend`], but it always gives how the work ended, and whether a request stopped it.
    pub(super) async fn attend_to_the_end<T>(
        &mut self,
        stop: &CancellationToken,
        work: impl Future<Output = T>,
    ) -> Result<(T, bool)> {
        let mut work = pin!(work);
        loop {
            let is_interrupted = self.take_requests().is_some();
            let committed = self.commit().await;
            if is_interrupted || committed.is_err() {
                stop.cancel();
                let done = work.await;
                return committed.map(|()| (done, true));
            }
            tokio::select! {
                biased;
                done = &mut work => return Ok((done, false)),
                () = self.inbox_changed() => {}
            }
        }
    }

    /// Waits for the time `until`, and says whether that came before a request that interrupts.
    pub(super) async fn sleep_until(&mut self, until: Timestamp) -> Result<bool> {
        let stop = self.stop_token().child_token();
        let clock = self.clock;
        let slept = self.attend(&stop, stop.run_until_cancelled(clock.sleep_until(until))).await?;
        self.check_stop()?;
        Ok(slept.is_some())
    }

    fn take_until_interruption(&mut self, work: Work) -> Option<Request> {
        // A heartbeat that has ended may have left a last change. Unread, it would wake the run for ever.
        if self.heartbeat.inbox.has_changed().unwrap_or(true) {
            let requests = self.heartbeat.inbox.borrow_and_update().clone();
            self.note(requests);
        }
        while let Some(Envelope { request, .. }) = self.unread.front() {
            if self.interrupts(request) {
                return Some(request.clone());
            }
            self.take_first_request(work);
        }
        None
    }

    /// A request that would be refused, or would change nothing, stops no work.
    fn interrupts(&self, request: &Request) -> bool {
        let may_stop_work = match request {
            Request::Cancel | Request::PauseNow | Request::Correct(_) => true,
            Request::Undo => !self.plan().is_undoing(),
            // The wait for a turn to land is no work to let finish.
            Request::Pause => self.plan().phase() == Phase::Apply,
            _ => false,
        };
        let events = || decide(self.plan(), self.command_for(request, Work::Stopped).ok()?).ok();
        may_stop_work && events().is_some_and(|events| !events.is_empty())
    }

    /// A request that is refused is dropped. Its sender finds out why from the plan.
    fn take_first_request(&mut self, work: Work) {
        let Some(Envelope { id, request }) = self.unread.pop_front() else { return };
        let command = self.command_for(&request, work);
        if let Err(refusal) = command.and_then(|command| self.stage(command)) {
            tracing::debug!(plan_id = %self.plan().id(), %refusal, "a request is dropped");
        }
        self.handled.push(id);
    }

    fn command_for(&self, request: &Request, work: Work) -> Result<Command> {
        Ok(match request {
            Request::Cancel => Command::Cancel,
            Request::Pause if work == Work::Running => Command::BeginPause,
            Request::Pause | Request::PauseNow => Command::Pause,
            Request::Correct(correction) => {
                let is_live = work == Work::Running;
                self.plan().correct(Correction { is_live, ..Correction::clone(correction) })?
            }
            Request::Undo => Command::Undo,
            Request::Retry(version) => Command::Retry(*version),
            Request::Signal(signal) => Command::Signal(Arc::clone(signal)),
            Request::Report(report) => Command::Report(Arc::clone(report)),
        })
    }
}
