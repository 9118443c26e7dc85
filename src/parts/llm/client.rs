//! The built-in [`Model`]: a provider's HTTP API, through genai.

use std::time::Duration;

use async_trait::async_trait;
use genai::{
    Client, ModelIden, WebConfig,
    adapter::AdapterKind,
    chat::{ChatMessage, ChatOptions, ChatRequest, ChatResponse, StopReason, Tool, ToolResponse},
    resolver::{AuthData, Endpoint},
};
use tokio::sync::OnceCell;
use tracing::{instrument::WithSubscriber, subscriber::NoSubscriber};

use super::{
    Chat, Model, ModelError, Reply, ToolCall, Turn, fault::classify, route::Route, salvage,
};
use crate::domain::{
    error::{Error, ErrorKind},
    record::{ActorError, Usage},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

type Keys = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// Calls Anthropic, OpenAI, Gemini, Ollama, or any OpenAI-compatible server.
///
/// ```
/// use planloom::{ModelClient, ToolRunner};
///
/// let tools = ToolRunner::default().with_model(ModelClient::new(|name| std::env::var(name).ok()));
/// ```
pub struct ModelClient {
    keys: Keys,
    /// Made on first use, since loading the system's certificates takes time.
    client: OnceCell<Client>,
}

impl ModelClient {
    /// `keys` is asked for `ANTHROPIC_API_KEY`, `OPENAI_API_KEY` or `GEMINI_API_KEY` at each request.
    pub fn new(keys: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { keys: Box::new(keys), client: OnceCell::new() }
    }

    fn key(&self, route: &Route) -> Result<Option<String>, Error> {
        let Some(name) = route.key_name() else { return Ok(None) };
        let key = (self.keys)(name).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let fault = match &key {
            None if route.needs_key => "is not set",
            Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => "is not a key",
            _ => return Ok(key),
        };
        Err(Error::new(ErrorKind::Environment, format!("{name} {fault}"))
            .with_hint(format!("set {name} to a key for {}, then resume the plan", route.name)))
    }

    async fn send(
        &self,
        route: &Route<'_>,
        key: Option<&str>,
        chat: &Chat,
    ) -> genai::Result<ChatResponse> {
        let web = WebConfig::default().with_connect_timeout(CONNECT_TIMEOUT);
        let build = async || Client::builder().with_web_config(web).build();
        let client = self.client.get_or_try_init(build).await?;
        let mut target =
            client.resolve_service_target(ModelIden::new(route.format, route.name)).await?;
        // Left alone, genai would look for the key in the environment.
        target.auth = AuthData::from_single(key.unwrap_or("none"));
        if let Some(url) = &chat.base_url {
            target.endpoint = Endpoint::from_owned(format!("{}/", url.trim_end_matches('/')));
        }
        // A reply that cannot be read has been paid for too, and only its body says how much.
        let options = ChatOptions::default().with_capture_raw_body(true);
        client.exec_chat(target, request(chat, route.format)?, Some(&options)).await
    }
}

#[async_trait]
impl Model for ModelClient {
    async fn reply(&self, chat: &Chat) -> Result<Reply, ModelError> {
        let failed = |error: Error| ModelError::Failed(error.into());
        let route = Route::of(&chat.model, chat.base_url.is_some()).map_err(failed)?;
        let key = self.key(&route).map_err(failed)?;
        // genai traces the body of an error, in which a server may quote the key.
        match self.send(&route, key.as_deref(), chat).with_subscriber(NoSubscriber::new()).await {
            Ok(response) => read(response).map_err(ModelError::Failed),
            Err(genai::Error::ChatResponseGeneration { response_body, .. })
                if let Some(reply) = salvage::reply(&response_body) =>
            {
                Ok(reply)
            }
            Err(error) => Err(classify(&error, &route, key.as_deref())),
        }
    }
}

fn request(chat: &Chat, format: AdapterKind) -> serde_json::Result<ChatRequest> {
    let mut messages = vec![ChatMessage::user(&chat.prompt)];
    for turn in &chat.turns {
        match turn {
            Turn::Correction(text) => messages.push(ChatMessage::user(text)),
            Turn::Calls(reply, results) => {
                messages.push(serde_json::from_value(reply.native.clone())?);
                let results = reply.calls.iter().zip(results).map(|(call, result)| {
                    ToolResponse::new(&call.id, result).with_fn_name(&call.name)
                });
                // Ollama's message holds one result, and Gemini wants them all in one.
                match format {
                    AdapterKind::Ollama => messages.extend(results.map(ChatMessage::from)),
                    _ => messages.push(results.collect::<Vec<_>>().into()),
                }
            }
        }
    }
    let tools = chat.tools.iter().map(|tool| {
        Tool::new(tool.name.as_str())
            .with_description(&tool.description)
            .with_schema(tool.schema.clone())
    });
    Ok(ChatRequest::new(messages).with_system(&chat.system).with_tools(tools))
}

fn read(response: ChatResponse) -> Result<Reply, ActorError> {
    if let Some(StopReason::ContentFilter(reason)) = &response.stop_reason {
        return Err(ActorError::failed(format!("the provider withheld the reply: {reason}"))
            .permanent()
            .with_hint("reword the step, or choose another model"));
    }
    let count = |tokens: Option<i32>| tokens.and_then(|it| it.try_into().ok()).unwrap_or(0);
    let calls = response.tool_calls().into_iter();
    Ok(Reply {
        calls: calls
            .map(|call| ToolCall::new(&call.call_id, &call.fn_name, call.fn_arguments.clone()))
            .collect(),
        text: response.texts().join("\n"),
        usage: Usage::new(
            count(response.usage.prompt_tokens),
            count(response.usage.completion_tokens),
        ),
        is_cut_off: response.stop_reason.as_ref().is_some_and(StopReason::is_max_tokens),
        native: serde_json::to_value(response.into_assistant_message_for_tool_use())?,
    })
}
