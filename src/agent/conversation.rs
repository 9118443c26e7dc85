//! The model loop: ask the model, call the tools that it names, and ask again.

use std::{io::Write, time::Duration};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    command,
    model::{Chat, Model, ModelError, Reply, ToolCall, ToolOffer, Turn},
    offer::tools_for_model,
    tool_result::shortened,
};
use crate::{
    actor::{
        agent::{Agent, AgentRequest},
        marker::blocked_reason,
        tool::ToolSet,
    },
    plan::{
        error::Error,
        record::{ActorError, ExceptionType, Outcome, Usage},
        retry::{Retry, RetryPolicy},
        text::excerpt,
    },
    store::private,
};

const MAX_TURNS: usize = 100;
const MAX_CALLS_PER_TURN: usize = 32;
/// How many unusable replies in a row are answered with a correction.
const MAX_CORRECTIONS: usize = 3;
/// How often a busy server is asked again, which keeps the work so far and spends none of the step's retries.
const MAX_WAITS: u32 = 4;
/// A server that asks for longer ends the attempt, so that the wait is on the record.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

const SYSTEM: &str = "You work on a software project, unattended, through the tools that you are given. \
    Paths are relative to the project's folder. Read a file before you change it. When the work is done, \
    reply without calling a tool: that message is kept as your answer, so say in it what you did or found.";
const TURNS_DROPPED: &str = "Your earliest tool calls were dropped to make room. The changes that they made are in the files.";

/// The agent for steps that name a model, and no preset or command.
pub(super) struct ModelAgent(pub(super) Box<dyn Model>);

#[async_trait]
impl Agent for ModelAgent {
    fn takes(&self, request: &AgentRequest<'_>) -> bool {
        request.direct_model().is_some()
    }

    async fn ask(&self, request: &AgentRequest<'_>) -> Result<Outcome, ActorError> {
        if request.context.log.is_some() {
            command::save_prompt(request.prompt, &request.context)?;
        }
        let mut conversation = Conversation::new(request);
        let ended = conversation.run(self.0.as_ref()).await;
        let usage = conversation.usage.map(|usage| usage.priced(request.settings.price));
        match ended {
            Ok(summary) => Ok(Outcome {
                output: json!({ "summary": summary }),
                tool_calls: conversation.tool_calls,
                usage,
                denied: conversation.denied,
                ..Outcome::default()
            }),
            Err(mut error) => {
                error.failure.usage = usage;
                Err(error)
            }
        }
    }
}

struct Conversation<'a> {
    request: &'a AgentRequest<'a>,
    /// The tools that the model is offered.
    tools: ToolSet,
    chat: Chat,
    usage: Option<Usage>,
    tool_calls: u64,
    denied: Vec<String>,
}

impl<'a> Conversation<'a> {
    fn new(request: &'a AgentRequest<'a>) -> Self {
        let tools = tools_for_model(request);
        let offers = tools.iter().map(|tool| ToolOffer {
            name: tool.name().to_owned(),
            description: tool.description().to_owned(),
            schema: tool.schema(),
        });
        let chat = Chat {
            model: request.direct_model().unwrap_or_default().to_owned(),
            base_url: request.settings.base_url.clone(),
            system: SYSTEM.to_owned(),
            prompt: request.prompt.to_owned(),
            tools: offers.collect(),
            turns: Vec::new(),
        };
        Self { request, tools, chat, usage: None, tool_calls: 0, denied: Vec::new() }
    }

    /// Runs the loop, and returns the model's final message.
    async fn run(&mut self, model: &dyn Model) -> Result<String, ActorError> {
        let cancellation = &self.request.context.cancellation;
        let mut corrections = 0;
        self.log(&format!("[model] {}", self.chat.model))?;
        for _ in 0..MAX_TURNS {
            let asked = cancellation.run_until_cancelled(self.ask(model)).await;
            match asked.ok_or_else(stopped)?? {
                Ok(reply) if reply.calls.is_empty() => {
                    let message = self.mask_secrets(&reply.text);
                    self.log(&message)?;
                    return match blocked_reason(&message, &self.chat.prompt) {
                        Some(reason) => Err(ActorError::blocked(reason)),
                        None => Ok(message),
                    };
                }
                Ok(reply) => {
                    let mut results = Vec::new();
                    for call in &reply.calls {
                        results.push(self.call(call).await?);
                    }
                    self.chat.turns.push(Turn::Calls(reply, results));
                    corrections = 0;
                }
                Err(Unusable(fault)) if corrections == MAX_CORRECTIONS => {
                    return Err(ActorError::failed(format!("the model's reply {fault}")));
                }
                Err(Unusable(fault)) => {
                    let correction =
                        format!("Your reply {fault}. None of it was used, so answer again.");
                    self.log(&format!("[correction] {correction}"))?;
                    self.chat.turns.push(Turn::Correction(correction));
                    corrections += 1;
                }
            }
        }
        Err(ActorError::failed(format!("the model had not finished after {MAX_TURNS} turns"))
            .with_hint("split the step, or choose a stronger model"))
    }

