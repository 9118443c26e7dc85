//! The only writer of plans.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use tokio::{sync::Mutex, time::Instant};

use super::{
    ids::IdSource,
    metrics::{self, Span},
};
use crate::{
    lifecycle::{Event, NewPlan, Plan, Recorded},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{PlanId, StepKey},
    },
    store::{
        Append, Envelope, Filter, Lease, PlanRow, Standing, Store, clock::Clock, owner::Owner,
    },
};

const LEASE_TTL: Duration = Duration::from_secs(30);
/// How long a claim waits for a sender that is taking requests from the inbox.
const BRIEF_HOLD: Duration = Duration::from_secs(5);

/// A strategy that a host keeps in its own tables.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct StoredStrategy {
    /// The key of the root decision.
    pub decision_root_id: Option<StepKey>,
    /// A JSON array of [`StrategyDecision`](crate::StrategyDecision)s.
    pub decisions: Option<String>,
}

/// Creates, leases, loads and writes plans. The executor reaches the record through nothing else.
#[async_trait]
pub trait LifecycleService: Send + Sync {
    /// Records a new plan, queued for Strategize.
    async fn create(&self, plan: NewPlan) -> Result<Plan>;

    /// The plan, as its log leaves it.
    async fn load(&self, id: PlanId) -> Result<Plan>;

    /// Takes the plan's lease, unless a live owner holds it.
    async fn claim(&self, id: PlanId) -> Result<Lease>;

    /// How long a lease lasts unless it is renewed.
    fn lease_ttl(&self) -> Duration {
        LEASE_TTL
    }

    /// Keeps the lease for another while.
    async fn renew(&self, lease: &Lease) -> Result<()>;

    /// The requests in the plan's inbox, oldest first. It fails if the lease is lost.
    async fn requests(&self, lease: &Lease) -> Result<Vec<Envelope>>;

    /// Records the events that [`decide`](crate::decide) gave for one or more commands, and removes the
    /// requests that they answer, all or none.
    async fn submit(&self, lease: &Lease, append: &Append) -> Result<()>;

    /// Gives the lease up.
    async fn release(&self, lease: &Lease) -> Result<()>;

    /// The plan's strategy, if the host keeps it outside the log. Execute then runs that one.
    async fn stored_strategy(&self, id: PlanId) -> Result<Option<StoredStrategy>> {
        let _ = id;
        Ok(None)
    }
}

/// Hears each event that this process records, in order, once it is durable. It must not block.
pub trait Listener: Send + Sync {
    /// Called with each event of the plan `id`.
    fn hear(&self, id: PlanId, event: &Recorded);
}

impl<F: Fn(PlanId, &Recorded) + Send + Sync> Listener for F {
    fn hear(&self, id: PlanId, event: &Recorded) {
        self(id, event);
    }
}

/// The built-in [`LifecycleService`], over any [`Store`].
#[derive(Clone)]
pub struct StoreLifecycle {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) ttl: Duration,
    pub(crate) listeners: Vec<Arc<dyn Listener>>,
    pub(crate) clock: Clock,
    pub(super) ids: Arc<Mutex<IdSource>>,
}

