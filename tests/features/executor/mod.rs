//! A host that builds its own `PlanExecutor`.

mod given;
mod parts;
mod then;
mod when;

use std::{fmt, sync::Arc, time::Duration};

use cucumber::World;
use planloom::{
    Error, ExecuteResult, Executed, ExecutionContext, FailureRecord, InvariantRecord,
    LifecycleService, MemoryStore, NewPlan, Plan, PlanExecutor, PlanExecutorBuilder, PlanId,
    PlanSpec, Recorded, Result, RetryPolicy, StoreLifecycle, StrategyDecision,
};
use serde_json::Value;
use tempfile::TempDir;

use self::parts::OwnLifecycle;
use crate::support::Journal;

#[derive(World)]
#[world(init = Self::new)]
pub struct Host {
    folder: TempDir,
    store: Arc<MemoryStore>,
    lifecycle: StoreLifecycle,
    own_lifecycle: Option<Arc<OwnLifecycle>>,
    spec: PlanSpec,
    id: Option<PlanId>,
    builder: PlanExecutorBuilder,
    executor: Option<Arc<PlanExecutor>>,
    context: Option<Arc<ExecutionContext>>,

    heard: Journal<&'static str>,
    resources: Journal<Value>,
    tool_calls: Journal<String>,
    failures: Journal<FailureRecord>,

    decisions: Vec<StrategyDecision>,
    invariants: Vec<InvariantRecord>,
    executed: Option<Executed>,
    error: Option<Error>,
}

impl Host {
    fn new() -> Self {
        let store = Arc::new(MemoryStore::default());
        let mut spec = PlanSpec::from_text("host", "Water the ferns");
        spec.settings.retry = RetryPolicy::new(2, Duration::from_millis(1));
        Self {
            folder: TempDir::new().unwrap(),
            lifecycle: StoreLifecycle::new(store.clone()),
            store,
            own_lifecycle: None,
            spec,
            id: None,
            builder: PlanExecutor::builder(),
            executor: None,
            context: None,
            heard: Journal::default(),
            resources: Journal::default(),
            tool_calls: Journal::default(),
            failures: Journal::default(),
            decisions: Vec::new(),
            invariants: Vec::new(),
            executed: None,
            error: None,
        }
    }

    fn equip(&mut self, add: impl FnOnce(PlanExecutorBuilder) -> PlanExecutorBuilder) {
        self.builder = add(std::mem::take(&mut self.builder));
    }

    /// The executor, which is built from the parts given so far when it is first needed.
    fn executor(&mut self) -> Arc<PlanExecutor> {
        let service: Arc<dyn LifecycleService> = match &self.own_lifecycle {
            Some(own) => own.clone(),
            None => Arc::new(self.lifecycle.clone()),
        };
        let builder = std::mem::take(&mut self.builder).lifecycle_service(service);
        Arc::clone(self.executor.get_or_insert_with(|| Arc::new(builder.build().unwrap())))
    }

    /// The plan's id. The plan is created when it is first needed.
    async fn id(&mut self) -> PlanId {
        if self.id.is_none() {
            let mut plan = NewPlan::from(self.spec.clone());
            if let Some(context) = &self.context {
                plan.base = Some(context.changeset_store().tip(None).await.unwrap().1);
            }
            self.id = Some(self.lifecycle.create(plan).await.unwrap().id());
        }
        self.id.unwrap()
    }

    async fn plan(&self) -> Plan {
        self.lifecycle.load(self.id.unwrap()).await.unwrap()
    }

    fn listen(&mut self) {
        let heard = self.heard.clone();
        let listener = move |_: PlanId, recorded: &Recorded| heard.add(recorded.event.name());
        self.lifecycle = self.lifecycle.clone().with_listener(listener);
    }

    /// Keeps a call's error for the steps that follow.
    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.error = None;
        outcome.map_err(|error| self.error = Some(error)).ok()
    }

    fn result(&self) -> &ExecuteResult {
        self.executed.as_ref().unwrap_or_else(|| panic!("{:?}", self.error)).result()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("error", &self.error).finish_non_exhaustive()
    }
}