    /// The next reply. It waits for a busy server, and drops old turns if the context is full.
    async fn ask(&mut self, model: &dyn Model) -> Result<Result<Reply, Unusable>, ActorError> {
        let mut busy_replies = 0;
        loop {
            match model.reply(&self.chat).await {
                Ok(reply) => {
                    Usage::add_to(&mut self.usage, Some(reply.usage));
                    return Ok(usable(reply));
                }
                Err(ModelError::Malformed(cause, usage)) => {
                    Usage::add_to(&mut self.usage, Some(usage));
                    let rule = "the arguments of each call must be one JSON object";
                    return Ok(Err(Unusable(format!("could not be read ({cause}); {rule}"))));
                }
                Err(ModelError::ContextFull) => self.drop_old_turns()?,
                Err(ModelError::Failed(error)) => {
                    Usage::add_to(&mut self.usage, error.failure.usage);
                    return Err(error);
                }
                Err(ModelError::Busy(error)) => {
                    busy_replies += 1;
                    self.wait_while_busy(error, busy_replies).await?;
                }
            }
        }
    }

    /// Waits after the `count`th busy reply in a row. Fails if that is too many, or the wait too long.
    async fn wait_while_busy(&self, error: ActorError, count: u32) -> Result<(), ActorError> {
        let backoff = RetryPolicy::new(MAX_WAITS, self.request.settings.retry.first_delay);
        let asked = match error.failure.retry {
            Retry::After(wait) | Retry::Postponed(wait) => wait,
            Retry::Allowed | Retry::Never => Duration::ZERO,
        };
        if asked <= LONGEST_WAIT
            && let Some(wait) = backoff.delay(count, Retry::After(asked), 0.0)
        {
            self.log(&format!("[waiting {wait:?}] {error}"))?;
            tokio::time::sleep(wait).await;
            return Ok(());
        }
        if let Retry::Postponed(_) = error.failure.retry {
            let shortest = backoff.rate_limit_wait(self.request.context.attempt);
            return Err(error.postponed(asked.max(shortest)).agent_unavailable());
        }
        Err(error)
    }

    /// Drops the older half of the turns.
    fn drop_old_turns(&mut self) -> Result<(), ActorError> {
        let older = self.chat.turns.len() / 2;
        if older == 0 {
            return Err(ActorError::failed("the step does not fit in the model's context")
                .permanent()
                .with_hint("split the step, or choose a model with a larger context"));
        }
        self.chat.turns.drain(..older);
        self.chat.system = format!("{SYSTEM} {TURNS_DROPPED}");
        Ok(self.log(&format!("[context full] turns dropped: {older}"))?)
    }

    /// Calls a tool, and returns the text for the model. Most errors go to the model too, to correct.
    async fn call(&mut self, call: &ToolCall) -> Result<String, ActorError> {
        if self.request.context.cancellation.is_cancelled() {
            return Err(stopped());
        }
        self.tool_calls += 1;
        let shown = excerpt(&self.mask_secrets(&format!("{} {}", call.name, call.input)));
        self.log(&format!("[tool {}] {shown}", self.tool_calls))?;
        let context = &self.request.context;
        let result = match self.tools.call(&call.name, call.input.clone(), context).await {
            Ok(Value::String(text)) if text.is_empty() => "[nothing]".to_owned(),
            Ok(Value::String(text)) => text,
            Ok(other) => other.to_string(),
            Err(error) if error.failure.kind.needs_a_person() => return Err(error),
            Err(error) => {
                if error.failure.exception_type == ExceptionType::Denied
                    && !self.denied.contains(&shown)
                {
                    self.denied.push(shown);
                }
                self.log(&format!("[error] {}", excerpt(&error.failure.message)))?;
                format!("error: {error}\n{}", error.failure.output)
            }
        };
        Ok(shortened(self.mask_secrets(&result)))
    }

    fn mask_secrets(&self, text: &str) -> String {
        self.request.context.secrets.hide(text.as_bytes())
    }

    /// Shows `line` as the step's activity, and logs it.
    fn log(&self, line: &str) -> Result<(), Error> {
        let line = self.mask_secrets(line);
        (self.request.report_activity)(&line);
        let Some(log) = &self.request.context.log else { return Ok(()) };
        let written = private::append(log).and_then(|mut file| writeln!(file, "{line}"));
        written.map_err(Error::io("write", log))
    }
}

/// What is wrong with a reply. It reads as the end of "the reply …".
struct Unusable(String);

fn usable(reply: Reply) -> Result<Reply, Unusable> {
    // Even a call that can be read may hold only the start of a file.
    if reply.is_cut_off {
        return Err(Unusable("was cut off, and must be shorter".to_owned()));
    }
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        return Err(Unusable("was empty".to_owned()));
    }
    if reply.calls.len() > MAX_CALLS_PER_TURN {
        return Err(Unusable(format!("made more than {MAX_CALLS_PER_TURN} tool calls")));
    }
    Ok(reply)
}

fn stopped() -> ActorError {
    ActorError::failed("the model was stopped")
}