impl StoreLifecycle {
    /// A service that keeps its plans in `store`.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            ttl: LEASE_TTL,
            listeners: Vec::new(),
            clock: Clock::default(),
            ids: Arc::default(),
        }
    }

    /// Adds a listener.
    #[must_use]
    pub fn with_listener(mut self, listener: impl Listener + 'static) -> Self {
        self.listeners.push(Arc::new(listener));
        self
    }

    /// Records a new plan, or gives the one that has its key. One that is `reserved` is kept from
    /// workers, for this process to claim.
    pub(crate) async fn record(&self, origin: NewPlan, reserved: bool) -> Result<Plan> {
        self.record_as(self.next_id().await?, origin, reserved).await
    }

    pub(super) async fn record_as(
        &self,
        id: PlanId,
        origin: NewPlan,
        reserved: bool,
    ) -> Result<Plan> {
        origin.validate()?;
        let plan = Plan::new(id, origin.clone());
        let created = vec![Event::Created(origin.clone())];
        let first = Append::new(0, self.clock.now(), created, Standing::from(&plan));
        let mut row = PlanRow::new(id, &origin, &first);
        if reserved {
            row.claim(&Owner::reservation(), first.at, self.clock.after(self.ttl))?;
        }
        Ok(self.insert(&origin, &row, &first).await?.unwrap_or(plan))
    }

    /// Adds a plan's row and the start of its log. If an earlier plan has its key, it returns that plan instead.
    pub(super) async fn insert(
        &self,
        origin: &NewPlan,
        row: &PlanRow,
        first: &Append,
    ) -> Result<Option<Plan>> {
        let Some((id, log)) = retry_transient(|| self.create_or_load(row, first)).await? else {
            self.announce(row.id, first);
            return Ok(None);
        };
        match log.first().map(|entry| &entry.event) {
            Some(Event::Created(earlier)) if earlier.spec != origin.spec => Err(Error::validation(
                format!("that idempotency key was used for another request, plan {id}"),
            )
            .with_hint("give a different request a key of its own")),
            _ => Plan::replay(id, log.iter().map(|entry| &entry.event)).map(Some),
        }
    }

    /// Creates the plan, or else returns the id and log of the earlier plan that has its key.
    async fn create_or_load(
        &self,
        row: &PlanRow,
        first: &Append,
    ) -> Result<Option<(PlanId, Vec<Recorded>)>> {
        let id = self.store.create(row, first).await?;
        if id == row.id {
            return Ok(None);
        }
        match self.store.load(id, 0).await {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(Error::new(ErrorKind::Store, "the key was purged meanwhile").transient())
            }
            log => Ok(Some((id, log?))),
        }
    }

    pub(super) async fn next_id(&self) -> Result<PlanId> {
        let newest_stored = async {
            let newest = Filter { limit: Some(1), ..Filter::default() };
            Ok(retry_transient(|| self.store.list(&newest)).await?.pop().map(|row| row.id))
        };
        self.ids.lock().await.next(newest_stored).await
    }

    /// Claims the plan for a moment, unless it is held or reserved.
    pub(super) async fn claim_briefly(&self, id: PlanId) -> Result<Lease> {
        self.claim_as(id, &Owner::brief(), Owner::is_dead).await
    }

    /// Claims the plan for `owner`. A holder that is `replaceable` loses it, and a brief one is waited for.
    async fn claim_as(
        &self,
        id: PlanId,
        owner: &Owner,
        replaceable: fn(&Owner) -> bool,
    ) -> Result<Lease> {
        let asked = Instant::now();
        loop {
            let held = match retry_transient(|| self.store.claim(id, owner, self.ttl)).await {
                Err(held) if held.kind() == ErrorKind::Held => held,
                claimed => return claimed,
            };
            let row = retry_transient(|| self.store.row(id)).await?;
            match row.holder.as_ref().map(|holder| &holder.owner) {
                Some(holder) if replaceable(holder) => self.release(&row.lease()).await?,
                _ if asked.elapsed() >= BRIEF_HOLD => return Err(held),
                Some(holder) if !holder.is_brief() => return Err(held),
                _ => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }

    fn announce(&self, id: PlanId, append: &Append) {
        metrics::events(&append.events);
        for listener in &self.listeners {
            for event in
                Recorded::batch(append.expected_version, append.at, append.events.iter().cloned())
            {
                if catch_unwind(AssertUnwindSafe(|| listener.hear(id, &event))).is_err() {
                    tracing::error!(plan_id = %id, seq = event.seq, "a listener panicked");
                }
            }
        }
    }
}

/// Makes a store call again while its error may pass. Every call is harmless to repeat.
pub(crate) async fn retry_transient<T, F: Future<Output = Result<T>>>(
    call: impl Fn() -> F,
) -> Result<T> {
    for tries in 0..8 {
        match call().await {
            Err(error) if error.is_transient() => tracing::warn!(%error, "trying the store again"),
            settled => return settled,
        }
        tokio::time::sleep(Duration::from_millis(100 << tries)).await;
    }
    call().await
}

#[async_trait]
impl LifecycleService for StoreLifecycle {
    async fn create(&self, origin: NewPlan) -> Result<Plan> {
        self.record(origin, false).await
    }

    fn lease_ttl(&self) -> Duration {
        self.ttl
    }

    async fn load(&self, id: PlanId) -> Result<Plan> {
        Plan::replay(
            id,
            retry_transient(|| self.store.load(id, 0)).await?.iter().map(|entry| &entry.event),
        )
    }

    async fn claim(&self, id: PlanId) -> Result<Lease> {
        let replaceable = |holder: &Owner| holder.is_dead() || *holder == Owner::reservation();
        self.claim_as(id, &Owner::this_process(), replaceable).await
    }

    async fn renew(&self, lease: &Lease) -> Result<()> {
        self.store.renew(lease, self.ttl).await
    }

    async fn requests(&self, lease: &Lease) -> Result<Vec<Envelope>> {
        let row = self.store.row(lease.plan_id).await?;
        row.check(lease)?;
        if row.requests == 0 { Ok(Vec::new()) } else { self.store.inbox(row.id).await }
    }

    async fn submit(&self, lease: &Lease, append: &Append) -> Result<()> {
        let began = Instant::now();
        retry_transient(|| self.store.append(lease, append)).await?;
        metrics::time(Span::Commit, began.elapsed());
        self.announce(lease.plan_id, append);
        Ok(())
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        retry_transient(|| self.store.release(lease)).await
    }
}
