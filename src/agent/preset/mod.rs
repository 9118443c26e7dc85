//! Has an agent program carry out an attempt, and judges it by what it printed.

mod call;
mod dialect;
mod transcript;

use std::{future::pending, time::Duration};

use jiff::Timestamp;
use serde_json::json;
use tokio::sync::watch;

pub(crate) use self::call::Call;
#[cfg(feature = "cli")]
pub(crate) use self::call::preset;
use self::transcript::{Cause, Transcript};
use super::command;
use crate::{
    actor::{Attempt, marker::blocked_reason, tool::AGENT},
    engine::awake::sleep_awake,
    plan::{
        error::ErrorKind,
        record::{ActorError, AgentStream, Outcome},
        text::{excerpt, listed},
    },
    process::{End, Finished},
};

/// How long an agent has to exit, once it has given its result.
const LINGER: Duration = Duration::from_secs(3);

pub(crate) async fn ask(
    call: &Call<'_>,
    attempt: &Attempt,
    prompt: &str,
) -> Result<Outcome, ActorError> {
    // A host allows agents by giving this tool.
    attempt.tools.find(AGENT)?;
    let mut context = attempt.tool_context();
    context.cancellation = attempt.cancellation.child_token();
    let (file, folder) = (command::prompt_file(&context)?, attempt.files.as_ref().map(|it| &*it.0));
    let line = call.command(&call.preset.headless, prompt, &file, folder)?;
    let mut transcript = Transcript::new(call.preset.stream, attempt.secrets.clone());
    let (pulse, heard) = watch::channel(false);
    let mut read = |stream, bytes: &[u8]| {
        transcript.feed(stream, bytes);
        if let Some(activity) = transcript.activity.take() {
            attempt.report_activity(&activity);
        }
        // What follows the result does not buy more time.
        let has_ended = transcript.has_ended;
        pulse.send_if_modified(|had_ended| !(std::mem::replace(had_ended, has_ended) && has_ended));
    };
    let watchdog = async {
        // A program that prints plain text may have nothing to say until it is done.
        if call.preset.stream != AgentStream::Text {
            until_idle(heard, attempt.spec.settings.silence).await;
            context.cancellation.cancel();
        }
        pending().await
    };
    let finished = tokio::select! {
        finished = command::run(&line, Some(prompt), &context, &mut read) => finished?,
        never = watchdog => never,
    };
    transcript.close();

    let price = call.preset.price.or(attempt.spec.settings.price);
    let usage = transcript.usage.map(|usage| usage.priced(price));
    if let Some(error) = failure(call, attempt, prompt, &transcript, &finished) {
        let mut error = error.with_output(transcript.last_words());
        error.failure.usage = usage;
        error.failure.summary = Some(transcript.message).filter(|said| !said.is_empty());
        return Err(error);
    }
    Ok(Outcome {
        output: json!({ "summary": transcript.message }),
        tool_calls: transcript.tool_calls,
        usage,
        denied: transcript.denied,
    })
}

/// Returns once the agent has said nothing for `silence`, or has outstayed its result.
async fn until_idle(mut has_ended: watch::Receiver<bool>, silence: Duration) {
    loop {
        let limit = if *has_ended.borrow_and_update() { LINGER } else { silence };
        tokio::select! {
            biased;
            Ok(()) = has_ended.changed() => {}
            () = sleep_awake(limit) => return,
        }
    }
}

fn failure(
    call: &Call<'_>,
    attempt: &Attempt,
    prompt: &str,
    transcript: &Transcript,
    finished: &Finished,
) -> Option<ActorError> {
    let name = call.name;
    if let Some((cause, said)) = transcript.fault(finished.end) {
        return Some(refusal(call, attempt, cause, &excerpt(&said), transcript.resets_at));
    }
    match finished.end {
        End::Cancelled if attempt.cancellation.is_cancelled() => {
            Some(ActorError::failed(format!("{name} was stopped")))
        }
        End::Cancelled if !transcript.has_ended => {
            let silence = attempt.spec.settings.silence;
            let error = ActorError::failed(format!("{name} was silent for {silence:?}"));
            Some(error.with_hint("if it needs longer, resume the plan with --silence DUR"))
        }
        End::Exited(0) if !transcript.background_tasks.is_empty() => Some(ActorError::failed(
            format!("{name} ended while a background task still ran; wait for each, or stop it"),
        )),
        End::Exited(0) if !transcript.has_ended && call.preset.stream != AgentStream::Text => {
            Some(ActorError::failed(format!("{name} exited without giving a result")))
        }
        End::Exited(0) | End::Cancelled => {
            let blocked = ActorError::blocked(blocked_reason(&transcript.message, prompt)?);
            if transcript.denied.is_empty() {
                return Some(blocked);
            }
            let denied = ActorError::denied(&listed(&transcript.denied));
            Some(blocked.with_hint(format!("{denied}; {}", denied.failure.hint)))
        }
        _ => Some(command::failure(name, finished, true)),
    }
}

fn refusal(
    call: &Call<'_>,
    attempt: &Attempt,
    cause: Cause,
    said: &str,
    resets_at: Option<Timestamp>,
) -> ActorError {
    let stop = |what: &str, remedy: &str| {
        ActorError::of_kind(ErrorKind::Environment, format!("{} {what}: {said}", call.name))
            .with_hint(format!("{remedy}, then resume the plan"))
    };
    match cause {
        Cause::Login => stop("could not log in", call.preset.login.as_deref().unwrap_or("log in")),
        Cause::Credit => stop("is out of credit", "add credit to its account"),
        Cause::Untrusted => stop("does not trust the folder", "put --skip-trust in its preset"),
        Cause::RateLimit => {
            let known =
                resets_at.and_then(|at| at.duration_since(Timestamp::now()).try_into().ok());
            let until = resets_at.map(|at| format!(" until {at:.0}")).unwrap_or_default();
            let wait =
                known.unwrap_or_else(|| attempt.spec.settings.retry.patience(attempt.number));
            ActorError::failed(format!("{} is rate-limited{until}: {said}", call.name))
                .postponed(wait)
        }
        Cause::Other => ActorError::failed(format!("{} reported an error: {said}", call.name)),
    }
}
