//! The `Agent` trait: whoever carries out a step from its prompt.

use std::path::Path;

use async_trait::async_trait;
use serde_json::json;

use super::tool::{AGENT, ToolContext, ToolSet};
use crate::plan::{
    decision::StrategyDecision,
    record::{ActorError, Outcome, Settings},
};

/// One way to have a prompt carried out. A [`ToolRunner`](crate::ToolRunner) holds those that the host allows.
#[async_trait]
pub(crate) trait Agent: Send + Sync {
    /// Whether the step or the settings choose this agent.
    fn takes(&self, request: &AgentRequest<'_>) -> bool;

    /// Carries out the request's prompt.
    async fn ask(&self, request: &AgentRequest<'_>) -> Result<Outcome, ActorError>;
}

/// A prompt, with the parts of its attempt that an agent needs.
#[cfg_attr(not(feature = "models"), allow(dead_code))]
pub(crate) struct AgentRequest<'a> {
    pub(crate) prompt: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) step: &'a StrategyDecision,
    /// The commands that must succeed once the step is carried out.
    pub(crate) checks: Vec<&'a String>,
    /// The folder that holds the plan's documents, if the plan has files.
    pub(crate) documents: Option<&'a Path>,
    /// The host's tools.
    pub(crate) tools: &'a ToolSet,
    pub(crate) context: ToolContext,
    /// Tells whoever watches the step what it is doing now.
    pub(crate) report_activity: &'a (dyn Fn(&str) + Sync),
}

#[cfg_attr(not(feature = "models"), allow(dead_code))]
impl<'a> AgentRequest<'a> {
    /// The preset that the step names, or else the one that the settings name.
    pub(crate) fn preset_name(&self) -> Option<&'a str> {
        self.step.agent.as_deref().or(self.settings.agent.as_deref())
    }

    /// The model to call directly. There is none if a preset or a command is to have the step.
    pub(crate) fn direct_model(&self) -> Option<&'a str> {
        if self.preset_name().is_some() || self.settings.agent_cmd.is_some() {
            return None;
        }
        self.step.model.as_deref().or(self.settings.model.as_deref())
    }

    /// Passes the prompt to the host's tool named `agent`.
    pub(crate) async fn call_agent_tool(&self) -> Result<Outcome, ActorError> {
        let input = json!({ "prompt": self.prompt, "command": self.settings.agent_cmd });
        let output = self.tools.call(AGENT, input, &self.context).await?;
        Ok(Outcome { tool_calls: 1, ..Outcome::new(output) })
    }
}
