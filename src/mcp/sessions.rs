//! The tools for sessions.

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{CappedPatch, Handler, ToolArguments, capped_wait, tool};
use crate::{
    Result,
    app::{
        App,
        config::Options,
        json::{MessagesJson, ReceiptJson, SessionJson, SessionsJson, to_value},
        session::SessionRequest,
    },
};

pub(super) fn tools() -> Vec<(Tool, Handler)> {
    vec![
        tool::<SpawnSubagent>(),
        tool::<SendMessage>(),
        tool::<ListSessions>(),
        tool::<WaitForSession>(),
        tool::<ReadInbox>(),
        tool::<DiffSession>(),
        tool::<MergeSession>(),
        tool::<StopSession>(),
    ]
}

/// Starts another agent on a task, in a git worktree of its own that is made from the parent's files as they are now.
#[derive(Deserialize, JsonSchema)]
struct SpawnSubagent {
    /// Your own session's name.
    parent_session_name: String,
    /// A name that no other session has.
    child_session_name: String,
    /// The whole task. The child sees nothing of your conversation.
    instructions: String,
    /// Its role, for which the project's settings may name an agent.
    #[serde(default = "executor")]
    agent_type: String,
}

fn executor() -> String {
    "executor".to_owned()
}

impl ToolArguments for SpawnSubagent {
    const NAME: &str = "spawn_subagent";
    const NEEDS_SOURCE: bool = true;

    async fn call(self, app: App) -> Result<Value> {
        let request = SessionRequest {
            name: self.child_session_name,
            parent: Some(self.parent_session_name),
            agent_type: self.agent_type,
            instructions: self.instructions,
            flags: Options::default(),
        };
        let child = app.spawn_session(request).await?;
        Ok(to_value(SessionJson::from(&child).with_guide()))
    }
}

/// Sends a message to a session. It is pasted there now, or queued until a stopped session starts again.
#[derive(Deserialize, JsonSchema)]
struct SendMessage {
    session_name: String,
    message: String,
    /// Your own session's name.
    sender_name: String,
}

impl ToolArguments for SendMessage {
    const NAME: &str = "send_message_to_session";
    const NEEDS_SOURCE: bool = true;

    async fn call(self, app: App) -> Result<Value> {
        let sent = app.send_message(&self.session_name, &self.sender_name, &self.message).await?;
        Ok(to_value(ReceiptJson::from(&sent)))
    }
}

/// Lists the sessions, with their parents, states and worktrees.
#[derive(Deserialize, JsonSchema)]
struct ListSessions {}

impl ToolArguments for ListSessions {
    const NAME: &str = "list_sessions";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(SessionsJson::new(&app.list_sessions().await?)))
    }
}

/// Waits until a session has sent a message or has stopped, and returns its state and what it has sent.
#[derive(Deserialize, JsonSchema)]
struct WaitForSession {
    session_name: String,
    /// The number of the last message that you have seen.
    #[serde(default)]
    after: i64,
    /// How long to wait, up to 50.
    #[serde(default = "half_a_minute")]
    wait_seconds: u64,
}

fn half_a_minute() -> u64 {
    30
}

impl ToolArguments for WaitForSession {
    const NAME: &str = "wait_for_session";

    async fn call(self, app: App) -> Result<Value> {
        let limit = capped_wait(self.wait_seconds);
        let news = app.wait_for_session(&self.session_name, self.after, limit).await?;
        Ok(to_value(MessagesJson::from(&news)))
    }
}

/// Reads the messages that a session has been sent, oldest first.
#[derive(Deserialize, JsonSchema)]
struct ReadInbox {
    session_name: String,
    /// The number of the last message that you have seen.
    #[serde(default)]
    after: i64,
}

impl ToolArguments for ReadInbox {
    const NAME: &str = "read_inbox";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(MessagesJson::new(&app.inbox(&self.session_name, self.after).await?)))
    }
}

/// Shows the work that a session has not merged, as a patch.
#[derive(Deserialize, JsonSchema)]
struct DiffSession {
    session_name: String,
}

impl ToolArguments for DiffSession {
    const NAME: &str = "diff_session";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(CappedPatch::new(&app.diff_session(&self.session_name).await?)))
    }
}

/// Runs the tests on a child's work together with its parent's, and if they pass writes it to the parent's files.
/// It returns a job_id at once.
#[derive(Deserialize, JsonSchema)]
struct MergeSession {
    session_name: String,
}

impl ToolArguments for MergeSession {
    const NAME: &str = "merge_session";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(app.start_merge(&self.session_name).await?))
    }
}

/// Ends a session's agent. Its worktree and its unmerged work are kept.
#[derive(Deserialize, JsonSchema)]
struct StopSession {
    session_name: String,
}

impl ToolArguments for StopSession {
    const NAME: &str = "stop_session";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(SessionJson::from(&app.stop_session(&self.session_name).await?)))
    }
}
