//! An agent's stream of events, as lines that a person can read.

use serde_json::Value;

use super::events::{first_text, items, subject, text};

/// How much of each tool's result is shown.
const RESULT_LINES: usize = 10;

/// `log`, with each event of a known dialect put into words. Any other line stays as it is.
///
/// As the log grows, this only grows at its end, so it can be followed.
pub(crate) fn readable(log: &str) -> String {
    let mut shown = String::new();
    for line in log.split_inclusive('\n') {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        let words = in_words(&event).unwrap_or_else(|| line.to_owned());
        // Gemini's messages come in pieces, and the line goes on until another event ends it.
        let goes_on = event["delta"] == true || (event.is_null() && !line.ends_with('\n'));
        if !goes_on && !shown.is_empty() && !shown.ends_with('\n') {
            shown.push('\n');
        }
        shown += &words;
    }
    shown
}

/// Gives nothing for an event that it does not know, and an empty text for one that tells a reader nothing.
fn in_words(event: &Value) -> Option<String> {
    Some(match event["type"].as_str()? {
        // Claude Code
        "assistant" => items(&event["message"]["content"]).map(claude_block).collect(),
        "user" => {
            let blocks = items(&event["message"]["content"]);
            blocks.filter(|block| block["type"] == "tool_result").map(claude_block).collect()
        }
        "system" | "rate_limit_event" | "stream_event" | "tool_progress" => String::new(),
        "result" if event["is_error"] == true || event["error"].is_object() => {
            error(first_text([&event["result"], &event["error"]["message"], &event["subtype"]]))
        }
        "result" => String::new(),
        // Codex
        "thread.started" | "turn.started" | "turn.completed" | "item.updated" => String::new(),
        "item.started" if event["item"]["type"] == "command_execution" => {
            call("shell", text(&event["item"]["command"]))
        }
        "item.started" => String::new(),
        "item.completed" => codex_item(&event["item"]),
        "turn.failed" => error(text(&event["error"]["message"])),
        // Gemini CLI
        "init" => String::new(),
        "message" if event["role"] == "user" => String::new(),
        "message" if event["delta"] == true => text(&event["content"]).to_owned(),
        "message" => said(event["content"].as_str()?),
        "tool_use" => call(text(&event["tool_name"]), subject(&event["parameters"])),
        "tool_result" => result(first_text([&event["output"], &event["error"]["message"]])),
        "error" => error(event["message"].as_str()?),
        _ => return None,
    })
}

fn claude_block(block: &Value) -> String {
    match text(&block["type"]) {
        "text" => said(text(&block["text"])),
        "tool_use" => call(text(&block["name"]), subject(&block["input"])),
        "tool_result" => result(first_text([&block["content"], &block["content"][0]["text"]])),
        _ => String::new(),
    }
}

fn codex_item(item: &Value) -> String {
    match text(&item["type"]) {
        "agent_message" => said(text(&item["text"])),
        "command_execution" => result(text(&item["aggregated_output"])),
        "file_change" => {
            let changes = items(&item["changes"]);
            changes.map(|change| call(text(&change["kind"]), text(&change["path"]))).collect()
        }
        "mcp_tool_call" => call(text(&item["server"]), text(&item["tool"])),
        "web_search" => call("search", text(&item["query"])),
        "error" => error(text(&item["message"])),
        _ => String::new(),
    }
}

fn said(message: &str) -> String {
    format!("{}\n", message.trim_end())
}

fn call(tool: &str, subject: &str) -> String {
    said(&format!("[{tool}] {subject}"))
}

fn error(message: &str) -> String {
    call("error", message)
}

fn result(output: &str) -> String {
    let mut lines = output.trim_end().lines();
    let mut shown: String =
        lines.by_ref().take(RESULT_LINES).map(|line| format!("    {line}\n")).collect();
    let more = lines.count();
    if more > 0 {
        shown += &format!("    … and {more} more\n");
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_a_message_join_up_and_unknown_lines_stay() {
        let log = r#"{"type":"message","role":"assistant","content":"Hel","delta":true}
{"type":"message","role":"assistant","content":"lo","delta":true}
{"type":"tool_use","tool_name":"read_file","parameters":{"path":"a.txt"}}
{"type":"weather"}
a warning
"#;
        assert_eq!(readable(log), "Hello\n[read_file] a.txt\n{\"type\":\"weather\"}\na warning\n");
    }
}
