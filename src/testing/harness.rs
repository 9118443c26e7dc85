//! An engine under a test's control.

use std::{fmt, sync::Arc, time::Duration};

use jiff::Timestamp;
use uuid::Uuid;

use super::{
    calls::Call,
    engine::TestEngine,
    lock::lock,
    process::{Process, Watch},
    runner::Runner,
    script::Script,
    store::TestStore,
};
use crate::{
    engine::EngineBuilder,
    lifecycle::Plan,
    plan::{error::Result, id::PlanId, record::PlanSpec},
    store::{Filter, Store},
};

/// A real engine and a worker, in virtual time.
///
/// Each harness has a thread and a clock of its own, so it works under any runtime and beside other
/// harnesses. Nothing runs between your calls. The actors run in virtual time too: a `tokio::time::sleep`
/// in one lasts until the test has advanced that far, and real I/O is waited for only inside `spawn_blocking`.
///
/// ```
/// use planloom::{prelude::*, testing::*};
///
/// # block_on(async {
/// let mut kit = Harness::new(Script::new().step("pay", [fail("busy"), succeed(41)]));
/// let id = kit.start(PlanSpec::new("Order", [StrategyDecision::new("pay", "Pay")])).await?;
/// kit.advance(MINUTE).await;
/// assert_eq!(kit.calls("pay"), 2);
/// assert_eq!(kit.plan(id).await?.state(), State::Complete);
/// # planloom::Result::<()>::Ok(()) })?; planloom::Result::<()>::Ok(())
/// ```
pub struct Harness {
    engine: TestEngine,
    script: Option<Script>,
    watch: Watch,
}

impl Harness {
    /// A harness in which `script` stands in for every actor.
    pub fn new(script: Script) -> Self {
        Self::of(Some(script))
    }

    /// A harness with the host's own actors. `configure` is called for each engine that it starts.
    pub fn with_actors(
        configure: impl Fn(EngineBuilder) -> EngineBuilder + Send + 'static,
    ) -> Self {
        let mut harness = Self::of(None);
        harness.deploy(configure);
        harness
    }

    fn of(script: Option<Script>) -> Self {
        let watch = Watch::default();
        let runner = Runner::start(Process::new(script.clone(), watch.clone()));
        Self { engine: TestEngine(runner), script, watch }
    }

    /// Keeps its plans in `store`, and not in memory. Nothing else may drive the plans of that store.
    #[must_use]
    pub fn on_store(self, store: impl Store + 'static) -> Self {
        self.engine.0.tell(|process| process.use_store(Arc::new(store)));
        self
    }

    /// Crashes the engine, and has `configure` set up each later one, in place of the last such closure.
    ///
    /// If the harness has a script, that goes on standing in for the actors that `configure` leaves out.
    pub fn deploy(&mut self, configure: impl Fn(EngineBuilder) -> EngineBuilder + Send + 'static) {
        self.engine.0.tell(|process| process.deploy(Box::new(configure)));
    }

    /// Creates a plan. It runs at the next [`settle`](Self::settle) or [`advance`](Self::advance).
    ///
    /// A plan with no idempotency key is given one, so that a crash cannot make two of it.
    pub async fn start(&mut self, mut spec: PlanSpec) -> Result<PlanId> {
        spec.idempotency_key.get_or_insert_with(|| Uuid::now_v7().to_string());
        if let Some(script) = &self.script {
            script.play_plan(&spec);
            if spec.actor.is_empty() {
                Script::ACTOR.clone_into(&mut spec.actor);
            }
        }
        self.engine.call(async move |engine| Ok(engine.create(spec.clone()).await?.id())).await
    }

    /// Runs until only time, a signal or a person can move anything. The wait before a retry is time.
    ///
    /// It takes a millisecond of virtual time, or as long as the engine needs to get past a fault of the store.
    ///
    /// # Panics
    ///
    /// If the store has failed for good.
    pub async fn settle(&mut self) {
        self.advance(Duration::ZERO).await;
    }

    /// Lets `duration` pass, and then [settles](Self::settle). Each timer and retry runs at its own time on the way.
    ///
    /// # Panics
    ///
    /// If the store has failed for good.
    pub async fn advance(&mut self, duration: Duration) {
        if let Err(error) = self.engine.0.ask(move |process| process.advance(duration)).await {
            panic!("the harness cannot go on: {error}");
        }
    }

    /// Drops the engine with its attempts, as a killed process would, and frees its leases.
    ///
    /// Another engine, on the same store, carries on at the next [`settle`](Self::settle) or [`advance`](Self::advance).
    pub async fn crash(&mut self) {
        self.engine.0.ask(Process::crash).await;
    }

    /// The virtual time. It starts at the Unix epoch.
    pub fn now(&self) -> Timestamp {
        *lock(&self.watch.now)
    }

    /// The engine, to signal, correct, cancel or undo a plan.
    pub fn engine(&self) -> &TestEngine {
        &self.engine
    }

    /// The store's faults.
    pub fn store(&self) -> &TestStore {
        &self.watch.faults
    }

    /// The plan, as its log leaves it.
    pub async fn plan(&self, id: PlanId) -> Result<Plan> {
        self.engine.plan(id).await
    }

    /// Every plan in the store, children too, in the order of their ids.
    pub async fn plans(&self) -> Result<Vec<Plan>> {
        let mut plans = Vec::new();
        for row in self.engine.list(&Filter::default()).await?.iter().rev() {
            plans.push(self.plan(row.id).await?);
        }
        Ok(plans)
    }

    /// How often an actor has been called to carry out a step with this key, in any plan.
    pub fn calls(&self, step: &str) -> usize {
        lock(&self.watch.calls).iter().filter(|it| it.step() == step && !it.is_undo()).count()
    }

    /// How often an actor has been called to undo a step with this key, in any plan.
    pub fn undos(&self, step: &str) -> usize {
        lock(&self.watch.calls).iter().filter(|it| it.step() == step && it.is_undo()).count()
    }

    /// Every call of an actor so far, in order.
    pub fn history(&self) -> Vec<Call> {
        lock(&self.watch.calls).clone()
    }
}

impl Default for Harness {
    /// A harness in which every step succeeds.
    fn default() -> Self {
        Self::new(Script::new())
    }
}

impl fmt::Debug for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = self.history();
        let steps = Vec::from_iter(calls.iter().map(Call::step));
        let mut harness = f.debug_struct("Harness");
        harness.field("now", &self.now()).field("calls", &steps).finish_non_exhaustive()
    }
}
