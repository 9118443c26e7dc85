//! Taking up, after a restart, the plans that were under way.

use super::{follow::Patience, handle::Engine, stopped::Stopped, tasks::PlanHandle};
use crate::{
    lifecycle::{Phase, Plan, State},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
    },
    store::{Filter, PlanRow, Work},
};

impl Engine {
    /// Carries on each plan that this engine can drive and that was under way, and returns at once.
    ///
    /// Those are the plans that were interrupted, parked, approved, corrected or sent a signal. A
    /// handle sees its plan through its timers, with no lease held meanwhile, and ends if only a
    /// signal can move it. A service with many sleeping plans is better off with a
    /// [`Worker`](crate::Worker), which keeps nothing in memory for them.
    ///
    /// Unlike [`Self::run`], this renews no retries, and leaves errored and waiting plans alone. A plan
    /// whose owner has died after five recoveries in a row, with no new result or checkpoint, errors until it is
    /// run again, so that it cannot take down one worker after another.
    ///
    /// An owner on another machine is known to be gone only once its lease has run out. A
    /// `Worker` keeps watching for those, and for plans that were never started.
    pub async fn recover(&self) -> Result<Vec<PlanHandle>> {
        let work = Some(Work::within(self.abilities().await?));
        let now = self.components().clock.now();
        let mut handles = Vec::new();
        for row in self.list(&Filter { work, ..Filter::default() }).await? {
            if row.is_driven(now) {
                continue;
            }
            if !row.is_interrupted(now) && self.is_resting(&row).await {
                if row.requests > 0 {
                    self.handle_inbox(row.id).await?;
                }
                continue;
            }
            if row.standing.state == State::Cancelled && self.has_nothing_left(row.id).await? {
                continue;
            }
            let recovering = self.components().wakers.begin_recovering(row.id);
            if recovering.is_none() && row.due() > Some(now) {
                continue;
            }
            let engine = self.clone();
            let id = row.id;
            let task = self.spawn(async move {
                let _recovering = recovering; // Held until the plan stops.
                engine.recover_plan(id).await
            });
            handles.push(PlanHandle::new(id, task));
        }
        Ok(handles)
    }

    /// A log that cannot be read is for the plan's own handle to report.
    async fn is_resting(&self, row: &PlanRow) -> bool {
        row.standing.state == State::Queued
            && self.plan(row.id).await.is_ok_and(|it| it.is_resting())
    }

    /// Whether a cancelled plan needs no handle, once it has taken its requests, such as its children's reports.
    async fn has_nothing_left(&self, id: PlanId) -> Result<bool> {
        self.handle_inbox(id).await?;
        let plan = self.plan(id).await?;
        Ok(plan.state() == State::Cancelled && plan.parent().is_none())
    }

    async fn recover_plan(&self, id: PlanId) -> Result<Plan> {
        self.sleep_until_due(id).await?;
        let stopped = match self.carry_on(id, None, Phase::Apply, |_| Ok(())).await {
            // Its parent's handle, or a worker, was quicker.
            Err(held) if held.kind() == ErrorKind::Held => {
                Stopped { plan: self.plan(id).await?, error: None }
            }
            stopped => stopped?,
        };
        let stopped = self.see_through(stopped, Phase::Apply, Patience::Endless).await?;
        self.recover_ancestors(&stopped.plan).await?;
        stopped.into_result(false)
    }

    async fn sleep_until_due(&self, id: PlanId) -> Result<()> {
        let components = self.components();
        let changed = components.wakers.followers.register(id);
        loop {
            let woken = changed.notified();
            let due = self.row(id).await?.due();
            let Some(due) = due.filter(|due| *due > components.clock.now()) else { return Ok(()) };
            tokio::select! {
                biased;
                () = woken => {}
                () = components.clock.sleep_until(due) => {}
                () = components.drain.cancelled() => self.sleep(Default::default()).await?,
            }
        }
    }

    /// A plan that only waits for its child is not due, so its turn comes once that has reported.
    async fn recover_ancestors(&self, child: &Plan) -> Result<()> {
        let abilities = self.abilities().await?;
        let mut next = child.parent().map(|parent| parent.plan);
        while let Some(id) = next {
            let Ok(row) = self.row(id).await else { break };
            if !row.needs.iter().all(|need| abilities.contains(need)) {
                break;
            }
            let Some(_recovering) = self.components().wakers.begin_recovering(id) else { break };
            self.handle_inbox(id).await?;
            let stopped = Stopped { plan: self.plan(id).await?, error: None };
            let stopped = self.see_through(stopped, Phase::Apply, Patience::Endless).await?;
            next = stopped.plan.parent().map(|parent| parent.plan);
        }
        Ok(())
    }
}
