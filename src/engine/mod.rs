//! The engine: it creates plans, and builds an executor for each one that it drives.

mod abilities;
pub(crate) mod applier;
pub(crate) mod awake;
mod builder;
mod cancel;
pub(crate) mod candidate;
mod checkout;
pub(crate) mod commit_message;
mod create;
mod events;
mod evidence;
pub(crate) mod executor;
pub(crate) mod gate;
mod gc;
mod guards;
pub(crate) mod recovery;
mod rollback;
pub(crate) mod service;
mod steer;
mod tasks;
pub mod typed;
pub(crate) mod worker;

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::sync::watch;

pub use self::{
    builder::EngineBuilder, checkout::Checkout, events::Subscription, gc::Collected,
    tasks::PlanHandle,
};
use self::{
    executor::{Parts, PlanExecutor, Run},
    service::{LifecycleService, StoreLifecycle, patiently},
};
use crate::{
    actor::{ExecuteActor, StrategizeActor},
    changeset::context::ExecutionContext,
    lifecycle::{Command, Phase, Plan, Recorded, State},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
        record::{Goal, Settings},
    },
    store::{Filter, Lease, PlanRow, Scoped, Store},
};

/// Runs plans, as many at once as it is given. Clones share everything.
///
/// A call that drives a plan returns it once it has gone as far as was asked. If it stops short,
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
pub struct Engine(Arc<Shared>);

#[derive(Clone)]
struct Shared {
    service: Arc<StoreLifecycle>,
    actors: HashMap<String, Arc<dyn ExecuteActor>>,
    strategists: HashMap<String, Arc<dyn StrategizeActor>>,
    /// What every executor has. Its actors are set for each plan.
    parts: Parts,
    wakers: Arc<events::Wakers>,
    /// Each of its tasks holds a receiver, so this closes when none is left.
    tasks: watch::Sender<()>,
    scope: Option<String>,
    /// The engine that it is scoped from.
    parent: Option<Engine>,
}

/// Stages whatever comes first in a run, and says which phases follow, if any.
trait Opening: FnOnce(&mut Run) -> Result<Option<(Phase, Phase)>> + Send + 'static {}

impl<F: FnOnce(&mut Run) -> Result<Option<(Phase, Phase)>> + Send + 'static> Opening for F {}

impl Engine {
    /// Starts to build an engine that keeps its plans in `store`.
    pub fn builder(store: impl Store + 'static) -> EngineBuilder {
        EngineBuilder::new(Arc::new(store))
    }

    /// Carries any unfinished plan on to its goal: a new one, or one that was interrupted, errored
    /// or waiting. No recorded result is repeated, and a failed or blocked step gets fresh retries.
    pub async fn run(&self, id: PlanId) -> Result<Plan> {
        self.run_with(id, |_, _| ()).await
    }

