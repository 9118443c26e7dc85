//! Seeing a plan through its sleeps and its children, with no lease held in between.

use std::{collections::HashSet, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, OptionFuture},
    stream::FuturesUnordered,
};
use jiff::Timestamp;

use super::{handle::Engine, stopped::Stopped};
use crate::{
    lifecycle::{Phase, Plan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::Goal,
    },
};

/// A call that drives a plan stays with it for a timer that is due within this.
const BRIEF_WAIT: Duration = Duration::from_secs(10);
/// The looks at the row, for what another process has done, begin this far apart and double.
const FIRST_POLL: Duration = Duration::from_millis(100);
const SLOWEST_POLL: Duration = Duration::from_secs(5);
const CHILDREN_AT_ONCE: usize = 64;

/// How long a timer is waited for. A retry always is.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    Brief,
    Endless,
}

/// The child plans that one call drives for their parent.
#[derive(Default)]
struct Children {
    to_drive: Vec<PlanId>,
    driven: HashSet<PlanId>,
    tasks: FuturesUnordered<BoxFuture<'static, (PlanId, Result<Stopped>)>>,
    /// Why some child cannot be driven here.
    error: Option<Error>,
}

impl Engine {
    /// Carries the plan on, up to the phase `last`, until it ends or only something distant can move it.
    ///
    /// If another owner has it meanwhile, this waits for that one.
    pub(super) async fn see_through(
        &self,
        mut stopped: Stopped,
        last: Phase,
        patience: Patience,
    ) -> Result<Stopped> {
        if !goes_on(&stopped.plan, last) {
            return Ok(stopped);
        }
        let id = stopped.plan.id();
        let changed = self.components().wakers.followers.register(id);
        let mut children = Children::default();
        let mut listed_at = 0;
        let mut poll = FIRST_POLL;
        while goes_on(&stopped.plan, last) {
            let woken = changed.notified();
            let row = self.row(id).await?;
            let now = self.components().clock.now();
            if row.version != stopped.plan.version() {
                stopped = Stopped { plan: self.plan(id).await?, error: None };
                continue;
            }
            let is_driven = row.is_driven(now);
            if !is_driven && row.due().is_some_and(|due| due <= now) {
                self.sleep(Duration::ZERO).await?;
                match self.carry_on(id, None, last, |_| Ok(())).await {
                    Err(held) if held.kind() == ErrorKind::Held => self.sleep(FIRST_POLL).await?,
                    next => stopped = next?,
                }
                poll = FIRST_POLL;
                continue;
            }
            if listed_at != row.version {
                listed_at = row.version;
                children.to_drive = stopped.plan.awaited_children();
                children.to_drive.reverse();
            }
            self.drive_children(&mut children, patience);
            let due = row.due().filter(|due| self.is_worth_waiting(&stopped.plan, *due, patience));
            if !is_driven && due.is_none() && children.tasks.is_empty() {
                return children.error.map_or(Ok(stopped), Err);
            }
            let due = due.filter(|due| *due > now);
            tokio::select! {
                biased;
                Some((child, ended)) = children.tasks.next() => {
                    children.driven.remove(&child);
                    children.error = children.error.or(ended.err());
                }
                () = woken => {}
                Some(()) = OptionFuture::from(due.map(|due| self.components().clock.sleep_until(due))) => {}
                slept = self.sleep(poll) => {
                    slept?;
                    poll = SLOWEST_POLL.min(poll * 2);
                }
            }
        }
        Ok(stopped)
    }

    fn is_worth_waiting(&self, plan: &Plan, due: Timestamp, patience: Patience) -> bool {
        matches!(patience, Patience::Endless)
            || due <= self.components().clock.after(BRIEF_WAIT)
            || plan.has_retry_pending()
    }

    fn drive_children(&self, children: &mut Children, patience: Patience) {
        while children.tasks.len() < CHILDREN_AT_ONCE
            && let Some(id) = children.to_drive.pop()
        {
            if children.driven.insert(id) {
                children.tasks.push(self.see_child_through(id, patience));
            }
        }
    }

    fn see_child_through(
        &self,
        id: PlanId,
        patience: Patience,
    ) -> BoxFuture<'static, (PlanId, Result<Stopped>)> {
        let engine = self.clone();
        let task = self.spawn(async move {
            let stopped = Stopped { plan: engine.plan(id).await?, error: None };
            engine.see_through(stopped, Phase::Apply, patience).await
        });
        let left_to_others = move |error: Error| {
            let message = format!("child plan {} is left to another worker: {error}", id.short());
            Error::new(error.kind(), message).with_hint(error.hint())
        };
        task.map(move |ended| (id, ended.map_err(left_to_others))).boxed()
    }

    /// Sleeps for `duration`, and fails if the engine is shutting down.
    pub(super) async fn sleep(&self, duration: Duration) -> Result<()> {
        let drain = &self.components().drain;
        if !duration.is_zero() {
            drain.run_until_cancelled(tokio::time::sleep(duration)).await;
        }
        if drain.is_cancelled() {
            return Err(Error::new(ErrorKind::Interrupted, "the run was interrupted"));
        }
        Ok(())
    }
}

/// Whether the plan has more to do, in the phases up to `last`, without a person.
fn goes_on(plan: &Plan, last: Phase) -> bool {
    let is_at_goal = plan.phase() == Phase::Apply && plan.spec().goal != Goal::Apply;
    let is_live = matches!(plan.state(), State::Queued | State::Processing) || plan.is_asleep();
    !plan.outbox().is_empty() || (is_live && plan.phase() <= last && !is_at_goal)
}
