//! The things that an actor can do, each by name and with a JSON input.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::plan::{
    error::ErrorKind,
    id::{PlanId, StepKey},
    record::ActorError,
};

/// The tool that runs `shell:` and `check:` lines. It takes `{"command"}`.
pub(crate) const SHELL: &str = "shell";
/// The tool that carries out any other step. It takes `{"prompt", "command"}`.
pub(crate) const AGENT: &str = "agent";

/// The attempt that a tool is called in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ToolContext {
    /// The plan.
    pub plan_id: PlanId,
    /// The step.
    pub step: StepKey,
    /// Which attempt of that step, from 1.
    pub attempt: u32,
    /// The folder to work in, if the plan has files.
    pub sandbox: Option<PathBuf>,
    /// The variables that a command in that folder must get, on top of the inherited ones.
    pub environment: Vec<(String, OsString)>,
    /// The file that the attempt's output is appended to.
    pub log: Option<PathBuf>,
    /// Whether changes to the sandbox will be discarded.
    pub read_only: bool,
    /// Fires when the attempt must stop.
    pub cancellation: CancellationToken,
    #[cfg(feature = "git")]
    pub(crate) secrets: crate::plan::secrets::Secrets,
}

/// Something that an actor can do.
///
/// ```
/// use planloom::*;
/// use serde_json::{Value, json};
///
/// struct Double;
///
/// #[async_trait]
/// impl Tool for Double {
///     fn name(&self) -> &str {
///         "double"
///     }
///
///     async fn call(&self, input: Value, _: &ToolContext) -> Result<Value, ActorError> {
///         Ok(json!(2.0 * serde_json::from_value::<f64>(input)?))
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let step = StrategyDecision::new("1", "Double the order");
/// let mut attempt = Attempt::new("01900000-0000-7000-8000-000000000000", step)?;
/// attempt.tools = ToolRunner::default().with(Double);
/// assert_eq!(attempt.call_tool("double", json!(21)).await.unwrap(), 42.0);
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait Tool: Send + Sync {
    /// The name that it is called by.
    fn name(&self) -> &str;

    /// What it does, for a model to read.
    fn description(&self) -> &str {
        ""
    }

    /// The JSON Schema of its input, for a model to read. The tool itself must check what it is given.
    fn schema(&self) -> Value {
        json!({ "type": "object", "properties": {} })
    }

    /// Does it.
    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError>;
}

/// The tools that a host has given its actors. [`Tool`] has an example.
#[derive(Clone, Default)]
pub struct ToolRunner {
    pub(crate) tools: Arc<BTreeMap<String, Arc<dyn Tool>>>,
    #[cfg(feature = "models")]
    pub(crate) model: Option<Arc<dyn crate::agent::model::Model>>,
    pub(crate) watcher: Option<Arc<Watcher>>,
}

type Watcher = dyn Fn(PlanId, &StepKey, &str) + Send + Sync;

impl ToolRunner {
    /// Adds `tool`, in place of any other of its name.
    #[must_use]
    pub fn with(mut self, tool: impl Tool + 'static) -> Self {
        Arc::make_mut(&mut self.tools).insert(tool.name().to_owned(), Arc::new(tool));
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
        self.tools.values().map(AsRef::as_ref)
    }

    /// Calls the tool named `name`.
    pub async fn call(
        &self,
        name: &str,
        input: Value,
        context: &ToolContext,
    ) -> Result<Value, ActorError> {
        self.find(name)?.call(input, context).await
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Arc<dyn Tool>, ActorError> {
        self.tools.get(name).ok_or_else(|| {
            ActorError::of_kind(
                ErrorKind::Environment,
                format!("the ToolRunner has no tool named {name:?}"),
            )
            .with_hint("give the engine that tool, then resume the plan")
        })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }
}

impl std::fmt::Debug for ToolRunner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.tools.keys()).finish()
    }
}
