//! Who does the work: a strategist decides the steps, and an execute actor carries each one out.

pub(crate) mod agent;
mod attempt;
mod corrections;
pub(crate) mod marker;
mod notes;
pub(crate) mod progress;
pub(crate) mod prompt;
mod proposal;
pub(crate) mod review;
mod runtime;
mod strategist;
mod stub;
pub(crate) mod tool;
mod values;

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub use self::{
    attempt::Attempt,
    runtime::RuntimeActor,
    stub::{ExecuteStubActor, StrategizeStubActor},
};
use self::{progress::UsageMeter, tool::ToolRunner};
use crate::{
    changeset::{context::PlanFiles, sandbox::Access},
    plan::{
        decision::Strategy,
        error::Result,
        id::PlanId,
        record::{ActorError, Outcome, PlanSpec, Usage},
    },
};

/// The key under which the runtime strategist's prompts, logs and activity go.
pub(crate) const STRATEGIST_STEP: &str = "strategize";

/// What a strategist is asked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StrategyRequest {
    /// The plan.
    pub plan_id: PlanId,
    /// Its definition of done, invariants and settings.
    pub spec: Arc<PlanSpec>,
    /// Fires when the run is stopped.
    pub cancellation: CancellationToken,
    /// A copy of the plan's files to look at, if it has any. Changes to it are discarded.
    pub sandbox: Option<PathBuf>,
    /// The variables that a command in that folder must get, on top of the inherited ones.
    pub environment: Vec<(String, std::ffi::OsString)>,
    /// The host's tools.
    pub tools: ToolRunner,
    pub(crate) access: Access,
    pub(crate) files: Option<PlanFiles>,
    pub(crate) secrets: crate::plan::secrets::Secrets,
    pub(crate) usage: UsageMeter,
}

impl StrategyRequest {
    /// A request like those that the executor makes, for trying a strategist on its own.
    pub fn new(plan_id: &str, spec: PlanSpec) -> Result<Self> {
        Ok(Self {
            plan_id: plan_id.parse()?,
            spec: Arc::new(spec),
            cancellation: CancellationToken::new(),
            sandbox: None,
            environment: Vec::new(),
            tools: ToolRunner::default(),
            access: Access::default(),
            files: None,
            secrets: crate::plan::secrets::Secrets::among(crate::store::secrets::inherited()),
            usage: UsageMeter::default(),
        })
    }

    /// Counts `usage` towards the plan's, whether or not a strategy comes of it.
    pub fn report_usage(&self, usage: Usage) {
        self.usage.add(usage);
    }

    /// The plan's `project_links`.
    pub fn resources(&self) -> &Value {
        &self.spec.project_links
    }
}

/// Turns a definition of done into steps. It changes nothing.
///
/// ```
/// use planloom::*;
///
/// struct OneStep;
///
/// #[async_trait]
/// impl StrategizeActor for OneStep {
///     async fn strategize(&self, request: &StrategyRequest) -> Result<Strategy, ActorError> {
///         Ok(Strategy::new([StrategyDecision::new("all", &request.spec.definition)]))
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let spec = PlanSpec::from_text("shop", "Open the shop");
/// let request = StrategyRequest::new("01900000-0000-7000-8000-000000000000", spec)?;
/// assert_eq!(OneStep.strategize(&request).await.unwrap().decisions[0].title, "Open the shop");
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait StrategizeActor: Send + Sync {
    /// Decides the plan's steps. A failure is retried as a step's would be.
    async fn strategize(&self, request: &StrategyRequest) -> Result<Strategy, ActorError>;
}

/// Carries out steps.
///
/// ```
/// use planloom::*;
///
/// struct Crier;
///
/// #[async_trait]
/// impl ExecuteActor for Crier {
///     async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
///         Ok(Outcome::new(attempt.step.title.to_uppercase()))
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let engine = Engine::builder(MemoryStore::default()).actor("crier", Crier).build();
/// let id = engine.create(PlanSpec::from_text("crier", "- Hear ye")).await?.id();
/// assert_eq!(engine.run(id).await?.output("1"), Some(&"HEAR YE".into()));
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait ExecuteActor: Send + Sync {
    /// Makes one attempt of one step. A panic here fails the attempt, and nothing else.
    ///
    /// An attempt that a crash cut short is made again, so key any outside effect on
    /// [`Attempt::idempotency_key`]. Once [`Attempt::cancellation`] fires, return an error promptly:
    /// the future is dropped two seconds later.
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError>;
}

#[async_trait]
impl<A: ExecuteActor + ?Sized> ExecuteActor for Arc<A> {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        A::execute(self, attempt).await
    }
}

/// A closure as an actor.
pub(crate) struct FnActor<F>(pub F);

#[async_trait]
impl<F, Work, T> ExecuteActor for FnActor<F>
where
    F: Fn(Attempt) -> Work + Send + Sync,
    Work: Future<Output = Result<T, ActorError>> + Send,
    T: serde::Serialize + 'static,
{
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        (self.0)(attempt.clone()).await.map(Outcome::of_any)
    }
}
