//! The actor that the command line runs on.

use async_trait::async_trait;
use serde_json::json;

use super::{
    Attempt, ExecuteActor,
    tool::{AGENT, SHELL},
};
use crate::plan::record::{ActorError, Outcome, PlanSpec};

/// Hands a step's `shell:` lines to the tool named `shell`, and any other step to the tool named `agent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct RuntimeActor;

impl RuntimeActor {
    /// The name that an [`Engine`](crate::Engine) knows it by, once it has tools.
    pub const NAME: &str = PlanSpec::RUNTIME_ACTOR;

    /// Has whoever the step or the settings name answer `prompt`.
    pub(super) async fn ask(attempt: &Attempt, prompt: String) -> Result<Outcome, ActorError> {
        #[cfg(feature = "git")]
        if let Some(call) = crate::agent::preset::Call::of(&attempt.spec.settings, &attempt.step)? {
            return crate::agent::preset::ask(&call, attempt, &prompt).await;
        }
        #[cfg(feature = "models")]
        if let Some(model) = crate::agent::conversation::chosen_model(attempt) {
            return crate::agent::conversation::converse(attempt, model, prompt).await;
        }
        let input = json!({ "prompt": prompt, "command": attempt.spec.settings.agent_cmd });
        Ok(Outcome { tool_calls: 1, ..Outcome::new(attempt.call_tool(AGENT, input).await?) })
    }
}

#[async_trait]
impl ExecuteActor for RuntimeActor {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        if attempt.step.shell.is_empty() {
            return Self::ask(attempt, attempt.prompt()).await;
        }
        let mut outcome = Outcome::default();
        for command in &attempt.step.shell {
            outcome.output = attempt.call_tool(SHELL, json!({ "command": command })).await?;
            outcome.tool_calls += 1;
        }
        Ok(outcome)
    }
}