    /// As [`Self::run`], once `change` has altered the plan's goal or settings, on the record.
    pub async fn run_with(
        &self,
        id: PlanId,
        change: impl FnOnce(&mut Goal, &mut Settings) + Send + 'static,
    ) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |run| {
            Ok(engine.queue(run, change)?.then(|| remaining_phases(run.plan())))
        })
        .await
    }

    /// As [`Self::run_with`], but it only queues the plan, for a later call or another process to run.
    pub async fn requeue(
        &self,
        id: PlanId,
        change: impl FnOnce(&mut Goal, &mut Settings) + Send + 'static,
    ) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |run| engine.queue(run, change).map(|_| None)).await
    }

    /// Stages a resume with `change`, and says whether anything is left to run.
    fn queue(&self, run: &mut Run, change: impl FnOnce(&mut Goal, &mut Settings)) -> Result<bool> {
        let plan = run.plan();
        let (mut goal, mut settings) = (plan.spec().goal, plan.settings().clone());
        change(&mut goal, &mut settings);
        // Success must not suggest that finished work went to another branch, or met other tests.
        if matches!(plan.state(), State::Complete | State::Applied)
            && (&settings.target, &settings.test)
                == (&plan.settings().target, &plan.settings().test)
        {
            return Ok(false);
        }
        self.leave_to_session(plan)?;
        run.stage(Command::Resume)?;
        let plan = run.plan();
        if (goal, &settings) != (plan.spec().goal, plan.settings()) {
            // An engine that lacks the plan's gate must not be a way round it.
            let gated = self.admit(&settings)?
                || (plan.is_gated() && settings.test == plan.settings().test);
            run.stage(Command::Configure { goal, settings: Box::new(settings), gated })?;
        }
        Ok(true)
    }

    /// Decides the steps of a plan that is queued for Strategize.
    pub async fn strategize(&self, id: PlanId) -> Result<Plan> {
        self.drive(id, |_| Ok(Some((Phase::Strategize, Phase::Strategize)))).await
    }

    /// Carries out the steps of a plan that is queued for Execute, and has the gate judge them.
    pub async fn execute(&self, id: PlanId) -> Result<Plan> {
        self.drive(id, |_| Ok(Some((Phase::Execute, Phase::Execute)))).await
    }

    /// Lands a plan that has reached Apply. Applying an applied plan changes nothing, and is
    /// refused if its target has since lost the work.
    pub async fn apply(&self, id: PlanId) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |run| {
            // The goal goes on the record, so that a later `run` knows that it was asked to go this far.
            let is_left = run.plan().phase() != Phase::Apply
                || engine.queue(run, |goal, _| *goal = Goal::Apply)?;
            Ok(is_left.then_some((Phase::Apply, Phase::Apply)))
        })
        .await
    }

    /// This engine as one tenant has it: its plans get this scope, and those of any other do not exist.
    ///
    /// It shares the store, the actors and the caps. The empty scope is that of plans that were given none.
    #[must_use]
    pub fn scoped(&self, scope: impl Into<String>) -> Self {
        let (shared, scope) = (&*self.0, scope.into());
        let store = Arc::new(Scoped { store: Arc::clone(self.store()), scope: scope.clone() });
        let (stop, drain) = (shared.parts.stop.child_token(), shared.parts.drain.child_token());
        Self(Arc::new(Shared {
            service: Arc::new(StoreLifecycle { store, ..(*shared.service).clone() }),
            parts: Parts { stop, drain, ..shared.parts.clone() },
            scope: Some(scope),
            parent: Some(self.clone()),
            tasks: watch::Sender::default(),
            ..shared.clone()
        }))
    }

    /// The plan, as its log leaves it.
    pub async fn plan(&self, id: PlanId) -> Result<Plan> {
        self.0.service.load(id).await
    }

    /// The plan's row, which says who is driving it.
    pub async fn row(&self, id: PlanId) -> Result<PlanRow> {
        patiently(|| self.store().row(id)).await
    }

    /// The rows of the plans that match, newest first.
    pub async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        patiently(|| self.store().list(filter)).await
    }

    /// Everything that has happened to the plan.
    pub async fn log(&self, id: PlanId) -> Result<Vec<Recorded>> {
        patiently(|| self.store().load(id, 0)).await
    }

    /// Reads the whole store, and fails at the first damage.
    pub async fn check_store(&self) -> Result<()> {
        patiently(|| self.store().check()).await?;
        for row in self.list(&Filter::default()).await? {
            match self.plan(row.id).await {
                Err(purged) if purged.kind() == ErrorKind::NotFound => {}
                read => drop(read?),
            }
        }
        Ok(())
    }

    /// Drives the plan under its lease, which is claimed here unless it is given.
    async fn hold(&self, id: PlanId, lease: Option<Lease>, opening: impl Opening) -> Result<Plan> {
        let service = Arc::clone(&self.0.service);
        let lease = match lease {
            Some(lease) => lease,
            None => service.claim(id).await?,
        };
        let mut run = Run::under(lease, service, &self.0.parts).await?;
        let outcome = async {
            self.check_reach(run.plan()).await?;
            let phases = opening(&mut run)?;
            self.refuse_staged_secrets(run.plan(), run.staged()).await?;
            let Some((first, last)) = phases else {
                return Ok(self.refuse_if_dropped(run.plan()).await?);
            };
            self.leave_to_session(run.plan())?;
            self.executor(run.plan())?.drive(&mut run, first, last).await
        };
        let outcome = outcome.await;
        run.conclude(outcome).await
    }

    pub(super) fn store(&self) -> &Arc<dyn Store> {
        &self.0.service.store
    }

    pub(super) fn parts(&self) -> &Parts {
        &self.0.parts
    }

    pub(super) fn lease_ttl(&self) -> Duration {
        self.0.service.lease_ttl()
    }

    /// Refuses a plan that a caller has brought from another scope.
    fn check_scope(&self, plan: &Plan) -> Result<()> {
        let mut engines = std::iter::successors(Some(self), |engine| engine.0.parent.as_ref());
        let is_own =
            engines.all(|it| it.0.scope.as_ref().is_none_or(|it| *it == plan.spec().scope));
        if is_own { Ok(()) } else { Err(PlanRow::missing(plan.id())) }
    }

    fn executor(&self, plan: &Plan) -> Result<PlanExecutor> {
        let mut parts = self.parts_for(plan.spec())?;
        parts.context = parts.context.map(|shared| {
            Arc::new(ExecutionContext::new(
                Arc::clone(shared.sandbox()),
                Arc::clone(shared.changeset_store()),
            ))
        });
        if let Some((applier, context)) = parts.applier.clone().zip(parts.context.clone()) {
            parts.applier = Some(Arc::new(guards::AmendedFirst { applier, context }));
        }
        Ok(PlanExecutor { service: self.0.service.clone(), parts })
    }
}

/// The phase that a queued plan is in, and the last one that it was asked to run.
fn remaining_phases(plan: &Plan) -> (Phase, Phase) {
    (plan.phase(), if plan.spec().goal == Goal::Apply { Phase::Apply } else { Phase::Execute })
}
