//! The executor's entry points: it takes a plan through one phase, or several.

use std::sync::Arc;

use tracing::Instrument;

use super::{
    leased::LeasedPlan,
    results::{Executed, StrategizeResult},
};
use crate::{
    changeset::{ChangesetStore, context::ExecutionContext},
    engine::{
        components::Components,
        guard::{PhaseResult, guarded},
        service::LifecycleService,
    },
    lifecycle::{Command, Phase, Plan, State},
    plan::{
        error::{Error, Result},
        id::PlanId,
    },
};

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
    pub(crate) components: Components,
}

impl PlanExecutor {
    /// Whether it has a context for steps to run in.
    pub fn has_runtime(&self) -> bool {
        self.components.context.is_some()
    }

    /// The context that it was given.
    pub fn execution_context(&self) -> Option<&Arc<ExecutionContext>> {
        self.components.context.as_ref()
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
        Ok(Executed::of(&self.run_phase(id, Phase::Execute).await?, &self.components))
    }

    /// Lands a plan that is queued for Apply. If the target has moved, the plan is judged there first.
    pub async fn run_apply(&self, id: PlanId) -> Result<Plan> {
        self.run_phase(id, Phase::Apply).await
    }

    async fn run_phase(&self, id: PlanId, phase: Phase) -> Result<Plan> {
        let lease = self.service.claim(id).await?;
        let mut leased =
            LeasedPlan::under(lease, Arc::clone(&self.service), &self.components).await?;
        let outcome = async {
            leased.commit().await?;
            self.admit(leased.plan())?;
            self.drive(&mut leased, phase, phase).await
        };
        let outcome = outcome.await;
        leased.conclude(outcome).await?.into_result(false)
    }

    /// Refuses the settings that an engine would have refused when it created the plan.
    fn admit(&self, plan: &Plan) -> Result<()> {
        let is_judged = self.components.admit(plan.settings())?;
        if is_judged && plan.settings().test.is_some() && !plan.is_gated() {
            return Err(Error::validation(
                "the plan has a test command, and was created without a gate",
            )
            .with_hint("create it with `NewPlan::gated` set"));
        }
        Ok(())
    }

    /// Stops a plan whose commands cannot be confined, before it starts any.
    async fn check_confinement(&self, leased: &mut LeasedPlan) -> PhaseResult {
        let settings = leased.plan().settings().sandbox.clone();
        let Some(context) = &self.components.context else { return Ok(()) };
        if !settings.is_on() {
            return Ok(());
        }
        leased.commit().await?;
        let stop = leased.stop_token().clone();
        guarded(&stop, context.sandbox().check_confinement(&settings)).await
    }

    /// Runs the phase `first`, which must be queued, and those that follow it up to `last`.
    pub(crate) async fn drive(
        &self,
        leased: &mut LeasedPlan,
        first: Phase,
        last: Phase,
    ) -> PhaseResult {
        let plan_span = tracing::info_span!("plan", id = %leased.plan().id());
        let mut phase = first;
        if leased.plan().state() == State::Sleeping {
            leased.stage(Command::Wake)?;
        }
        while phase <= last {
            leased.stage(Command::Start(phase))?;
            leased.check_stop()?;
            if phase != Phase::Apply {
                self.check_confinement(leased).await?;
            }
            let span = tracing::info_span!(parent: &plan_span, "phase", %phase);
            match phase {
                Phase::Strategize => self.strategize(leased).instrument(span).await?,
                Phase::Execute => self.execute(leased).instrument(span).await?,
                Phase::Apply => self.land(leased).instrument(span).await?,
            }
            leased.take_all_requests();
            if leased.plan().state() != State::Queued || leased.plan().deferred.is_some() {
                break;
            }
            phase = leased.plan().phase();
        }
        Ok(())
    }
}
