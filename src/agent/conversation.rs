//! A model at work on a prompt: ask, call the tools that it names, and ask again.

use std::{io::Write, path::PathBuf, time::Duration};

use serde_json::{Value, json};

use super::{
    command,
    model::{Chat, Model, ModelError, Reply, ToolCall, ToolOffer, Turn},
    offer::{Allowed, RESULT_BYTES},
};
use crate::{
    actor::{Attempt, marker::blocked_reason, tool::ToolRunner},
    plan::{
        error::{Error, ErrorKind},
        record::{ActorError, Outcome, Usage},
        retry::{Retry, RetryPolicy},
        text::{excerpt, tail},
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
const FORGOTTEN: &str = "Your earliest tool calls were dropped to make room. The changes that they made are in the files.";

/// The model that planloom itself calls for this attempt, if no agent is to have it.
pub(crate) fn chosen_model(attempt: &Attempt) -> Option<&str> {
    let (step, settings) = (&attempt.step, &attempt.spec.settings);
    let has_agent =
        [&step.agent, &settings.agent, &settings.agent_cmd].iter().any(|it| it.is_some());
    step.model.as_deref().or(settings.model.as_deref()).filter(|_| !has_agent)
}

/// Has the model `name` answer `prompt`.
pub(crate) async fn converse(
    attempt: &Attempt,
    name: &str,
    prompt: String,
) -> Result<Outcome, ActorError> {
    let model = attempt.tools.model.as_deref().ok_or_else(|| {
        Error::new(ErrorKind::Environment, format!("the ToolRunner has no model to call as {name}"))
            .with_hint("add one with `ToolRunner::with_model`, then resume the plan")
    })?;
    if attempt.files.is_some() {
        command::keep_prompt(&prompt, &attempt.tool_context())?;
    }
    let mut conversation = Conversation::new(attempt, name, prompt);
    let ended = conversation.run(model).await;
    let usage = conversation.usage.map(|usage| usage.priced(attempt.spec.settings.price));
    let tool_calls = conversation.tool_calls;
    match ended {
        Ok(summary) => {
            let (output, denied) = (json!({ "summary": summary }), conversation.denied);
            Ok(Outcome { output, tool_calls, usage, denied })
        }
        Err(mut error) => {
            error.failure.usage = usage;
            Err(error)
        }
    }
}

struct Conversation<'a> {
    attempt: &'a Attempt,
    tools: ToolRunner,
    chat: Chat,
    log: Option<PathBuf>,
    usage: Option<Usage>,
    tool_calls: u64,
    denied: Vec<String>,
}

impl<'a> Conversation<'a> {
    fn new(attempt: &'a Attempt, name: &str, prompt: String) -> Self {
        let settings = &attempt.spec.settings;
        let test = settings.test.as_ref().map(|test| &test.command);
        let allowed = Allowed {
            exact: attempt.checks().chain(&settings.setup).chain(test).cloned().collect(),
            patterns: settings.allow_commands.clone(),
        };
        let documents = attempt.files.as_ref().map(|files| files.0.clone());
        let tools = attempt.tools.for_model(documents, allowed);
        let offers = tools.discover().map(|tool| ToolOffer {
            name: tool.name().to_owned(),
            description: tool.description().to_owned(),
            schema: tool.schema(),
        });
        let chat = Chat {
            model: name.to_owned(),
            base_url: settings.base_url.clone(),
            system: SYSTEM.to_owned(),
            prompt,
            tools: offers.collect(),
            turns: Vec::new(),
        };
        let log = attempt.tool_context().log;
        Self { attempt, tools, chat, log, usage: None, tool_calls: 0, denied: Vec::new() }
    }

    /// The model's final message.
    async fn run(&mut self, model: &dyn Model) -> Result<String, ActorError> {
        let (attempt, mut corrections) = (self.attempt, 0);
        self.note(&format!("[model] {}", self.chat.model))?;
        for _ in 0..MAX_TURNS {
            let asked = attempt.cancellation.run_until_cancelled(self.ask(model)).await;
            match asked.ok_or_else(stopped)?? {
                Ok(reply) if reply.calls.is_empty() => {
                    let said = self.hide(&reply.text);
                    self.note(&said)?;
                    return match blocked_reason(&said, &self.chat.prompt) {
                        Some(reason) => Err(ActorError::blocked(reason)),
                        None => Ok(said),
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
                    self.note(&format!("[correction] {correction}"))?;
                    self.chat.turns.push(Turn::Correction(correction));
                    corrections += 1;
                }
            }
        }
        Err(ActorError::failed(format!("the model had not finished after {MAX_TURNS} turns"))
            .with_hint("split the step, or choose a stronger model"))
    }

    /// The next reply, after any waiting and forgetting that it takes to get one.
    async fn ask(&mut self, model: &dyn Model) -> Result<Result<Reply, Unusable>, ActorError> {
        let patience = RetryPolicy::new(MAX_WAITS, self.attempt.spec.settings.retry.first_delay);
        let mut refusals = 0;
        loop {
            match model.reply(&self.chat).await {
                Ok(reply) => {
                    Usage::tally(&mut self.usage, Some(reply.usage));
                    return Ok(usable(reply));
                }
                Err(ModelError::Malformed(cause, usage)) => {
                    Usage::tally(&mut self.usage, Some(usage));
                    let rule = "the arguments of each call must be one JSON object";
                    return Ok(Err(Unusable(format!("could not be read ({cause}); {rule}"))));
                }
                Err(ModelError::ContextFull) => self.forget()?,
                Err(ModelError::Failed(error)) => {
                    Usage::tally(&mut self.usage, error.failure.usage);
                    return Err(error);
                }
                Err(ModelError::Busy(error)) => {
                    refusals += 1;
                    let asked = match error.failure.retry {
                        Retry::After(wait) | Retry::Postponed(wait) => wait,
                        Retry::Allowed | Retry::Never => Duration::ZERO,
                    };
                    let wait = patience.delay(refusals, Retry::After(asked), 0.0);
                    let Some(wait) = wait.filter(|_| asked <= LONGEST_WAIT) else {
                        return Err(match error.failure.retry {
                            Retry::Postponed(_) => {
                                error.postponed(asked.max(patience.patience(self.attempt.number)))
                            }
                            _ => error,
                        });
                    };
                    self.note(&format!("[waiting {wait:?}] {error}"))?;
                    tokio::time::sleep(wait).await;
                }
            }
        }
    }

    /// Drops the older half of the turns.
    fn forget(&mut self) -> Result<(), ActorError> {
        let older = self.chat.turns.len() / 2;
        if older == 0 {
            return Err(ActorError::failed("the step does not fit in the model's context")
                .permanent()
                .with_hint("split the step, or choose a model with a larger context"));
        }
        self.chat.turns.drain(..older);
        self.chat.system = format!("{SYSTEM} {FORGOTTEN}");
        Ok(self.note(&format!("[context full] turns dropped: {older}"))?)
    }

    /// What the model is told of a call. A call that fails is the model's to mend.
    async fn call(&mut self, call: &ToolCall) -> Result<String, ActorError> {
        if self.attempt.cancellation.is_cancelled() {
            return Err(stopped());
        }
        self.tool_calls += 1;
        let shown = excerpt(&self.hide(&format!("{} {}", call.name, call.input)));
        self.note(&format!("[tool {}] {shown}", self.tool_calls))?;
        let context = self.attempt.tool_context();
        let result = match self.tools.call(&call.name, call.input.clone(), &context).await {
            Ok(Value::String(text)) if text.is_empty() => "[nothing]".to_owned(),
            Ok(Value::String(text)) => text,
            Ok(other) => other.to_string(),
            Err(error) if error.failure.kind.needs_a_person() => return Err(error),
            Err(error) => {
                if error.failure.exception_type == crate::plan::record::ExceptionType::Denied
                    && !self.denied.contains(&shown)
                {
                    self.denied.push(shown);
                }
                self.note(&format!("[error] {}", excerpt(&error.failure.message)))?;
                format!("error: {error}\n{}", error.failure.output)
            }
        };
        Ok(bounded(self.hide(&result)))
    }

    fn hide(&self, text: &str) -> String {
        self.attempt.secrets.hide(text.as_bytes())
    }

    /// Shows `line` as the step's activity, and logs it.
    fn note(&self, line: &str) -> Result<(), Error> {
        let line = self.hide(line);
        self.attempt.report_activity(&line);
        let Some(log) = &self.log else { return Ok(()) };
        let written = private::append(log).and_then(|mut file| writeln!(file, "{line}"));
        written.map_err(Error::io("write", log))
    }
}

/// What is wrong with a reply. It reads as the end of "the reply …".
struct Unusable(String);

fn usable(reply: Reply) -> Result<Reply, Unusable> {
    Err(Unusable(match reply.calls.len() {
        // Even a call that can be read may hold only the start of a file.
        _ if reply.is_cut_off => "was cut off, and must be shorter".to_owned(),
        0 if reply.text.trim().is_empty() => "was empty".to_owned(),
        0..=MAX_CALLS_PER_TURN => return Ok(reply),
        _ => format!("made more than {MAX_CALLS_PER_TURN} tool calls"),
    }))
}

fn bounded(text: String) -> String {
    if text.len() <= RESULT_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(RESULT_BYTES / 2)];
    format!("{start}\n[the middle was left out]\n{}", tail(&text, RESULT_BYTES / 2))
}

fn stopped() -> ActorError {
    ActorError::failed("the model was stopped")
}
