//! The `Model` trait, and the messages that pass through it.

use async_trait::async_trait;
use serde_json::Value;

use crate::plan::record::{ActorError, Usage};

/// Something that can continue a chat. Give it to [`ToolRunner::with_model`](crate::ToolRunner::with_model).
///
/// ```
/// use planloom::*;
///
/// struct Parrot;
///
/// #[async_trait]
/// impl Model for Parrot {
///     async fn reply(&self, chat: &Chat) -> Result<Reply, ModelError> {
///         Ok(Reply::new(format!("I am {}", chat.model), Vec::new()))
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let step = StrategyDecision::new("1", "Say who you are");
/// let mut attempt = Attempt::new("01900000-0000-7000-8000-000000000000", step)?;
/// attempt.step.model = Some("Polly".into());
/// attempt.tools = ToolRunner::default().with_model(Parrot);
/// assert_eq!(RuntimeActor.execute(&attempt).await.unwrap().summary(), Some("I am Polly"));
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait Model: Send + Sync {
    /// The next reply. The future is dropped if the attempt is stopped.
    async fn reply(&self, chat: &Chat) -> Result<Reply, ModelError>;
}

/// All that a model is shown.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Chat {
    /// The model that the step or the settings name.
    pub model: String,
    /// The server that the settings name.
    pub base_url: Option<String>,
    /// The standing instructions.
    pub system: String,
    /// The work to do.
    pub prompt: String,
    /// The tools that it may call.
    pub tools: Vec<ToolOffer>,
    /// What has happened since the prompt, oldest first.
    pub turns: Vec<Turn>,
}

/// A tool, as a model is told of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ToolOffer {
    /// The name that it is called by.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its input.
    pub schema: Value,
}

/// One exchange of a chat.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Turn {
    /// A reply that called tools, and the result of each call, in order.
    Calls(Reply, Vec<String>),
    /// What the model was told in answer to a reply that could not be used.
    Correction(String),
}

/// What a model said. One that calls no tool is its final message.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Its words.
    pub text: String,
    /// The tools that it wants called.
    pub calls: Vec<ToolCall>,
    /// What this one reply consumed.
    pub usage: Usage,
    /// Whether it stopped at the limit on its length.
    pub is_cut_off: bool,
    /// Whatever else the [`Model`] must send back with it, such as signed reasoning.
    pub native: Value,
}

impl Reply {
    /// A reply of these words and these calls.
    pub fn new(text: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        Self { text: text.into(), calls, ..Self::default() }
    }
}

/// A model's request to call a tool.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ToolCall {
    /// What the model knows the result by.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its input.
    pub input: Value,
}

impl ToolCall {
    /// A call of the tool `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, input: Value) -> Self {
        Self { id: id.into(), name: name.into(), input }
    }
}

/// Why there is no reply, in terms of what to do about it.
#[derive(Debug)]
#[non_exhaustive]
pub enum ModelError {
    /// Wait and ask again. If it lasts, the attempt fails with this error.
    Busy(ActorError),
    /// The chat is too long, so ask again with less of it.
    ContextFull,
    /// The reply could not be read, so tell the model this cause. It still consumed this much.
    Malformed(String, Usage),
    /// The attempt fails with this error.
    Failed(ActorError),
}
