//! Has an agent program carry out an attempt, and judges it by what it printed.

use std::{future::pending, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::watch;

use super::{
    call::Call,
    dialect::Dialect,
    reader::OutputReader,
    transcript::{Cause, Transcript},
};
use crate::{
    actor::{
        agent::{Agent, AgentRequest},
        marker::blocked_reason,
    },
    agent::command,
    engine::awake::sleep_awake,
    plan::{
        error::{Error, ErrorKind},
        record::{ActorError, Outcome},
        remedy::Remedy,
        text::{excerpt, listed},
    },
    process::{End, Finished, expand},
};

/// How long an agent has to exit, once it has given its result.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// The agent for steps that name a preset.
pub(in crate::agent) struct PresetAgent;

#[async_trait]
impl Agent for PresetAgent {
    fn takes(&self, request: &AgentRequest<'_>) -> bool {
        request.preset_name().is_some()
    }

    async fn ask(&self, request: &AgentRequest<'_>) -> Result<Outcome, ActorError> {
        let call = Call::of(request.settings, request.step)?
            .ok_or_else(|| Error::validation("the step names no agent"))?;
        let (finished, transcript) = run(&call, request).await?;

        let price = call.preset.price.or(request.settings.price);
        let usage = transcript.usage.map(|usage| usage.priced(price));
        if let Some(error) = failure(&call, request, &transcript, &finished) {
            let mut error = error.with_output(transcript.output_tail());
            error.failure.usage = usage;
            if !transcript.message.is_empty() {
                error.failure.summary = Some(transcript.message);
            }
            return Err(error);
        }
        Ok(Outcome {
            output: json!({ "summary": transcript.message }),
            tool_calls: transcript.tool_calls,
            usage,
            denied: transcript.denied,
            ..Outcome::default()
        })
    }
}

/// Runs the program and reads its output. A watchdog stops it if it goes idle.
async fn run(call: &Call<'_>, request: &AgentRequest<'_>) -> Result<(Finished, Transcript), Error> {
    let mut context = request.context.clone();
    // The watchdog cancels only this token, so that its stop can be told from the user's.
    context.cancellation = request.context.cancellation.child_token();
    context.access.writable.extend(call.preset.state.iter().filter_map(|path| expand(path)));
    context.access.read_only.extend(call.preset.protect.iter().filter_map(|path| expand(path)));
    let prompt_file = command::prompt_file(&context)?;
    let line =
        call.command(&call.preset.headless, request.prompt, &prompt_file, request.documents)?;

    let mut reader = OutputReader::new(call.dialect, context.secrets.clone());
    let (heartbeat, heartbeats) = watch::channel(false);
    let mut read = |stream, bytes: &[u8]| {
        let had_ended = reader.transcript.has_ended;
        reader.feed(stream, bytes);
        if let Some(activity) = reader.transcript.activity.take() {
            (request.report_activity)(&activity);
        }
        let has_ended = reader.transcript.has_ended;
        // Output that follows the result does not restart the watchdog's timer.
        if !(had_ended && has_ended) {
            heartbeat.send_replace(has_ended);
        }
    };
    let watchdog = async {
        // A program that prints plain text may have nothing to say until it is done.
        if call.dialect != Dialect::Text {
            until_idle(heartbeats, request.settings.silence).await;
            context.cancellation.cancel();
        }
        pending().await
    };
    let finished = tokio::select! {
        finished = command::run(&line, Some(request.prompt), &context, &mut read) => finished?,
        never = watchdog => never,
    };
    let transcript = reader.finish(finished.end);
    Ok((finished, transcript))
}

/// Returns once the agent has printed nothing for `silence`, or has not exited soon after its result.
async fn until_idle(mut has_ended: watch::Receiver<bool>, silence: Duration) {
    loop {
        let limit = if *has_ended.borrow_and_update() { EXIT_TIMEOUT } else { silence };
        tokio::select! {
            biased;
            Ok(()) = has_ended.changed() => {}
            () = sleep_awake(limit) => return,
        }
    }
}

/// Why the run failed, if it did.
fn failure(
    call: &Call<'_>,
    request: &AgentRequest<'_>,
    transcript: &Transcript,
    finished: &Finished,
) -> Option<ActorError> {
    let name = call.name;
    if let Some((cause, message)) = &transcript.error {
        return Some(reported_error(
            call,
            request,
            *cause,
            &excerpt(message),
            transcript.resets_at,
        ));
    }
    match finished.end {
        End::Cancelled if request.context.cancellation.is_cancelled() => {
            Some(ActorError::failed(format!("{name} was stopped")))
        }
        End::Cancelled if !transcript.has_ended => {
            let silence = request.settings.silence;
            let error = ActorError::failed(format!("{name} was silent for {silence:?}"));
            Some(error.with_remedy(Remedy::RaiseSilence))
        }
        End::Exited(0) if !transcript.background_tasks.is_empty() => Some(ActorError::failed(
            format!("{name} ended while a background task still ran; wait for each, or stop it"),
        )),
        End::Exited(0) if !transcript.has_ended && call.dialect != Dialect::Text => {
            Some(ActorError::failed(format!("{name} exited without giving a result")))
        }
        End::Exited(0) | End::Cancelled => {
            let reason = blocked_reason(&transcript.message, request.prompt)?;
            if transcript.denied.is_empty() {
                return Some(ActorError::blocked(reason));
            }
            let denied = listed(&transcript.denied);
            let blocked = ActorError::blocked(format!("{reason}; it was denied {denied}"));
            Some(blocked.with_remedy(Remedy::AllowCommand))
        }
        _ => Some(command::failure(name, finished, true)),
    }
}

/// The error for a failure that the agent itself reported.
fn reported_error(
    call: &Call<'_>,
    request: &AgentRequest<'_>,
    cause: Cause,
    message: &str,
    resets_at: Option<Timestamp>,
) -> ActorError {
    let environment_error = |what: &str, advice: &str| {
        ActorError::of_kind(ErrorKind::Environment, format!("{} {what}: {message}", call.name))
            .with_hint(format!("{advice}, then resume the plan"))
    };
    match cause {
        Cause::Login => {
            environment_error("could not log in", call.preset.login.as_deref().unwrap_or("log in"))
        }
        Cause::Credit => {
            environment_error("is out of credit", "add credit to its account").agent_unavailable()
        }
        Cause::Untrusted => {
            environment_error("does not trust the folder", "put --skip-trust in its preset")
        }
        Cause::RateLimit => {
            let known =
                resets_at.and_then(|at| at.duration_since(Timestamp::now()).try_into().ok());
            let until = resets_at.map(|at| format!(" until {at:.0}")).unwrap_or_default();
            let wait = known
                .unwrap_or_else(|| request.settings.retry.rate_limit_wait(request.context.attempt));
            ActorError::failed(format!("{} is rate-limited{until}: {message}", call.name))
                .postponed(wait)
                .agent_unavailable()
        }
        Cause::Other => ActorError::failed(format!("{} reported an error: {message}", call.name)),
    }
}
