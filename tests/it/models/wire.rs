//! Each provider's format: two calls in one reply, their results, and a final message.

use super::*;

/// The body of the second request, once all that the formats share is checked.
async fn exchange(model: &str, path: &str, key_header: Option<&str>, script: [Value; 2]) -> Value {
    let mut scene = Scene::new(script.map(|body| (200, body))).await;
    scene.attempt.step.model = Some(model.into());
    let outcome = scene.run().await.unwrap();
    let usage = outcome.usage.unwrap();
    assert_eq!(outcome.output, json!({ "summary": "Done." }));
    assert_eq!((outcome.tool_calls, usage.input_tokens, usage.output_tokens), (2, 20, 6));
    assert_eq!([scene.file("a").unwrap(), scene.file("b/c").unwrap()], ["hello"; 2]);

    let last = scene.requests().pop().unwrap();
    assert_eq!(last.path, path);
    let keyed = last.headers.iter().find(|(_, value)| value.to_str().unwrap().ends_with(KEY));
    assert_eq!(keyed.map(|(name, _)| name.as_str()), key_header);
    for part in ["Greet the reader", "unattended", "must occur once", "wrote a", "wrote b/c"] {
        assert!(last.body.to_string().contains(part), "no {part:?} in {}", last.body);
    }
    last.body
}

#[tokio::test]
async fn openai() {
    let script = [calls([("write", write("a")), ("write", write("b/c"))]).1, says("Done.").1];
    let sent = exchange("tiny", "/v1/chat/completions", Some("authorization"), script).await;
    assert_eq!(sent["model"], "tiny");
    assert_eq!(sent["messages"][2]["tool_calls"][1]["id"], "c1");
    assert_eq!(sent["messages"][4]["tool_call_id"], "c1");
}

#[tokio::test]
async fn openai_responses() {
    let call = |id| json!({ "type": "function_call", "call_id": id, "name": "write", "arguments": write(id).to_string() });
    let done = json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] });
    let script = [json!([call("a"), call("b/c")]), json!([done])].map(|output| {
        let usage = json!({ "input_tokens": 10, "output_tokens": 3, "total_tokens": 13 });
        json!({ "id": "r", "status": "completed", "model": "gpt-5", "output": output, "usage": usage })
    });
    let sent = exchange("openai_resp::gpt-5", "/v1/responses", Some("authorization"), script).await;
    let last = sent["input"].as_array().unwrap().last().unwrap();
    assert_eq!([&last["type"], &last["call_id"]], ["function_call_output", "b/c"]);
}

#[tokio::test]
async fn anthropic() {
    let call = |id| json!({ "type": "tool_use", "id": id, "name": "write", "input": write(id) });
    let done = json!([{ "type": "text", "text": "Done." }]);
    let script = [(json!([call("a"), call("b/c")]), "tool_use"), (done, "end_turn")].map(|(content, reason)| {
        json!({ "content": content, "stop_reason": reason, "usage": { "input_tokens": 10, "output_tokens": 3 } })
    });
    let sent = exchange("anthropic::claude-x", "/v1/messages", Some("x-api-key"), script).await;
    assert_eq!(sent["model"], "claude-x");
    assert_eq!(sent["tools"][0]["input_schema"]["required"], json!(["path"]));
    assert_eq!(sent["messages"][2]["content"][1]["tool_use_id"], "b/c");
}

#[tokio::test]
async fn gemini() {
    let call = |path| json!({ "functionCall": { "name": "write", "args": write(path) }, "thoughtSignature": path });
    let script = [json!([call("a"), call("b/c")]), json!([{ "text": "Done." }])].map(|parts| {
        let usage = json!({ "promptTokenCount": 10, "candidatesTokenCount": 3, "totalTokenCount": 13 });
        json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }], "usageMetadata": usage })
    });
    let path = "/v1/models/gemini-x:generateContent";
    let sent = exchange("gemini::gemini-x", path, Some("x-goog-api-key"), script).await;
    assert_eq!(sent["contents"][1]["parts"][0]["thoughtSignature"], "a");
    assert_eq!(sent["contents"][2]["parts"][1]["functionResponse"]["name"], "write");
}

#[tokio::test]
async fn ollama() {
    let call = |path| json!({ "function": { "name": "write", "arguments": write(path) } });
    let first = json!({ "content": "", "tool_calls": [call("a"), call("b/c")] });
    let script = [first, json!({ "content": "Done." })].map(|message| {
        json!({ "message": message, "done_reason": "stop", "prompt_eval_count": 10, "eval_count": 3 })
    });
    let sent = exchange("ollama::qwen3:8b", "/v1/api/chat", None, script).await;
    assert_eq!([&sent["model"], &sent["messages"][4]["role"]], ["qwen3:8b", "tool"]);
}

#[tokio::test]
async fn a_name_is_sent_exactly_as_it_was_given() {
    for provider in ["", "openai_resp::", "anthropic::", "gemini::", "ollama::"] {
        let mut scene = Scene::new([]).await;
        scene.attempt.step.model = Some(format!("{provider}qwen3-max"));
        scene.run().await.unwrap_err();
        let Request { path, mut body, .. } = scene.requests().remove(0);
        assert!(body["model"] == "qwen3-max" || path.contains("/qwen3-max:"), "{path} {body}");
        // Nor is its ending taken for a level of reasoning.
        body["tools"].take();
        let body = body.to_string();
        assert!(!["reasoning", "thinking", "effort"].iter().any(|it| body.contains(it)), "{body}");
    }
}
