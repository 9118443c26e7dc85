//! Putting an executor together.

use std::sync::Arc;

use super::phases::PlanExecutor;
use crate::engine::{components::Components, verifier::Verifier};
use crate::{
    actor::{ExecuteActor, StrategizeActor, tool::ToolRunner},
    changeset::context::ExecutionContext,
    engine::{applier::Applier, gate::Gate, recovery::ErrorRecovery, service::LifecycleService},
    plan::error::{Error, Result},
};

/// Builds a [`PlanExecutor`].
#[derive(Default)]
#[must_use]
pub struct PlanExecutorBuilder {
    service: Option<Arc<dyn LifecycleService>>,
    components: Components,
}

impl PlanExecutor {
    /// Starts to build one. Only the lifecycle service is required.
    pub fn builder() -> PlanExecutorBuilder {
        PlanExecutorBuilder::default()
    }
}

impl PlanExecutorBuilder {
    /// Where plans are loaded from and recorded. Required.
    pub fn lifecycle_service(mut self, service: Arc<dyn LifecycleService>) -> Self {
        self.service = Some(service);
        self
    }

    /// Who decides the steps. With none, they are read from the plan's text.
    pub fn strategize_actor(mut self, actor: Arc<dyn StrategizeActor>) -> Self {
        self.components.strategist = Some(actor);
        self
    }

    /// Who carries them out. With none: the runtime actor if there is a context, and else the stub.
    pub fn execute_actor(mut self, actor: Arc<dyn ExecuteActor>) -> Self {
        self.components.actor = Some(actor);
        self
    }

    /// The plan's sandbox and changesets.
    pub fn execution_context(mut self, context: Arc<ExecutionContext>) -> Self {
        self.components.context = Some(context);
        self
    }

    /// The tools that actors may call.
    pub fn tool_runner(mut self, tools: ToolRunner) -> Self {
        self.components.tools = Some(tools);
        self
    }

    /// Who records failures and grants retries. With none, a step gets one attempt.
    pub fn error_recovery(mut self, recovery: Arc<dyn ErrorRecovery>) -> Self {
        self.components.recovery = Some(recovery);
        self
    }

    /// Adds a verifier of each step's work, after the built-in ones.
    pub fn verifier(mut self, verifier: Arc<dyn Verifier>) -> Self {
        self.components.verifiers.push(verifier);
        self
    }

    /// Who judges a gated plan.
    pub fn gate(mut self, gate: Arc<dyn Gate>) -> Self {
        self.components.gate = Some(gate);
        self
    }

    /// Who lands the work.
    pub fn applier(mut self, applier: Arc<dyn Applier>) -> Self {
        self.components.applier = Some(applier);
        self
    }

    /// The executor.
    pub fn build(self) -> Result<PlanExecutor> {
        let service = self.service.ok_or_else(|| {
            Error::validation("lifecycle_service is required")
                .with_hint("pass a StoreLifecycle, or a service of your own")
        })?;
        Ok(PlanExecutor { service, components: self.components })
    }
}
