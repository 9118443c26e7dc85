//! Each agent's events. A cause is read from error fields alone, never from what the model wrote.

use jiff::Timestamp;
use serde_json::Value;

use super::transcript::{Cause, Transcript};
use crate::plan::record::Usage;

pub(super) fn claude(it: &mut Transcript, event: &Value) {
    match text(&event["type"]) {
        // A subagent's words and errors are only a tool's result to the agent.
        "assistant" if event["parent_tool_use_id"].is_null() => {
            for block in items(&event["message"]["content"]) {
                match text(&block["type"]) {
                    "text" => it.say(text(&block["text"])),
                    "tool_use" => it.call(text(&block["name"]), subject(&block["input"])),
                    _ => {}
                }
            }
            // These stand only if it is stopped before its result. Each block of a message repeats them.
            let id = text(&event["message"]["id"]);
            if std::mem::replace(&mut it.counted, id.to_owned()) != id {
                Usage::tally(&mut it.usage, usage(&event["message"]["usage"]));
            }
            it.has_ended = false;
            it.error = event["error"].as_str().map(|code| (cause(code), it.message.clone()));
        }
        "system" => claude_task(it, event),
        "rate_limit_event" => {
            let limit = &event["rate_limit_info"];
            let reset = limit["resetsAt"].as_i64().filter(|_| limit["status"] == "rejected");
            it.resets_at = reset.and_then(|second| Timestamp::from_second(second).ok());
        }
        "result" => {
            if let Some(said) = event["result"].as_str() {
                it.say(said);
            }
            let cost_usd = event["total_cost_usd"].as_f64();
            it.usage = usage(&event["usage"]).map(|usage| Usage { cost_usd, ..usage });
            for denial in items(&event["permission_denials"]) {
                it.deny(&format!(
                    "{} {}",
                    text(&denial["tool_name"]),
                    subject(&denial["tool_input"])
                ));
            }
            if event["is_error"] == true || text(&event["subtype"]).starts_with("error") {
                let status = cause(&event["api_error_status"].to_string());
                let causes = it.error.iter().map(|(cause, _)| *cause).chain([status]);
                let cause = (causes.chain(it.resets_at.map(|_| Cause::RateLimit)))
                    .find(|cause| *cause != Cause::Other);
                let said = first_text([&event["result"], &event["errors"][0], &event["subtype"]]);
                it.error = Some((cause.unwrap_or(Cause::Other), said.to_owned()));
            } else if let Some(ending) = claude_odd_ending(event) {
                it.error = Some((Cause::Other, format!("it ended with {ending}")));
            }
            // While a task runs, a result only ends a turn, and another follows.
            it.has_ended = it.background_tasks.is_empty();
        }
        _ => {}
    }
}

/// A field of a result that has none of the values known to be good.
fn claude_odd_ending(result: &Value) -> Option<String> {
    const GOOD: [(&str, &[&str]); 3] = [
        ("subtype", &["", "success"]),
        ("stop_reason", &["", "end_turn", "stop_sequence"]),
        ("terminal_reason", &["", "completed"]),
    ];
    let (field, _) = GOOD.iter().find(|(field, good)| !good.contains(&text(&result[field])))?;
    Some(format!("the {field} {}", result[field]))
}

/// Follows the subagents and commands that claude runs in the background.
fn claude_task(it: &mut Transcript, event: &Value) {
    let id = text(&event["task_id"]);
    let status = first_text([&event["status"], &event["patch"]["status"]]);
    match (text(&event["subtype"]), status) {
        ("task_started", _) => {
            it.background_tasks.insert(id.to_owned());
        }
        ("task_notification" | "task_updated", "completed") => {
            it.background_tasks.remove(id);
        }
        ("task_notification", _) | ("task_updated", "failed" | "killed" | "stopped") => {
            // If claude stopped the task itself, or mends its failure, it speaks again and clears this.
            if it.background_tasks.remove(id) {
                it.error = Some((Cause::Other, format!("a background task ended as {status:?}")));
            }
        }
        _ => {}
    }
}

