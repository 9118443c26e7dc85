//! Sorts a provider's errors by what to do next: wait, shorten the chat, or fail.

use std::{error::Error as _, iter::successors, time::Duration};

use genai::webc;
use serde_json::{Value, json};

use super::{ModelError, route::Route, salvage};
use crate::plan::{error::ErrorKind, record::ActorError, retry::Retry, text::excerpt};

/// No two providers say that a chat is too long in the same way, and few give it a code.
const TOO_LONG: [&str; 7] = [
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];
const NO_CREDIT: [&str; 2] = ["insufficient_quota", "credit balance"];
/// This comes with the status of a rate limit, but no wait would mend it.
const TOO_LARGE: &str = "request too large";
const MAX_WAIT_SECONDS: u64 = 60 * 60;
const CHECK_SERVER: &str = "check the model's name, the base URL and the server";

/// genai's error is never kept as a source, because it may quote the request or the key.
pub(super) fn classify(error: &genai::Error, route: &Route, key: Option<&str>) -> ModelError {
    let name = route.name;
    let web = match error {
        genai::Error::WebModelCall { webc_error, .. } => webc_error,
        genai::Error::ChatResponseGeneration { cause, response_body, .. } => {
            return ModelError::Malformed(without_key(cause, key), salvage::usage(response_body));
        }
        other => {
            let message = format!("cannot ask {name}: {}", without_key(&other.to_string(), key));
            return ModelError::Failed(environment_error(message, CHECK_SERVER));
        }
    };
    match web {
        webc::Error::ResponseFailedStatus { status, body, headers } => {
            let asked = headers.get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(asked.unwrap_or(0).min(MAX_WAIT_SECONDS));
            let response =
                ErrorResponse { code: status.as_u16(), status: status.to_string(), body, wait };
            response.classify(route, key)
        }
        webc::Error::Reqwest(cause) => {
            let root = successors(cause.source(), |&cause| cause.source()).last().unwrap_or(cause);
            let message = format!("cannot reach {name}: {}", without_key(&root.to_string(), key));
            let error = environment_error(message, CHECK_SERVER);
            if cause.is_builder() { ModelError::Failed(error) } else { ModelError::Busy(error) }
        }
        _ => {
            let message = format!("the server of {name} did not answer in JSON");
            ModelError::Busy(environment_error(message, CHECK_SERVER))
        }
    }
}

/// The error in the `body` of an HTTP 200. A gateway sends that status before its provider has answered.
pub(super) fn in_body(body: &Value, route: &Route, key: Option<&str>) -> Option<ModelError> {
    const BAD_GATEWAY: u16 = 502;
    let holder = [body, &body["choices"][0]].into_iter().find(|it| {
        it["error"].is_object() || it["error"].as_str().is_some_and(|text| !text.is_empty())
    })?;
    let code = holder["error"]["code"].to_string().trim_matches('"').parse().ok();
    let response = ErrorResponse {
        code: code.filter(|code| (400..600).contains(code)).unwrap_or(BAD_GATEWAY),
        status: "with an error".to_owned(),
        body: &json!({ "error": holder["error"] }).to_string(),
        wait: Duration::ZERO,
    };
    Some(response.classify(route, key))
}

/// An error that a server answered with.
struct ErrorResponse<'a> {
    code: u16,
    /// It reads as the end of "the server answered …".
    status: String,
    body: &'a str,
    /// Its `Retry-After`.
    wait: Duration,
}

impl ErrorResponse<'_> {
    fn classify(&self, route: &Route, key: Option<&str>) -> ModelError {
        let Self { code, status, body, wait } = self;
        let name = route.name;
        let lower = body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let message =
            format!("{name} answered {status}: {}", without_key(&error_message(body), key));
        let key_name = route.key_name().unwrap_or("the key");
        let set_key = format!("set {key_name} to a key that may use it");
        ModelError::Failed(match *code {
            // The body is left out, since some providers quote a part of the key in it.
            401 => {
                environment_error(format!("the key for {name} was refused ({status})"), &set_key)
            }
            code if code == 402 || says(&NO_CREDIT) => {
                environment_error(message, "add credit to the account").agent_unavailable()
            }
            code if code == 403 || says(&["api_key_invalid"]) => {
                environment_error(message, &set_key)
            }
            code if code == 413 || says(&[TOO_LARGE]) || (code != 429 && says(&TOO_LONG)) => {
                return ModelError::ContextFull;
            }
            408 | 409 | 429 | 500.. => {
                let mut error = ActorError::failed(message);
                error.failure.retry =
                    if *code == 429 { Retry::Postponed(*wait) } else { Retry::After(*wait) };
                return ModelError::Busy(error);
            }
            _ => environment_error(message, CHECK_SERVER),
        })
    }
}

fn without_key(text: &str, key: Option<&str>) -> String {
    excerpt(&key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]")))
}

fn environment_error(message: String, hint: &str) -> ActorError {
    ActorError::of_kind(ErrorKind::Environment, message)
        .with_hint(format!("{hint}, then resume the plan"))
}

/// The message in an error's body, or else all of it.
fn error_message(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body).to_owned()
}
