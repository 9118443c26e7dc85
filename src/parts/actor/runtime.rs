//! The actor that the command line runs on.

use async_trait::async_trait;
use serde_json::json;

use super::{Attempt, ExecuteActor};
use crate::{
    domain::record::{ActorError, Outcome, PlanSpec},
    parts::tool::{AGENT, SHELL},
};

/// Hands a step's `shell:` lines to the tool named `shell`, and any other step to the tool named `agent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct RuntimeActor;

impl RuntimeActor {
    /// The name that an [`Engine`](crate::Engine) knows it by, once it has tools.
    pub const NAME: &str = PlanSpec::RUNTIME_ACTOR;
}

#[async_trait]
impl ExecuteActor for RuntimeActor {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let mut outcome = Outcome::default();
        if attempt.step.shell.is_empty() {
            let input =
                json!({ "prompt": attempt.prompt(), "command": attempt.spec.settings.agent_cmd });
            outcome.output = attempt.call_tool(AGENT, input).await?;
            outcome.tool_calls += 1;
        }
        for command in &attempt.step.shell {
            outcome.output = attempt.call_tool(SHELL, json!({ "command": command })).await?;
            outcome.tool_calls += 1;
        }
        Ok(outcome)
    }
}
