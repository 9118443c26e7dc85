//! The tool for work that goes on in the background.

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Handler, ToolArguments, capped_wait, tool};
use crate::{
    Result,
    app::{App, json::to_value},
};

pub(super) fn tools() -> Vec<(Tool, Handler)> {
    vec![tool::<GetJob>()]
}

/// Says how a job stands, and gives its result once it is done: a plan, or the gate's verdict.
/// A job that is done may still have failed, so read `ok`.
#[derive(Deserialize, JsonSchema)]
struct GetJob {
    job_id: String,
    /// How long to wait for it to end, up to 50.
    #[serde(default)]
    wait_seconds: u64,
}

impl ToolArguments for GetJob {
    const NAME: &str = "get_job";

    async fn call(self, _: App) -> Result<Value> {
        Ok(to_value(App::job_status(&self.job_id, capped_wait(self.wait_seconds)).await?))
    }
}
