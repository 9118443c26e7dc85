//! What a tool is, and how its arguments are read.

use std::{borrow::Cow, path::PathBuf, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::model::{JsonObject, Tool};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Error, Result,
    app::{App, Location, json::to_value},
};

/// Clients give up on a call after about a minute.
const LONGEST_WAIT: u64 = 50;
/// More than this would crowd out the rest of a model's context.
const PATCH_BYTES: usize = 100_000;

/// One tool: its arguments, whose doc comment describes it, and what it does.
pub(super) trait ToolArguments: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// Whether `source_path` must be given, as it must by existing clients.
    const NEEDS_SOURCE: bool = false;

    fn call(self, app: App) -> impl Future<Output = Result<Value>> + Send;
}

pub(super) type Handler = fn(JsonObject, Location) -> BoxFuture<'static, Result<Value>>;

/// The `source_path` argument, which every tool takes.
#[derive(Serialize)]
struct SourceSchema {
    r#type: &'static str,
    description: &'static str,
}

const SOURCE_SCHEMA: SourceSchema = SourceSchema {
    r#type: "string",
    description: "The repository, or any worktree of it. By default, the folder that this server runs in.",
};

/// A tool's description for clients, and the function that answers it.
pub(super) fn tool<C: ToolArguments>() -> (Tool, Handler) {
    let mut schema = schemars::schema_for!(C);
    let description =
        schema.remove("description").and_then(|it| it.as_str().map(|it| it.replace('\n', " ")));
    let mut schema = schema.to_value();
    schema["properties"]["source_path"] = to_value(SOURCE_SCHEMA);
    schema["additionalProperties"] = false.into();
    if C::NEEDS_SOURCE
        && let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut)
    {
        required.push("source_path".into());
    }
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.retain(|name, _| !["$schema", "title"].contains(&name.as_str()));
    let handler: Handler = |arguments, location| handle::<C>(arguments, location).boxed();
    (Tool::new(C::NAME, description.unwrap_or_default(), schema), handler)
}

async fn handle<C: ToolArguments>(
    mut arguments: JsonObject,
    mut location: Location,
) -> Result<Value> {
    let misuse = |cause: serde_json::Error| {
        Error::validation(format!("{} cannot take these arguments: {cause}", C::NAME))
            .with_hint("call it again as its input schema says")
    };
    // Models often write null for what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    if let Some(path) = arguments.remove("source_path") {
        location.dir.push(serde_json::from_value::<PathBuf>(path).map_err(misuse)?);
    }
    // A misspelt argument would otherwise fall back to its default, unnoticed.
    let schema = schemars::schema_for!(C).to_value();
    if let Some(name) = arguments.keys().find(|name| schema["properties"].get(name).is_none()) {
        return Err(misuse(serde::de::Error::custom(format_args!("it has none named {name:?}"))));
    }
    let call: C = serde_json::from_value(arguments.into()).map_err(misuse)?;
    call.call(App::open(location).await?).await
}

/// How long to wait, for a client that asks for `seconds`.
pub(super) fn capped_wait(seconds: u64) -> Duration {
    Duration::from_secs(seconds.min(LONGEST_WAIT))
}

/// The start of a patch.
#[derive(Serialize)]
pub(super) struct CappedPatch<'a> {
    diff: Cow<'a, str>,
    truncated: bool,
}

impl<'a> CappedPatch<'a> {
    pub(super) fn new(patch: &'a [u8]) -> Self {
        let shown = &patch[..patch.len().min(PATCH_BYTES)];
        Self { diff: String::from_utf8_lossy(shown), truncated: shown.len() < patch.len() }
    }
}
