//! The methods by which a host gives its actors the built-in tools and agents.

use super::{
    command::{AgentTool, CommandAgent, ShellTool},
    preset::PresetAgent,
};
#[cfg(feature = "models")]
use super::{conversation::ModelAgent, files::add_file_tools, model::Model};
use crate::actor::tool::ToolRunner;

impl ToolRunner {
    /// Adds the `shell` and `agent` tools, and so allows plans to run commands and agent programs.
    #[must_use]
    pub fn with_commands(self) -> Self {
        self.with(ShellTool).with(AgentTool).with_agent(CommandAgent).with_agent(PresetAgent)
    }

    /// Lets a plan that names a model, and no agent, have `model` carry out its steps.
    #[cfg(feature = "models")]
    #[must_use]
    pub fn with_model(self, model: impl Model + 'static) -> Self {
        self.with_agent(ModelAgent(Box::new(model)))
    }

    /// Adds `read`, `write`, `edit`, `delete`, `list` and `search`, for an actor of your own.
    ///
    /// They keep inside the sandbox and out of `.git`. A model has them without this.
    #[cfg(feature = "models")]
    #[must_use]
    pub fn with_files(mut self) -> Self {
        add_file_tools(&mut self.tools);
        self
    }
}

#[cfg(test)]
#[cfg(feature = "models")]
mod tests {
    use std::sync::Arc;

    use async_trait::async_trait;
    use serde_json::Value;

    use super::*;
    use crate::{
        actor::{
            Attempt, ExecuteActor, RuntimeActor,
            tool::{AGENT, Tool, ToolContext},
        },
        agent::model::{Chat, ModelError, Reply},
        plan::{
            decision::StrategyDecision,
            record::{ActorError, Outcome, Settings},
        },
    };

    /// A model, or a tool named `agent`, that always gives this answer.
    struct Answers(&'static str);

    #[async_trait]
    impl Model for Answers {
        async fn reply(&self, _: &Chat) -> Result<Reply, ModelError> {
            Ok(Reply::new(self.0, Vec::new()))
        }
    }

    #[async_trait]
    impl Tool for Answers {
        fn name(&self) -> &str {
            AGENT
        }

        async fn call(&self, _: Value, _: &ToolContext) -> Result<Value, ActorError> {
            Ok(self.0.into())
        }
    }

    async fn execute(tools: ToolRunner, settings: Settings) -> Result<Outcome, ActorError> {
        let step = StrategyDecision::new("1", "Answer");
        let mut attempt = Attempt::new("01900000-0000-7000-8000-000000000000", step).unwrap();
        attempt.tools = tools;
        Arc::make_mut(&mut attempt.spec).settings = settings;
        RuntimeActor.execute(&attempt).await
    }

    fn naming_a_model() -> Settings {
        Settings { model: Some("small".into()), ..Settings::default() }
    }

    #[tokio::test]
    async fn a_command_goes_before_a_model_and_through_the_hosts_own_tool() {
        let tools = ToolRunner::default()
            .with_commands()
            .with(Answers("tool"))
            .with_model(Answers("model"));
        let settings = Settings { agent_cmd: Some("true".into()), ..naming_a_model() };
        assert_eq!(execute(tools, settings).await.unwrap().output, "tool");
    }

    #[tokio::test]
    async fn a_second_model_replaces_the_first() {
        let tools =
            ToolRunner::default().with_model(Answers("first")).with_model(Answers("second"));
        assert_eq!(execute(tools, naming_a_model()).await.unwrap().summary(), Some("second"));
    }

    #[tokio::test]
    async fn a_host_with_no_model_is_told_to_add_one() {
        let tools = ToolRunner::default().with_commands();
        let error = execute(tools, naming_a_model()).await.unwrap_err();
        assert!(error.failure().hint.contains("with_model"), "{error}");
    }
}
