//! The `Tool` trait, and the context that a tool is called with.

use std::{ffi::OsString, path::PathBuf};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::plan::{
    id::{PlanId, StepKey},
    record::ActorError,
};
#[cfg(feature = "git")]
use crate::{
    changeset::sandbox::Access,
    plan::{record::SandboxSettings, secrets::Secrets},
};

/// The tool that runs `shell:` and `check:` lines. It takes `{"command"}`.
pub(crate) const SHELL: &str = "shell";
/// The tool that carries out any other step. It takes `{"prompt", "command"}`.
pub(crate) const AGENT: &str = "agent";

/// Holds, as JSON, the value of the signal that a step waited for.
pub(crate) const SIGNAL_VARIABLE: &str = "PLANLOOM_SIGNAL";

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
    pub(crate) secrets: Secrets,
    #[cfg(feature = "git")]
    pub(crate) confinement: SandboxSettings,
    #[cfg(feature = "git")]
    pub(crate) access: Access,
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

    /// Runs the tool on `input`.
    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError>;
}
