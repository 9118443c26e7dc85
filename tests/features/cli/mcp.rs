//! Calls to `planloom mcp`, each made by the official Python client. See `tests/mcp/client.py`.

use cucumber::{given, when};
use serde_json::json;

use super::{developer::Developer, helpers::quote};

const CLIENT: &str = r#"python3 "$MCP_CLIENT""#;

#[when("a client lists the tools")]
async fn lists_the_tools(me: &mut Developer) {
    me.last = me.run(CLIENT).await;
}

#[when(regex = r"^a client calls (\w+) with (\{.*\})$")]
async fn calls(me: &mut Developer, tool: String, arguments: String) {
    me.last = me.run(&format!("{CLIENT} {tool} {}", quote(&arguments))).await;
}

#[given(regex = r"^a client has called (\w+) with (\{.*\})$")]
#[when(regex = r"^a client has called (\w+) with (\{.*\})$")]
async fn has_called(me: &mut Developer, tool: String, arguments: String) {
    calls(me, tool, arguments).await;
    assert_eq!(me.last.code, Some(0), "{:#?}", me.last);
}

/// `$PROJECT` stands for the path of my checkout.
#[when(regex = r"^a client outside the project has called (\w+) with (\{.*\})$")]
async fn has_called_from_outside(me: &mut Developer, tool: String, arguments: String) {
    let arguments = arguments.replace("$PROJECT", me.project().to_str().unwrap());
    me.ask(&format!("cd / && {CLIENT} {tool} {}", quote(&arguments))).await;
}

#[when("a client waits for that job")]
async fn waits_for_the_job(me: &mut Developer) {
    let arguments = json!({ "job_id": me.document()["job_id"], "wait_seconds": 50 });
    calls(me, "get_job".to_owned(), arguments.to_string()).await;
}
