//! A host's calls to the engine of a harness.

use serde::Serialize;
use uuid::Uuid;

use super::runner::Runner;
use crate::{
    engine::Engine,
    lifecycle::{Plan, Recorded, Signal},
    plan::{
        error::Result,
        id::{Digest, PlanId},
        record::Correction,
    },
    store::{Filter, PlanRow},
};

/// The engine of a [`Harness`](super::Harness). It has the usual calls of an [`Engine`], and [`call`](Self::call) makes any other.
///
/// A call takes as much virtual time as it needs, up to a day. If the engine crashes under it, it is
/// made again on the next engine, as a client would.
#[derive(Debug, Clone)]
pub struct TestEngine(pub(super) Runner);

impl TestEngine {
    /// Runs a host's own code against the engine. What it spawns goes on in later calls, until a crash.
    ///
    /// The engine lives in virtual time, so do not take a clone of it out of the closure.
    ///
    /// ```
    /// # use planloom::{prelude::*, testing::*};
    /// # block_on(async {
    /// let mut kit = Harness::default();
    /// let id = kit.start(PlanSpec::new("Order", [StrategyDecision::new("pay", "Pay")])).await?;
    /// kit.settle().await;
    /// kit.engine().call(async move |engine| engine.purge(id).await).await?;
    /// assert!(kit.plans().await?.is_empty());
    /// # planloom::Result::<()>::Ok(()) })?; planloom::Result::<()>::Ok(())
    /// ```
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl AsyncFn(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0.ask(|process| process.call(call)).await
    }

    /// Calls [`Engine::signal`].
    pub fn signal(
        &self,
        id: PlanId,
        name: impl Into<String>,
        value: &(impl Serialize + ?Sized),
        delivery_key: impl Into<String>,
    ) -> impl Future<Output = Result<()>> + Send {
        let name = name.into();
        let key = delivery_key.into();
        let value = Signal::json(value);
        async move {
            let value = value?;
            self.call(async move |engine| engine.signal(id, &name, &value, &key).await).await
        }
    }

    /// Calls [`Engine::run`].
    pub async fn run(&self, id: PlanId) -> Result<Plan> {
        self.call(async move |engine| engine.run(id).await).await
    }

    /// Calls [`Engine::cancel`].
    pub async fn cancel(&self, id: PlanId) -> Result<Plan> {
        self.call(async move |engine| engine.cancel(id).await).await
    }

    /// Calls [`Engine::undo`].
    pub async fn undo(&self, id: PlanId) -> Result<Plan> {
        self.call(async move |engine| engine.undo(id).await).await
    }

    /// Calls [`Engine::correct`]. A correction with no idempotency key is given one, so that a crash cannot repeat it.
    pub async fn correct(&self, id: PlanId, mut correction: Correction) -> Result<Plan> {
        correction.idempotency_key.get_or_insert_with(|| Uuid::now_v7().to_string());
        self.call(async move |engine| engine.correct(id, correction.clone()).await).await
    }

    /// Calls [`Engine::approve`]. With no `subject` it names the one that is due, so that a crash cannot approve another.
    pub async fn approve(&self, id: PlanId, subject: Option<Digest>) -> Result<Plan> {
        let subject = match subject {
            Some(subject) => Some(subject),
            None => self.plan(id).await?.approval().map(|approval| approval.subject),
        };
        self.call(async move |engine| engine.approve(id, subject.clone()).await).await
    }

    /// Calls [`Engine::plan`].
    pub async fn plan(&self, id: PlanId) -> Result<Plan> {
        self.call(async move |engine| engine.plan(id).await).await
    }

    /// Calls [`Engine::row`].
    pub async fn row(&self, id: PlanId) -> Result<PlanRow> {
        self.call(async move |engine| engine.row(id).await).await
    }

    /// Calls [`Engine::log`].
    pub async fn log(&self, id: PlanId) -> Result<Vec<Recorded>> {
        self.call(async move |engine| engine.log(id).await).await
    }

    /// Calls [`Engine::list`].
    pub async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        let filter = filter.clone();
        self.call(async move |engine| engine.list(&filter).await).await
    }
}
