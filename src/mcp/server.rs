//! Answering a client.

use std::time::Duration;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use tokio_util::task::TaskTracker;

use super::{jobs, plans, sessions, tool::Handler};
use crate::{
    Error, ErrorKind, Result,
    app::{
        Location,
        json::{ErrorJson, FailedJson, to_value},
        remedy::hint_of,
    },
};

const INSTRUCTIONS: &str = "planloom delegates work to other agents, and runs written plans. Work that takes long \
    returns a job_id at once and goes on without you: ask get_job for its result. A plan that waits for an approval \
    needs a person, so tell them the command in its hint.";

/// How long calls that are under way get to end, once the client has left.
const LAST_CALLS: Duration = Duration::from_secs(20);

struct Server {
    location: Location,
    tools: Vec<(Tool, Handler)>,
    calls: TaskTracker,
}

/// Serves until the client leaves, and then finishes the calls that are under way.
pub(crate) async fn serve(location: Location) -> Result<()> {
    let tools = [sessions::tools(), plans::tools(), jobs::tools()].concat();
    let calls = TaskTracker::new();
    let server = Server { location, tools, calls: calls.clone() };
    let running = server.serve(rmcp::transport::stdio()).await.map_err(|cause| {
        Error::caused(ErrorKind::Environment, "no MCP client has introduced itself", cause)
            .with_hint("have an MCP client start this command")
    })?;
    _ = running.waiting().await;
    calls.close();
    _ = tokio::time::timeout(LAST_CALLS, calls.wait()).await;
    Ok(())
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
        // On a task of its own, so that a call which the client gives up on is not left half done.
        let answer = self.calls.spawn(call).await;
        let answer = answer.unwrap_or_else(|cause| {
            Err(Error::caused(ErrorKind::Environment, "the call was lost", cause))
        });
        Ok(CallToolResponse::from(match answer {
            Ok(document) => CallToolResult::structured(document),
            Err(error) => {
                let mut failure = CallToolResult::error(vec![ContentBlock::text(format!(
                    "{error}\nHint: {}",
                    hint_of(&error)
                ))]);
                failure.structured_content =
                    Some(to_value(FailedJson { error: ErrorJson::from(&error) }));
                failure
            }
        }))
    }
}
