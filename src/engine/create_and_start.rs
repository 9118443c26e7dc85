//! Creating a plan and starting it, in one write.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use tokio::sync::mpsc;

use super::{
    drive::remaining_phases, follow::Patience, handle::Engine, service::LifecycleService,
    stopped::Stopped, tasks::PlanHandle,
};
use crate::{
    lifecycle::{Event, NewPlan, Plan},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::PlanSpec,
    },
    store::{Append, Envelope, Lease, PlanRow, owner::Owner},
};

impl Engine {
    /// As [`Self::create`] and then [`Self::start`], but it records the plan and its start in one write.
    ///
    /// So it is quicker, and no [worker](crate::Worker) can take the plan in between. It returns once the plan is on record.
    ///
    /// If its idempotency key has been used, the handle is for that earlier plan. It waits for whoever is
    /// driving that plan, or else carries it on, but renews no retries.
    ///
    /// ```
    /// use planloom::{Engine, ExecuteStubActor, MemoryStore, PlanSpec, State};
    ///
    /// # #[tokio::main] async fn main() -> planloom::Result<()> {
    /// let engine = Engine::builder(MemoryStore::default()).actor("dry-run", ExecuteStubActor).build();
    /// let handle = engine.create_and_start(PlanSpec::from_text("dry-run", "- Pick\n- Pack")).await?;
    /// println!("plan {} is on record", handle.id());
    /// assert_eq!(handle.await?.state(), State::Complete);
    /// # Ok(()) }
    /// ```
    pub async fn create_and_start(&self, spec: PlanSpec) -> Result<PlanHandle> {
        let (on_record, mut recorded) = mpsc::unbounded_channel();
        let engine = self.clone();
        let task =
            self.spawn(Box::pin(async move { engine.create_and_run(spec, on_record).await }));
        match recorded.recv().await {
            Some(id) => Ok(PlanHandle::new(id, task)),
            None => Err(task.await.err().unwrap_or_else(|| {
                Error::new(ErrorKind::Interrupted, "the run ended before the plan was recorded")
            })),
        }
    }

    async fn create_and_run(
        &self,
        spec: PlanSpec,
        on_record: mpsc::UnboundedSender<PlanId>,
    ) -> Result<Plan> {
        let origin = self.admit_to_run_here(spec, None).await?;
        origin.validate()?;
        let id = self.0.service.next_id().await?;
        let service = Arc::new(CreatingService {
            engine: self.clone(),
            origin,
            is_created: AtomicBool::new(false),
            earlier: OnceLock::new(),
            on_record,
        });
        let lease = Lease { plan_id: id, epoch: 1, has_requests: false };
        let ended = self.run_new(self.open_on(service.clone(), lease).await?).await;
        match service.earlier.get() {
            Some(earlier) => Box::pin(self.join(earlier.clone())).await,
            None => ended,
        }
    }

    /// Sees a plan through that an earlier request has created.
    async fn join(&self, plan: Plan) -> Result<Plan> {
        let (_, last) = remaining_phases(&plan);
        let stopped = Stopped { plan, error: None };
        self.see_through(stopped, last, Patience::Brief).await?.into_result(false)
    }
}

/// The engine's service as one new plan sees it: the plan's first commit also creates it, under its lease.
///
/// Nothing acts on a command until it is committed, so the plan need not be on record any sooner.
struct CreatingService {
    engine: Engine,
    origin: NewPlan,
    is_created: AtomicBool,
    /// The plan that turned out to have the same idempotency key.
    earlier: OnceLock<Plan>,
    /// Is sent the plan's id, once it is on record.
    on_record: mpsc::UnboundedSender<PlanId>,
}

impl CreatingService {
    fn inner(&self) -> &dyn LifecycleService {
        &*self.engine.0.service
    }

    fn is_created(&self) -> bool {
        self.is_created.load(Ordering::Acquire)
    }

    async fn create_with(&self, lease: &Lease, append: &Append) -> Result<()> {
        let service = &self.engine.0.service;
        let mut first = Append { expected_version: 0, ..append.clone() };
        first.events.insert(0, Event::Created(self.origin.clone()));
        let mut row = PlanRow::new(lease.plan_id, &self.origin, &first);
        if let Some(needs) = &first.needs {
            row.needs.clone_from(needs);
        }
        row.claim(&Owner::this_process(), first.at, service.clock.after(service.ttl))?;
        if first.release {
            row.release(lease);
        }
        if let Some(earlier) = service.insert(&self.origin, &row, &first).await? {
            _ = self.on_record.send(self.earlier.get_or_init(|| earlier).id());
            return Err(Error::new(ErrorKind::Conflict, "an earlier plan has the same key"));
        }
        self.is_created.store(true, Ordering::Release);
        _ = self.on_record.send(row.id);
        self.engine.pin_base(row.id, self.origin.base.as_ref()).await
    }
}

#[async_trait]
impl LifecycleService for CreatingService {
    async fn create(&self, plan: NewPlan) -> Result<Plan> {
        self.inner().create(plan).await
    }

    async fn load(&self, id: PlanId) -> Result<Plan> {
        if !self.is_created() {
            return Ok(Plan::new(id, self.origin.clone()));
        }
        self.inner().load(id).await
    }

    async fn claim(&self, id: PlanId) -> Result<Lease> {
        self.inner().claim(id).await
    }

    fn lease_ttl(&self) -> Duration {
        self.inner().lease_ttl()
    }

    async fn renew(&self, lease: &Lease) -> Result<()> {
        if !self.is_created() {
            return Ok(());
        }
        self.inner().renew(lease).await
    }

    async fn requests(&self, lease: &Lease) -> Result<Vec<Envelope>> {
        if !self.is_created() {
            return Ok(Vec::new());
        }
        self.inner().requests(lease).await
    }

    async fn submit(&self, lease: &Lease, append: &Append) -> Result<()> {
        if !self.is_created() {
            return self.create_with(lease, append).await;
        }
        self.inner().submit(lease, append).await
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        self.inner().release(lease).await
    }
}
