//! Reads each dialect's events. An error's cause is read from error fields alone, never from what the model wrote.

use jiff::Timestamp;
use serde_json::Value;

use super::transcript::{Cause, Transcript};
use crate::plan::record::Usage;

pub(super) fn claude(transcript: &mut Transcript, event: &Value) {
    match text(&event["type"]) {
        // A subagent's words and errors are only a tool's result to the agent.
        "assistant" if event["parent_tool_use_id"].is_null() => {
            for block in items(&event["message"]["content"]) {
                match text(&block["type"]) {
                    "text" => transcript.set_message(text(&block["text"])),
                    "tool_use" => {
                        transcript.record_tool_call(text(&block["name"]), subject(&block["input"]))
                    }
                    _ => {}
                }
            }
            // The result replaces these counts, unless the agent is stopped first.
            // Each block of a message repeats them, so a message is counted once.
            let id = text(&event["message"]["id"]);
            if transcript.counted_message_id != id {
                id.clone_into(&mut transcript.counted_message_id);
                Usage::add_to(&mut transcript.usage, usage(&event["message"]["usage"]));
            }
            transcript.has_ended = false;
            transcript.error =
                event["error"].as_str().map(|code| (cause(code), transcript.message.clone()));
        }
        "system" => claude_task(transcript, event),
        "rate_limit_event" => {
            let limit = &event["rate_limit_info"];
            transcript.resets_at = None;
            if limit["status"] == "rejected"
                && let Some(second) = limit["resetsAt"].as_i64()
            {
                transcript.resets_at = Timestamp::from_second(second).ok();
            }
        }
        "result" => claude_result(transcript, event),
        _ => {}
    }
}

fn claude_result(transcript: &mut Transcript, event: &Value) {
    if let Some(message) = event["result"].as_str() {
        transcript.set_message(message);
    }
    let cost_usd = event["total_cost_usd"].as_f64();
    transcript.usage = usage(&event["usage"]).map(|usage| Usage { cost_usd, ..usage });
    for denial in items(&event["permission_denials"]) {
        transcript.record_denial(&format!(
            "{} {}",
            text(&denial["tool_name"]),
            subject(&denial["tool_input"])
        ));
    }
    if event["is_error"] == true || text(&event["subtype"]).starts_with("error") {
        let cause = claude_error_cause(transcript, event);
        let message = first_text([&event["result"], &event["errors"][0], &event["subtype"]]);
        transcript.error = Some((cause, message.to_owned()));
    } else if let Some(ending) = claude_unexpected_ending(event) {
        transcript.error = Some((Cause::Other, format!("it ended with {ending}")));
    }
    // While a task runs, a result only ends a turn, and another follows.
    transcript.has_ended = transcript.background_tasks.is_empty();
}

/// The cause from an earlier event, or else from the HTTP status, or else from a rate limit in force.
fn claude_error_cause(transcript: &Transcript, result: &Value) -> Cause {
    if let Some((earlier, _)) = transcript.error
        && earlier != Cause::Other
    {
        return earlier;
    }
    match cause(&result["api_error_status"].to_string()) {
        Cause::Other if transcript.resets_at.is_some() => Cause::RateLimit,
        from_status => from_status,
    }
}

/// Describes the first field of a result whose value is not known to mean success.
fn claude_unexpected_ending(result: &Value) -> Option<String> {
    const GOOD: [(&str, &[&str]); 3] = [
        ("subtype", &["", "success"]),
        ("stop_reason", &["", "end_turn", "stop_sequence"]),
        ("terminal_reason", &["", "completed"]),
    ];
    let (field, _) = GOOD.iter().find(|(field, good)| !good.contains(&text(&result[field])))?;
    Some(format!("the {field} {}", result[field]))
}

/// Follows the subagents and commands that claude runs in the background.
fn claude_task(transcript: &mut Transcript, event: &Value) {
    let id = text(&event["task_id"]);
    let status = first_text([&event["status"], &event["patch"]["status"]]);
    match (text(&event["subtype"]), status) {
        ("task_started", _) => {
            transcript.background_tasks.insert(id.to_owned());
        }
        ("task_notification" | "task_updated", "completed") => {
            transcript.background_tasks.remove(id);
        }
        ("task_notification", _) | ("task_updated", "failed" | "killed" | "stopped") => {
            // If claude stopped the task itself, or mends its failure, it speaks again and clears this.
            let was_running = transcript.background_tasks.remove(id);
            if was_running {
                transcript.error =
                    Some((Cause::Other, format!("a background task ended as {status:?}")));
            }
        }
        _ => {}
    }
}

