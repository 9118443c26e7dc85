//! Recording what a person decides, and carrying the plan on from there.

use std::sync::Arc;

use tokio::sync::{RwLock, oneshot};

use crate::{
    app::{
        console::note,
        site::{Site, require_a_person},
        view::headline,
    },
    lifecycle::{Plan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{Digest, PlanId},
        record::Correction,
    },
};

pub(super) enum Order {
    Approve(Digest),
    Reject(Digest, String),
    Correct(Correction),
    Cancel,
}

#[derive(Clone)]
pub(super) struct Pilot {
    pub site: Site,
    /// Each order that is under way holds a read lock, so the write lock waits for them all.
    under_way: Arc<RwLock<()>>,
}

impl Pilot {
    pub(super) fn new(site: Site) -> Self {
        Self { site, under_way: Arc::default() }
    }

    /// Returns once `order` is recorded or refused. What follows from it goes on in the background.
    pub(super) async fn obey(self, id: PlanId, order: Order) -> Result<()> {
        self.site.repository()?;
        let under_way = Arc::clone(&self.under_way).read_owned().await;
        let (answer, answered) = oneshot::channel();
        // On a task of its own, since a request is dropped when its browser goes away.
        tokio::spawn(async move {
            let _under_way = under_way;
            let may_apply = !matches!(order, Order::Correct(..));
            let recorded = self.conclude(id, self.record(id, order).await).await;
            let is_queued = recorded.as_ref().is_ok_and(|plan| plan.state() == State::Queued);
            _ = answer.send(recorded.map(drop));
            if is_queued {
                self.carry_on(id, may_apply).await;
            }
        });
        let lost = |cause| Error::caused(ErrorKind::Interrupted, "the order ended early", cause);
        answered.await.map_err(lost)?
    }

    /// Interrupts the plans that it drives, and waits until they are ready to resume.
    pub(super) async fn stop(&self) {
        self.site.engine.interrupt();
        drop(self.under_way.write().await);
    }

    async fn record(&self, id: PlanId, order: Order) -> Result<Plan> {
        let engine = &self.site.engine;
        match order {
            Order::Approve(subject) => {
                require_a_person()?;
                engine.approve(id, Some(subject)).await
            }
            Order::Reject(subject, why) => engine.reject(id, Some(subject), why).await,
            Order::Cancel => engine.cancel(id).await,
            Order::Correct(correction) => engine.record_correction(id, correction).await,
        }
    }

    async fn carry_on(&self, id: PlanId, may_apply: bool) {
        let engine = &self.site.engine;
        let outcome = if may_apply { engine.run(id).await } else { engine.execute(id).await };
        match self.conclude(id, outcome).await {
            Ok(plan) => note(headline(&plan)),
            Err(error) => note(format!("Plan {}: {error}\nhint: {}", id.short(), error.hint())),
        }
    }

    async fn conclude(&self, id: PlanId, outcome: Result<Plan>) -> Result<Plan> {
        let account = self.site.conclude(id, outcome).await?;
        account.error.map_or(Ok(account.plan), Err)
    }
}
