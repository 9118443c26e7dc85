//! The parts that the host brings.

use std::{
    io,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use planloom::{
    ActorError, Append, Attempt, ErrorRecovery, ExecuteActor, FailureRecord, Lease,
    LifecycleService, NewPlan, Outcome, Plan, PlanId, PolicyRecovery, Result, RetryPolicy,
    StoreLifecycle, StoredStrategy, StrategizeActor, StrategizeStubActor, Strategy,
    StrategyRequest, Tool, ToolContext, async_trait,
};
use serde_json::Value;
use tokio::sync::Notify;

use crate::support::Journal;

pub fn outage() -> ActorError {
    io::Error::other("the line is down").into()
}

/// Notes the resources that it is given.
pub struct Strategist {
    pub fails: bool,
    pub resources: Journal<Value>,
}

#[async_trait]
impl StrategizeActor for Strategist {
    async fn strategize(&self, request: &StrategyRequest) -> Result<Strategy, ActorError> {
        self.resources.add(request.resources().clone());
        if self.fails { Err(outage()) } else { StrategizeStubActor.strategize(request).await }
    }
}

/// Fails the calls whose numbers, from 1, it is told to.
pub struct Flaky {
    pub fails: fn(usize) -> bool,
    pub calls: AtomicUsize,
}

#[async_trait]
impl ExecuteActor for Flaky {
    async fn execute(&self, _: &Attempt) -> Result<Outcome, ActorError> {
        let call = self.calls.fetch_add(1, Ordering::SeqCst) + 1;
        if (self.fails)(call) { Err(outage()) } else { Ok(Outcome::new("done")) }
    }
}

/// Says that it has begun, and never ends.
#[derive(Default)]
pub struct Stuck(pub Notify);

#[async_trait]
impl ExecuteActor for Stuck {
    async fn execute(&self, _: &Attempt) -> Result<Outcome, ActorError> {
        self.0.notify_one();
        std::future::pending().await
    }
}

/// Writes a file named after the step.
pub struct Scribe {
    pub name: String,
    pub fails: bool,
    pub calls: Journal<String>,
}

#[async_trait]
impl Tool for Scribe {
    fn name(&self) -> &str {
        &self.name
    }

    async fn call(&self, _: Value, context: &ToolContext) -> Result<Value, ActorError> {
        self.calls.add(self.name.clone());
        if self.fails {
            return Err(outage());
        }
        std::fs::write(context.sandbox.as_ref().unwrap().join(context.step.as_str()), "written")?;
        Ok(Value::Null)
    }
}

pub struct Recovery {
    pub grants_retries: bool,
    pub records: Journal<FailureRecord>,
}

#[async_trait]
impl ErrorRecovery for Recovery {
    async fn record(&self, record: &FailureRecord) {
        self.records.add(record.clone());
    }

    fn retry_delay(&self, policy: &RetryPolicy, record: &FailureRecord) -> Option<Duration> {
        if self.grants_retries { PolicyRecovery.retry_delay(policy, record) } else { None }
    }
}

/// A lifecycle service that keeps strategies in a table of its own.
pub struct OwnLifecycle {
    pub log: StoreLifecycle,
    pub strategy: Mutex<StoredStrategy>,
}

#[async_trait]
impl LifecycleService for OwnLifecycle {
    async fn create(&self, plan: NewPlan) -> Result<Plan> {
        self.log.create(plan).await
    }

    async fn load(&self, id: PlanId) -> Result<Plan> {
        self.log.load(id).await
    }

    async fn claim(&self, id: PlanId) -> Result<Lease> {
        self.log.claim(id).await
    }

    async fn renew(&self, lease: &Lease) -> Result<()> {
        self.log.renew(lease).await
    }

    async fn requests(&self, lease: &Lease) -> Result<Vec<planloom::Envelope>> {
        self.log.requests(lease).await
    }

    async fn submit(&self, lease: &Lease, append: &Append) -> Result<()> {
        self.log.submit(lease, append).await
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        self.log.release(lease).await
    }

    async fn stored_strategy(&self, _: PlanId) -> Result<Option<StoredStrategy>> {
        Ok(Some(self.strategy.lock().unwrap().clone()))
    }
}