pub(super) fn codex(it: &mut Transcript, event: &Value) {
    let item = &event["item"];
    match (text(&event["type"]), text(&item["type"])) {
        ("item.started", "command_execution") => {
            it.activity = Some(format!("shell {}", text(&item["command"])));
        }
        // It may close with several messages, and any of them may say that it is blocked.
        ("item.completed", "agent_message") => {
            if !it.message.is_empty() {
                it.say_more("\n\n");
            }
            it.say_more(text(&item["text"]));
        }
        (
            "item.completed",
            tool @ ("command_execution" | "file_change" | "mcp_tool_call" | "web_search"),
        ) => {
            let subject =
                first_text([&item["command"], &item["changes"][0]["path"], &item["tool"]]);
            it.call(tool, subject);
            if item["status"] == "declined" {
                it.deny(subject);
            }
        }
        // It reports each try that it makes again by itself, too.
        ("error", _) => it.error = Some(error(text(&event["message"]))),
        ("turn.failed", _) => {
            (it.error, it.has_ended) = (Some(error(text(&event["error"]["message"]))), true);
        }
        ("turn.completed", _) => {
            (it.usage, it.error, it.has_ended) = (usage(&event["usage"]), None, true);
        }
        _ => {}
    }
}

pub(super) fn gemini(it: &mut Transcript, event: &Value) {
    let fault = &event["error"];
    match text(&event["type"]) {
        "message" if event["role"] == "assistant" => {
            it.error = None;
            it.say_more(text(&event["content"]));
        }
        "tool_use" => it.call(text(&event["tool_name"]), subject(&event["parameters"])),
        // A tool that it may not use at all is not even registered.
        "tool_result"
            if matches!(text(&fault["type"]), "policy_violation" | "tool_not_registered") =>
        {
            it.deny(&it.last_call.clone());
        }
        // Its abort of a loop is only a warning. One that it gets past is cleared by its next words.
        "error" => it.error = Some(error(text(&event["message"]))),
        "result" => {
            (it.usage, it.has_ended) = (usage(&event["stats"]), true);
            if fault.is_object() || (event["status"] != "success" && it.error.is_none()) {
                let said = first_text([&fault["message"], &fault["type"], &event["status"]]);
                it.error = Some((cause(&fault.to_string()), said.to_owned()));
            }
        }
        _ => {}
    }
}

/// The words and status codes by which an error field gives its cause away. The first match counts.
const SIGNS: [(Cause, &[&str]); 3] = [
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
    SIGNS
        .iter()
        .find(|(_, signs)| signs.iter().any(shows))
        .map_or(Cause::Other, |(cause, _)| *cause)
}

fn error(field: &str) -> (Cause, String) {
    (cause(field), field.to_owned())
}

fn usage(tokens: &Value) -> Option<Usage> {
    let sum =
        |names: &[&str]| names.iter().map(|name| count(&tokens[name])).fold(0, u64::saturating_add);
    // claude counts its cache's tokens apart from the rest. The others include them.
    let read = sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
    let cached = sum(&["cache_read_input_tokens", "cached_input_tokens", "cached"]).min(read);
    // gemini's thinking is paid for as output, and shows only in its total.
    let written = sum(&["output_tokens"]).max(sum(&["total_tokens"]).saturating_sub(read));
    tokens.is_object().then(|| Usage { cached_input_tokens: cached, ..Usage::new(read, written) })
}

/// What a tool was called on.
fn subject(input: &Value) -> &str {
    first_text(["command", "file_path", "path", "pattern", "url"].map(|name| &input[name]))
}

fn first_text<const N: usize>(values: [&Value; N]) -> &str {
    values.into_iter().map(text).find(|text| !text.is_empty()).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
