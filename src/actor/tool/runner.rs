//! What a host has allowed its actors to use: tools and agents.

use std::{fmt, sync::Arc};

use serde_json::Value;

use super::{
    definition::{Tool, ToolContext},
    set::ToolSet,
};
use crate::{
    actor::agent::Agent,
    plan::{
        id::{PlanId, StepKey},
        record::ActorError,
    },
};

/// The tools that a host has given its actors. [`Tool`] has an example.
#[derive(Clone, Default)]
pub struct ToolRunner {
    pub(crate) tools: ToolSet,
    /// In the order that they are offered a step.
    pub(crate) agents: Arc<Vec<Arc<dyn Agent>>>,
    pub(crate) watcher: Option<Arc<Watcher>>,
}

type Watcher = dyn Fn(PlanId, &StepKey, &str) + Send + Sync;

impl ToolRunner {
    /// Adds `tool`, in place of any other of its name.
    #[must_use]
    pub fn with(mut self, tool: impl Tool + 'static) -> Self {
        self.tools.insert(Arc::new(tool));
        self
    }

    /// Adds `agent` ahead of the others, so that it replaces any that takes the same steps.
    #[cfg(feature = "git")]
    pub(crate) fn with_agent(mut self, agent: impl Agent + 'static) -> Self {
        Arc::make_mut(&mut self.agents).insert(0, Arc::new(agent));
        self
    }

    /// Tells `watcher` what each running step [says](crate::Attempt::report_activity) it is doing.
    #[must_use]
    pub fn on_activity(
        self,
        watcher: impl Fn(PlanId, &StepKey, &str) + Send + Sync + 'static,
    ) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self }
    }

    /// The tools, by name.
    pub fn discover(&self) -> impl ExactSizeIterator<Item = &dyn Tool> {
        self.tools.iter().map(|tool| tool.as_ref() as &dyn Tool)
    }

    /// Calls the tool named `name`.
    pub async fn call(
        &self,
        name: &str,
        input: Value,
        context: &ToolContext,
    ) -> Result<Value, ActorError> {
        self.tools.call(name, input, context).await
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tools.get(name).is_some()
    }
}

impl fmt::Debug for ToolRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.discover().map(Tool::name)).finish()
    }
}
