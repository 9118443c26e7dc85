//! Reads a reply that genai could not parse.
//!
//! Only OpenAI's two formats need this: they give a call's arguments as text, which may not be JSON.

use genai::chat::{self, ChatMessage};
use serde_json::{Value, json};

use super::{Reply, ToolCall};
use crate::plan::record::Usage;

/// The calls in `body`, if their only fault is that some have an empty text for no arguments.
pub(super) fn reply(body: &Value) -> Option<Reply> {
    let choice = &body["choices"][0];
    let items = body["output"].as_array().into_iter().flatten();
    let message = &choice["message"];
    let of_chat = message["tool_calls"].as_array().into_iter().flatten();
    let of_responses = items.filter(|item| item["type"] == "function_call");
    let mut calls = Vec::new();
    for item in of_chat {
        calls.push(call(&item["id"], &item["function"])?);
    }
    for item in of_responses {
        calls.push(call(&item["call_id"], item)?);
    }
    if calls.is_empty() {
        return None;
    }
    let echoed = calls.iter().cloned().map(|ToolCall { id, name, input }| chat::ToolCall {
        call_id: id,
        fn_name: name,
        fn_arguments: input,
        thought_signatures: None,
    });
    let reasoning = message["reasoning_content"].as_str().map(str::to_owned);
    let native = json!(ChatMessage::from(Vec::from_iter(echoed)).with_reasoning_content(reasoning));
    let ending = choice["finish_reason"].as_str().or(body["status"].as_str());
    let is_cut_off = !matches!(ending, None | Some("tool_calls" | "stop" | "completed"));
    Some(Reply { text: String::new(), calls, usage: usage(body), is_cut_off, native })
}

fn call(id: &Value, function: &Value) -> Option<ToolCall> {
    let input = match function["arguments"].as_str()?.trim() {
        "" => json!({}),
        text => serde_json::from_str(text).ok()?,
    };
    Some(ToolCall::new(id.as_str()?, function["name"].as_str()?, input))
}

pub(super) fn usage(body: &Value) -> Usage {
    let count =
        |names: [&str; 2]| names.iter().find_map(|name| body["usage"][name].as_u64()).unwrap_or(0);
    Usage::new(
        count(["prompt_tokens", "input_tokens"]),
        count(["completion_tokens", "output_tokens"]),
    )
}
