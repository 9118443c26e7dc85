//! A model at work, against a scripted server on loopback.

#[cfg(feature = "cli")]
mod binary;
mod faults;
mod tools;
mod wire;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
};
use planloom::{
    ActorError, Attempt, ExecuteActor, ModelClient, Outcome, RetryPolicy, RuntimeActor, Settings,
    StrategyDecision, ToolRunner,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "made-up-key-4711";

/// A status and a body. A body's `retry_after` is sent as that header too.
type Answer = (u16, Value);

#[derive(Clone)]
struct Request {
    path: String,
    headers: HeaderMap,
    body: Value,
}

/// An attempt in an empty folder, whose model is a server that gives these answers in turn.
struct Scene {
    attempt: Attempt,
    folder: TempDir,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Scene {
    async fn new(answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let answer = move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| async move {
            seen.lock().unwrap().push(Request { path: uri.to_string(), headers, body });
            let (status, body) = answers.lock().unwrap().pop_front().unwrap_or((418, json!({})));
            let wait = body.get("retry_after").map(|wait| [("retry-after", wait.to_string())]);
            (StatusCode::from_u16(status).unwrap(), wait, Json(body))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());

        let step = StrategyDecision::new("1", "Greet the reader");
        let mut attempt = Attempt::new("01900000-0000-7000-8000-000000000000", step).unwrap();
        let folder = TempDir::new().unwrap();
        attempt.sandbox = Some(folder.path().into());
        attempt.tools = ToolRunner::default().with_model(ModelClient::new(|_| Some(KEY.into())));
        let mut scene = Self { attempt, folder, requests };
        scene.settings().base_url = Some(url);
        scene.settings().model = Some("small".into());
        scene.settings().retry = RetryPolicy::new(0, Duration::from_millis(1));
        scene
    }

    fn settings(&mut self) -> &mut Settings {
        &mut Arc::make_mut(&mut self.attempt.spec).settings
    }

    async fn run(&self) -> Result<Outcome, ActorError> {
        RuntimeActor.execute(&self.attempt).await
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// What the model was told in its last request, in the role `role`.
    fn told(&self, role: &str) -> Vec<String> {
        let last = self.requests().pop().unwrap().body;
        let messages = last["messages"].as_array().unwrap().iter().filter(|it| it["role"] == role);
        messages.map(|it| it["content"].as_str().unwrap().to_owned()).collect()
    }

    fn offered(&self) -> Vec<String> {
        let first = self.requests().remove(0).body;
        let tools = first["tools"].as_array().unwrap().iter();
        tools.map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
    }

    fn file(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.folder.path().join(path)).ok()
    }
}

fn chat(message: Value, reason: &str) -> Answer {
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 3 });
    (200, json!({ "choices": [{ "message": message, "finish_reason": reason }], "usage": usage }))
}

fn says(text: &str) -> Answer {
    chat(json!({ "content": text }), "stop")
}

fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Answer {
    let calls = calls.into_iter().enumerate().map(|(id, (name, input))| {
        let function = json!({ "name": name, "arguments": input.to_string() });
        json!({ "id": format!("c{id}"), "type": "function", "function": function })
    });
    chat(json!({ "tool_calls": calls.collect::<Vec<_>>() }), "tool_calls")
}

fn write(path: &str) -> Value {
    json!({ "path": path, "content": "hello" })
}
