//! The built-in actor, which runs a step's commands or gives its prompt to an agent.

use async_trait::async_trait;
use serde_json::json;

use super::{Attempt, ExecuteActor, agent::AgentRequest, notes, tool::SHELL};
#[cfg(feature = "models")]
use crate::plan::error::{Error, ErrorKind};
use crate::plan::record::{ActorError, Outcome, PlanSpec};

/// Hands a step's `shell:` lines to the tool named `shell`.
///
/// Any other step goes to the agent or model that it names, and otherwise to the tool named `agent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct RuntimeActor;

impl RuntimeActor {
    /// The name that an [`Engine`](crate::Engine) knows it by, once it has tools.
    pub const NAME: &str = PlanSpec::RUNTIME_ACTOR;

    /// Gives `prompt` to the first agent that takes the step, or else to the tool named `agent`.
    pub(super) async fn ask(attempt: &Attempt, prompt: String) -> Result<Outcome, ActorError> {
        let request = AgentRequest {
            prompt: &prompt,
            settings: &attempt.spec.settings,
            step: &attempt.step,
            checks: attempt.checks().collect(),
            documents: attempt.files.as_ref().map(|files| files.0.as_path()),
            tools: &attempt.tools.tools,
            context: attempt.tool_context(),
            report_activity: &|activity| attempt.report_activity(activity),
        };
        if let Some(agent) = attempt.tools.agents.iter().find(|agent| agent.takes(&request)) {
            return agent.ask(&request).await;
        }
        #[cfg(feature = "models")]
        if let Some(name) = request.direct_model() {
            let message = format!("the ToolRunner has no model to call as {name}");
            let error = Error::new(ErrorKind::Environment, message)
                .with_hint("add one with `ToolRunner::with_model`, then resume the plan");
            return Err(error.into());
        }
        request.call_agent_tool().await
    }

    /// Has an agent carry out the attempt's step, and keeps the notes that it leaves.
    async fn ask_for_step(attempt: &Attempt) -> Result<Outcome, ActorError> {
        let prompt = attempt.prompt();
        let mut attempt = attempt.clone();
        if let Some(fallback) = attempt.fallback.take() {
            attempt.step.agent = fallback.agent;
            attempt.step.model = fallback.model;
        }
        let earlier_notes = match &attempt.last_failure {
            Some(failure) if attempt.goes_on => failure.notes.clone(),
            _ => Vec::new(),
        };
        match Self::ask(&attempt, prompt.clone()).await {
            Ok(mut outcome) => {
                notes::take_from_output(&mut outcome, &prompt);
                notes::keep_earlier(&mut outcome, earlier_notes);
                Ok(outcome)
            }
            Err(mut error) => {
                error.failure.notes = earlier_notes;
                Err(error)
            }
        }
    }
}

#[async_trait]
impl ExecuteActor for RuntimeActor {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        if attempt.step.shell.is_empty() {
            return Self::ask_for_step(attempt).await;
        }
        let mut outcome = Outcome::default();
        for command in &attempt.step.shell {
            outcome.output = attempt.call_tool(SHELL, json!({ "command": command })).await?;
            outcome.tool_calls += 1;
        }
        Ok(outcome)
    }
}
