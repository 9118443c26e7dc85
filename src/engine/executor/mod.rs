//! The executor: the one path by which every host's plans run.

mod attempt;
mod builder;
mod commands;
mod crew;
mod execute;
mod guard;
mod head;
mod judge;
mod land;
mod limits;
mod plan_file;
mod results;
mod run;
mod strategize;
mod turns;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::{
    builder::PlanExecutorBuilder,
    results::{ExecuteResult, Executed, RuntimeExecuteResult, StrategizeResult},
};
pub(crate) use self::{run::Run, strategize::check_commands};
use super::{applier::Applier, gate::Gate, recovery::ErrorRecovery, service::LifecycleService};
use crate::{
    actor::{ExecuteActor, StrategizeActor, tool::ToolRunner},
    changeset::{ChangesetStore, context::ExecutionContext},
    lifecycle::{Command, Phase, Plan},
    plan::{error::Result, id::PlanId, record::ActorError},
    store::clock::Clock,
};

/// How a phase ends: any error in it is a failure for the record.
type PhaseResult<T = ()> = Result<T, ActorError>;

/// The parts that an executor runs on, each of which a host may bring.
#[derive(Clone, Default)]
pub(crate) struct Parts {
    pub(crate) strategist: Option<Arc<dyn StrategizeActor>>,
    pub(crate) actor: Option<Arc<dyn ExecuteActor>>,
    pub(crate) context: Option<Arc<ExecutionContext>>,
    pub(crate) tools: Option<ToolRunner>,
    pub(crate) recovery: Option<Arc<dyn ErrorRecovery>>,
    pub(crate) gate: Option<Arc<dyn Gate>>,
    pub(crate) applier: Option<Arc<dyn Applier>>,
    pub(crate) clock: Clock,
    pub(crate) limits: limits::Limits,
    /// Ends attempts.
    pub(crate) stop: CancellationToken,
    /// Lets attempts finish, and keeps others from starting.
    pub(crate) drain: CancellationToken,
    /// Each run holds a clone, so they can be counted.
    pub(crate) runs: Arc<()>,
}

/// Takes one plan through its phases. An [`Engine`](crate::Engine) builds one for each plan.
///
/// ```
/// use planloom::*;
/// use std::sync::Arc;
///
/// struct Post;
///
/// #[async_trait]
/// impl Applier for Post {
///     async fn apply(&self, _: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
///         intent.record().await.map(|()| Landing::Landed)
///     }
/// }
///
/// # #[tokio::main] async fn main() -> Result<()> {
/// let service = Arc::new(StoreLifecycle::new(Arc::new(MemoryStore::default())));
/// let mut plan = NewPlan::from(PlanSpec::from_text("stub", "- Pick\n- Pack"));
/// plan.applies = true;
/// let id = service.create(plan).await?.id();
///
/// let executor = PlanExecutor::builder().lifecycle_service(service).applier(Arc::new(Post)).build()?;
/// assert_eq!(executor.run_strategize(id).await?.decisions.len(), 2);
/// executor.run_execute(id).await?;
/// assert_eq!(executor.run_apply(id).await?.state(), State::Applied);
/// # Ok(()) }
/// ```
pub struct PlanExecutor {
    pub(crate) service: Arc<dyn LifecycleService>,
    pub(crate) parts: Parts,
}

impl PlanExecutor {
    /// Starts to build one. Only the lifecycle service is required.
    pub fn builder() -> PlanExecutorBuilder {
        PlanExecutorBuilder::default()
    }

    /// Whether it has a context for steps to run in.
    pub fn has_runtime(&self) -> bool {
        self.parts.context.is_some()
    }

    /// The context that it was given.
    pub fn execution_context(&self) -> Option<&Arc<ExecutionContext>> {
        self.parts.context.as_ref()
    }

    /// That context's store of changesets.
    pub fn changeset_store(&self) -> Option<&Arc<dyn ChangesetStore>> {
        self.execution_context().map(|context| context.changeset_store())
    }

    /// Decides the steps of a plan that is queued for Strategize.
    pub async fn run_strategize(&self, id: PlanId) -> Result<StrategizeResult> {
        Ok(StrategizeResult::of(&self.run_phase(id, Phase::Strategize).await?))
    }

    /// Carries out the steps of a plan that is queued for Execute, and has the gate judge them.
    pub async fn run_execute(&self, id: PlanId) -> Result<Executed> {
        Ok(Executed::of(&self.run_phase(id, Phase::Execute).await?, &self.parts))
    }

    /// Lands a plan that is queued for Apply. If the target has moved, the plan is judged there first.
    pub async fn run_apply(&self, id: PlanId) -> Result<Plan> {
        self.run_phase(id, Phase::Apply).await
    }

    async fn run_phase(&self, id: PlanId, phase: Phase) -> Result<Plan> {
        let lease = self.service.claim(id).await?;
        let mut run = Run::under(lease, Arc::clone(&self.service), &self.parts).await?;
        let outcome = self.drive(&mut run, phase, phase).await;
        run.conclude(outcome).await
    }

    /// Runs the phase `first`, which must be queued, and those that follow it up to `last`.
    pub(crate) async fn drive(&self, run: &mut Run, first: Phase, last: Phase) -> PhaseResult {
        let plan_span = tracing::info_span!("plan", id = %run.plan().id());
        let mut phase = first;
        while phase <= last {
            run.stage(Command::Start(phase))?;
            run.check_stop()?;
            let span = tracing::info_span!(parent: &plan_span, "phase", %phase);
            match phase {
                Phase::Strategize => self.strategize(run).instrument(span).await?,
                Phase::Execute => self.execute(run).instrument(span).await?,
                Phase::Apply => self.land(run).instrument(span).await?,
            }
            if run.plan().state().is_finished() || run.plan().deferred.is_some() {
                break;
            }
            phase = run.plan().phase();
        }
        Ok(())
    }
}