pub(super) fn codex(transcript: &mut Transcript, event: &Value) {
    let item = &event["item"];
    match (text(&event["type"]), text(&item["type"])) {
        ("item.started", "command_execution") => {
            transcript.activity = Some(format!("shell {}", text(&item["command"])));
        }
        // It may close with several messages, and any of them may say that it is blocked.
        ("item.completed", "agent_message") => {
            if !transcript.message.is_empty() {
                transcript.append_message("\n\n");
            }
            transcript.append_message(text(&item["text"]));
        }
        (
            "item.completed",
            tool @ ("command_execution" | "file_change" | "mcp_tool_call" | "web_search"),
        ) => {
            let subject =
                first_text([&item["command"], &item["changes"][0]["path"], &item["tool"]]);
            transcript.record_tool_call(tool, subject);
            if item["status"] == "declined" {
                transcript.record_denial(subject);
            }
        }
        // Codex also reports errors that it then retries. A completed turn clears them.
        ("error", _) => transcript.error = Some(error(text(&event["message"]))),
        ("turn.failed", _) => {
            transcript.error = Some(error(text(&event["error"]["message"])));
            transcript.has_ended = true;
        }
        ("turn.completed", _) => {
            transcript.usage = usage(&event["usage"]);
            transcript.error = None;
            transcript.has_ended = true;
        }
        _ => {}
    }
}

pub(super) fn gemini(transcript: &mut Transcript, event: &Value) {
    let fault = &event["error"];
    match text(&event["type"]) {
        "message" if event["role"] == "assistant" => {
            transcript.error = None;
            transcript.append_message(text(&event["content"]));
        }
        "tool_use" => {
            transcript.record_tool_call(text(&event["tool_name"]), subject(&event["parameters"]))
        }
        // A tool that it may not use at all is not even registered.
        "tool_result"
            if matches!(text(&fault["type"]), "policy_violation" | "tool_not_registered") =>
        {
            transcript.record_denial(&transcript.last_call.clone());
        }
        // Even the abort of a loop comes as a mere warning. The next message clears an error.
        "error" => transcript.error = Some(error(text(&event["message"]))),
        "result" => {
            transcript.usage = usage(&event["stats"]);
            transcript.has_ended = true;
            if fault.is_object() || (event["status"] != "success" && transcript.error.is_none()) {
                let message = first_text([&fault["message"], &fault["type"], &event["status"]]);
                transcript.error = Some((cause(&fault.to_string()), message.to_owned()));
            }
        }
        _ => {}
    }
}

/// Reads the exit codes by which gemini reports a cause that its events leave out.
pub(super) fn gemini_exit(transcript: &mut Transcript, code: i32) {
    let cause = match code {
        41 => Cause::Login,
        55 => Cause::Untrusted,
        // It exits with the low byte of an HTTP status.
        _ if code == 401 % 256 => Cause::Login,
        _ if code == 429 % 256 => Cause::RateLimit,
        _ => return,
    };
    let message = match transcript.error.take() {
        Some((_, message)) => message,
        None => transcript.other_output.trim_end().lines().last().unwrap_or_default().to_owned(),
    };
    transcript.error = Some((cause, message));
}

/// The words and status codes in an error field that show its cause. The first match counts.
const CAUSE_KEYWORDS: [(Cause, &[&str]); 3] = [
    (
        Cause::Credit,
        &[
            "402",
            "billing error",
            "credit balance",
            "insufficient quota",
            "out of credits",
            "quota exceeded check your plan",
        ],
    ),
    (
        Cause::Login,
        &[
            "401",
            "authentication failed",
            "unauthenticated",
            "unauthorized",
            "api key not valid",
            "invalid api key",
            "not logged in",
            "sign in again",
        ],
    ),
    (
        Cause::RateLimit,
        &[
            "429",
            "rate limit",
            "usage limit",
            "resource exhausted",
            "daily quota",
            "terminalquotaerror",
            "retryablequotaerror",
        ],
    ),
];

fn cause(field: &str) -> Cause {
    let field = field.to_lowercase();
    let words: Vec<_> =
        field.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let words = format!(" {} ", words.join(" "));
    let shows = |sign: &&str| words.contains(&format!(" {sign} "));
    CAUSE_KEYWORDS
        .iter()
        .find(|(_, signs)| signs.iter().any(shows))
        .map_or(Cause::Other, |(cause, _)| *cause)
}

fn error(field: &str) -> (Cause, String) {
    (cause(field), field.to_owned())
}

fn usage(tokens: &Value) -> Option<Usage> {
    if !tokens.is_object() {
        return None;
    }
    let sum =
        |names: &[&str]| names.iter().map(|name| count(&tokens[name])).fold(0, u64::saturating_add);
    // claude counts its cache's tokens apart from the rest. The others include them.
    let read = sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
    let cached = sum(&["cache_read_input_tokens", "cached_input_tokens", "cached"]).min(read);
    // gemini's thinking is paid for as output, and shows only in its total.
    let written = sum(&["output_tokens"]).max(sum(&["total_tokens"]).saturating_sub(read));
    Some(Usage { cached_input_tokens: cached, ..Usage::new(read, written) })
}

/// What a tool was called on.
pub(super) fn subject(input: &Value) -> &str {
    first_text(["command", "file_path", "path", "pattern", "url"].map(|name| &input[name]))
}

pub(super) fn first_text<const N: usize>(values: [&Value; N]) -> &str {
    values.into_iter().map(text).find(|text| !text.is_empty()).unwrap_or_default()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
