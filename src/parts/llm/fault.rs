//! What a provider's error calls for.

use std::{error::Error as _, iter::successors, time::Duration};

use genai::webc;
use serde_json::Value;

use super::{ModelError, route::Route, salvage};
use crate::{
    domain::{error::ErrorKind, record::ActorError, retry::Retry},
    rules::text::excerpt,
};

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
const MAX_WAIT_SECONDS: u64 = 60 * 60;

/// genai's error is never kept as a source, because it may quote the request or the key.
pub(super) fn classify(error: &genai::Error, route: &Route, key: Option<&str>) -> ModelError {
    let quote = |text: &str| {
        excerpt(&key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]")))
    };
    let unusable = |message: String, hint: &str| {
        ActorError::of_kind(ErrorKind::Environment, message)
            .with_hint(format!("{hint}, then resume the plan"))
    };
    let (name, check_server) = (route.name, "check the model's name, the base URL and the server");
    let web = match error {
        genai::Error::WebModelCall { webc_error, .. } => webc_error,
        genai::Error::ChatResponseGeneration { cause, response_body, .. } => {
            return ModelError::Malformed(quote(cause), salvage::usage(response_body));
        }
        other => {
            let message = format!("cannot ask {name}: {}", quote(&other.to_string()));
            return ModelError::Failed(unusable(message, check_server));
        }
    };
    let (status, body, headers) = match web {
        webc::Error::ResponseFailedStatus { status, body, headers } => (status, body, headers),
        webc::Error::Reqwest(cause) => {
            let root = successors(cause.source(), |&cause| cause.source()).last().unwrap_or(cause);
            let message = format!("cannot reach {name}: {}", quote(&root.to_string()));
            let error = unusable(message, check_server);
            return if cause.is_builder() {
                ModelError::Failed(error)
            } else {
                ModelError::Busy(error)
            };
        }
        _ => {
            let message = format!("the server of {name} did not answer in JSON");
            return ModelError::Busy(unusable(message, check_server));
        }
    };

    let lower = body.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let message = format!("{name} answered {status}: {}", quote(&complaint(body)));
    let set_key = format!("set {} to a key that may use it", route.key_name().unwrap_or("the key"));
    ModelError::Failed(match status.as_u16() {
        // The body is left out, since some providers quote a part of the key in it.
        401 => unusable(format!("the key for {name} was refused ({status})"), &set_key),
        code if code == 402 || says(&NO_CREDIT) => unusable(message, "add credit to the account"),
        code if code == 403 || says(&["api_key_invalid"]) => unusable(message, &set_key),
        code if code == 413 || (code != 429 && says(&TOO_LONG)) => return ModelError::ContextFull,
        408 | 409 | 429 | 500.. => {
            let asked = headers.get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(asked.unwrap_or(0).min(MAX_WAIT_SECONDS));
            let mut error = ActorError::failed(message);
            error.failure.retry =
                if status.as_u16() == 429 { Retry::Postponed(wait) } else { Retry::After(wait) };
            return ModelError::Busy(error);
        }
        _ => unusable(message, check_server),
    })
}

/// The sentence in an error's body, or else all of it.
fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body).to_owned()
}
