//! The engine itself: what its clones share, and reading its store.

use std::{collections::HashMap, fmt, sync::Arc, time::Duration};

use tokio_util::task::TaskTracker;

use super::{
    components::Components,
    service::{LifecycleService, StoreLifecycle, retry_transient},
};
use crate::{
    actor::StrategizeActor,
    lifecycle::{Plan, Recorded},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
    },
    store::{Filter, PlanRow, Scoped, Store},
};

/// Runs plans, as many at once as it is given. Clones share everything.
///
/// A call that drives a plan returns it once it has gone as far as was asked, or
/// [sleeps](crate::State::Sleeping) until a signal or a distant timer. If it stops short,
/// the error says why, and the plan is on record as errored, waiting or queued. Every call that writes
/// runs on a task of its own, so dropping its future never stops or strands a plan.
///
/// ```
/// use planloom::{Engine, ExecuteStubActor, MemoryStore, PlanSpec, State};
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let engine = Engine::builder(MemoryStore::default()).actor("dry-run", ExecuteStubActor).build();
/// let id = engine.create(PlanSpec::from_text("dry-run", "- Pick\n- Pack")).await?.id();
/// assert_eq!(engine.run(id).await?.state(), State::Complete);
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Engine(pub(super) Arc<Shared>);

#[derive(Clone)]
pub(super) struct Shared {
    pub service: Arc<StoreLifecycle>,
    pub strategists: HashMap<String, Arc<dyn StrategizeActor>>,
    /// What every executor has. Its strategist is set for each plan.
    pub components: Components,
    /// What a shutdown waits for.
    pub tasks: TaskTracker,
    /// Whether it lands plans on live files, as against a line of revisions.
    pub has_live_target: bool,
    pub scope: Option<String>,
    /// The engine that it is scoped from.
    pub parent: Option<Engine>,
}

impl Engine {
    /// This engine as one tenant has it: its plans get this scope, and those of any other do not exist.
    ///
    /// It shares the store, the actors and the caps. The empty scope is that of plans that were given none.
    #[must_use]
    pub fn scoped(&self, scope: impl Into<String>) -> Self {
        let shared = &*self.0;
        let scope = scope.into();
        let store = Arc::new(Scoped { store: Arc::clone(self.store()), scope: scope.clone() });
        let stop = shared.components.stop.child_token();
        let drain = shared.components.drain.child_token();
        Self(Arc::new(Shared {
            service: Arc::new(StoreLifecycle { store, ..(*shared.service).clone() }),
            components: Components { stop, drain, ..shared.components.clone() },
            scope: Some(scope),
            parent: Some(self.clone()),
            tasks: TaskTracker::new(),
            ..shared.clone()
        }))
    }

    /// The plan, as its log leaves it.
    pub async fn plan(&self, id: PlanId) -> Result<Plan> {
        self.0.service.load(id).await
    }

    /// The plan's row, which says who is driving it.
    pub async fn row(&self, id: PlanId) -> Result<PlanRow> {
        retry_transient(|| self.store().row(id)).await
    }

    /// The rows of the plans that match, newest first.
    pub async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        retry_transient(|| self.store().list(filter)).await
    }

    /// Everything that has happened to the plan.
    pub async fn log(&self, id: PlanId) -> Result<Vec<Recorded>> {
        retry_transient(|| self.store().load(id, 0)).await
    }

    /// Reads the whole store, and fails at the first damage.
    pub async fn check_store(&self) -> Result<()> {
        retry_transient(|| self.store().check()).await?;
        for row in self.list(&Filter::default()).await? {
            match self.plan(row.id).await {
                Err(purged) if purged.kind() == ErrorKind::NotFound => {}
                read => drop(read?),
            }
        }
        Ok(())
    }

    pub(super) fn store(&self) -> &Arc<dyn Store> {
        &self.0.service.store
    }

    pub(crate) fn components(&self) -> &Components {
        &self.0.components
    }

    pub(super) fn lease_ttl(&self) -> Duration {
        self.0.service.lease_ttl()
    }

    /// Refuses a plan that a caller has brought from another scope.
    pub(super) fn check_scope(&self, plan: &Plan) -> Result<()> {
        let mut engines = std::iter::successors(Some(self), |engine| engine.0.parent.as_ref());
        let is_own =
            engines.all(|it| it.0.scope.as_ref().is_none_or(|it| *it == plan.spec().scope));
        if is_own { Ok(()) } else { Err(PlanRow::missing(plan.id())) }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut actors = self.components().actor_names();
        actors.sort();
        let mut engine = f.debug_struct("Engine");
        engine.field("actors", &actors).field("scope", &self.0.scope).finish_non_exhaustive()
    }
}
