//! The built-in [`Model`]: a provider's HTTP API, through genai.

use std::time::Duration;

use async_trait::async_trait;
use genai::{
    Client, ModelIden, WebConfig,
    adapter::AdapterKind,
    chat::{
        ChatMessage, ChatOptions, ChatRequest, ChatResponse, ReasoningEffort, StopReason, Tool,
        ToolResponse,
    },
    resolver::{AuthData, Endpoint},
};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tracing::{instrument::WithSubscriber, subscriber::NoSubscriber};

use super::{Chat, Model, ModelError, Reply, ToolCall, Turn, fault, route::Route, salvage};
use crate::plan::{
    error::{Error, ErrorKind},
    record::{ActorError, Usage},
    text::excerpt,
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
        let (name, overrides) = exact_name(route);
        let mut target = client.resolve_service_target(ModelIden::new(route.format, name)).await?;
        // Left alone, genai would look for the key in the environment.
        target.auth = AuthData::from_single(key.unwrap_or("none"));
        if let Some(url) = &chat.base_url {
            target.endpoint = Endpoint::from_owned(format!("{}/", url.trim_end_matches('/')));
        }
        // A reply that cannot be read has been paid for too, and only its body says how much.
        let mut options = ChatOptions::default().with_capture_raw_body(true);
        options.extra_body = overrides;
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
        let sent =
            self.send(&route, key.as_deref(), chat).with_subscriber(NoSubscriber::new()).await;
        let body = match &sent {
            Ok(response) => response.captured_raw_body.as_ref(),
            Err(genai::Error::ChatResponseGeneration { response_body, .. }) => {
                Some(&**response_body)
            }
            Err(_) => None,
        };
        if let Some(error) = body.and_then(|body| fault::in_body(body, &route, key.as_deref())) {
            return Err(error);
        }
        match sent {
            Ok(response) => read(response).map_err(ModelError::Failed),
            Err(genai::Error::ChatResponseGeneration { response_body, .. })
                if let Some(reply) = salvage::reply(&response_body) =>
            {
                Ok(reply)
            }
            Err(error) => Err(fault::classify(&error, &route, key.as_deref())),
        }
    }
}

/// The name to give genai, and the fields to override, so that the server gets the name as it is.
///
/// genai takes an ending such as `-max` for a level of reasoning, and cuts it off.
fn exact_name(route: &Route) -> (String, Option<Value>) {
    let name = route.name;
    let (level, _) = ReasoningEffort::from_model_name(name);
    match route.format {
        _ if level.is_none() => (name.to_owned(), None),
        AdapterKind::Ollama => (name.to_owned(), None),
        // Here the name is in the URL, so genai gets one more ending to cut, whose level is dropped.
        AdapterKind::Gemini => (format!("{name}-low"), Some(json!({ "generationConfig": {} }))),
        _ => (format!("{name}-model"), Some(json!({ "model": name }))),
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
    let count = |tokens: Option<i32>| tokens.and_then(|it| it.try_into().ok()).unwrap_or(0);
    let usage =
        Usage::new(count(response.usage.prompt_tokens), count(response.usage.completion_tokens));
    let calls: Vec<_> = response
        .tool_calls()
        .into_iter()
        .map(|call| ToolCall::new(&call.call_id, &call.fn_name, call.fn_arguments.clone()))
        .collect();
    if let Some(mut error) = bad_ending(response.stop_reason.as_ref(), !calls.is_empty()) {
        error.failure.usage = Some(usage);
        return Err(error);
    }
    Ok(Reply {
        calls,
        text: response.texts().join("\n"),
        usage,
        is_cut_off: response.stop_reason.as_ref().is_some_and(StopReason::is_max_tokens),
        native: serde_json::to_value(response.into_assistant_message_for_tool_use())?,
    })
}

/// An error, unless the finish reason is one that is known to mean a whole reply.
fn bad_ending(reason: Option<&StopReason>, has_calls: bool) -> Option<ActorError> {
    /// How some servers of open models spell `stop`.
    const ALSO_COMPLETE: [&str; 3] = ["eos", "eos_token", "end"];
    let how = match reason {
        Some(StopReason::Completed(_) | StopReason::StopSequence(_) | StopReason::MaxTokens(_)) => {
            return None;
        }
        Some(StopReason::ToolCall(_)) | None if has_calls => return None,
        Some(StopReason::Other(reason)) if ALSO_COMPLETE.contains(&reason.as_str()) => return None,
        Some(StopReason::ContentFilter(reason)) => {
            let error = ActorError::failed(format!("the provider withheld the reply: {reason}"));
            return Some(error.permanent().with_hint("reword the step, or choose another model"));
        }
        Some(reason) => format!("the finish reason {:?}", excerpt(reason.raw())),
        None => "no finish reason".to_owned(),
    };
    Some(ActorError::failed(format!("the model's reply broke off, with {how}")))
}
