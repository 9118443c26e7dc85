//! The MCP server, on stdio. There is no tool that approves, since that is a person's to do.

mod jobs;
mod plans;
mod sessions;

use std::{path::PathBuf, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        Tool,
    },
    service::RequestContext,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::{
    app::{
        site::{Location, Site},
        wire,
    },
    plan::error::{Error, ErrorKind, Result},
};

const INSTRUCTIONS: &str = "planloom delegates work to other agents, and runs written plans. Work that takes long \
    returns a job_id at once and goes on without you: ask get_job for its result. A plan that waits for an approval \
    needs a person, so tell them the command in its hint.";

/// One tool: its arguments, whose doc comment describes it, and what it does.
trait Call: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// Whether `source_path` must be given, as it must by existing clients.
    const NEEDS_SOURCE: bool = false;

    fn call(self, site: Site) -> impl Future<Output = Result<Value>> + Send;
}

type Handler = fn(JsonObject, Location) -> BoxFuture<'static, Result<Value>>;

struct Server {
    location: Location,
    tools: Vec<(Tool, Handler)>,
    /// Each call holds a read lock, so the write lock waits for them all.
    under_way: Arc<RwLock<()>>,
}

/// Serves until the client leaves, and then finishes the calls that are under way.
pub(super) async fn serve(location: Location) -> Result<()> {
    let (tools, under_way) =
        ([sessions::tools(), plans::tools(), jobs::tools()].concat(), Arc::default());
    let server = Server { location, tools, under_way: Arc::clone(&under_way) };
    let running = server.serve(rmcp::transport::stdio()).await.map_err(|cause| {
        Error::caused(ErrorKind::Environment, "no MCP client has introduced itself", cause)
            .with_hint("have an MCP client start this command")
    })?;
    _ = running.waiting().await;
    _ = tokio::time::timeout(jobs::LAST_CALLS, under_way.write()).await;
    Ok(())
}

fn tool<C: Call>() -> (Tool, Handler) {
    let mut schema = schemars::schema_for!(C);
    let description =
        schema.remove("description").and_then(|it| it.as_str().map(|it| it.replace('\n', " ")));
    let mut schema = schema.to_value();
    let source =
        "The repository, or any worktree of it. By default, the folder that this server runs in.";
    schema["properties"]["source_path"] = json!({ "type": "string", "description": source });
    schema["additionalProperties"] = false.into();
    if let Some(required) =
        schema.get_mut("required").and_then(Value::as_array_mut).filter(|_| C::NEEDS_SOURCE)
    {
        required.push("source_path".into());
    }
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.retain(|name, _| !["$schema", "title"].contains(&name.as_str()));
    (Tool::new(C::NAME, description.unwrap_or_default(), schema), |arguments, at| {
        handle::<C>(arguments, at).boxed()
    })
}

async fn handle<C: Call>(mut arguments: JsonObject, mut location: Location) -> Result<Value> {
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
    call.call(Site::open(location, |engine, tools| engine.tools(tools)).await?).await
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("planloom", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|(tool, _)| tool.clone()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some((_, handler)) = self.tools.iter().find(|(tool, _)| tool.name == request.name)
        else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool {:?}", request.name),
                None,
            ));
        };
        let call = handler(request.arguments.unwrap_or_default(), self.location.clone());
        let under_way = Arc::clone(&self.under_way).read_owned().await;
        // On a task of its own, so that a call which the client gives up on is not left half done.
        let answer = tokio::spawn(call.map(|answer| (answer, under_way).0)).await;
        let answer = answer.unwrap_or_else(|cause| {
            Err(Error::caused(ErrorKind::Environment, "the call was lost", cause))
        });
        Ok(CallToolResponse::from(match answer {
            Ok(document) => CallToolResult::structured(document),
            Err(error) => {
                let mut failure = CallToolResult::error(vec![ContentBlock::text(format!(
                    "{error}\nHint: {}",
                    error.hint()
                ))]);
                failure.structured_content = Some(json!({ "error": wire::error(&error) }));
                failure
            }
        }))
    }
}
