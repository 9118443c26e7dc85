//! The tools for sessions.

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Handler, jobs, plans::patch, tool};
use crate::{
    app::{
        session::guide,
        site::{Site, Spawn},
        wire,
    },
    plan::error::Result,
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

impl Call for SpawnSubagent {
    const NAME: &str = "spawn_subagent";
    const NEEDS_SOURCE: bool = true;

    async fn call(self, site: Site) -> Result<Value> {
        let Self { parent_session_name, child_session_name: name, instructions, agent_type } = self;
        let parent = Some(parent_session_name);
        let child = site
            .spawn(Spawn { name, parent, agent_type, instructions, flags: Default::default() })
            .await?;
        let mut document = wire::session(&child, site.sessions()?.is_running(&child).await?);
        document["guide"] = guide::REVIEWING.into();
        Ok(document)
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

impl Call for SendMessage {
    const NAME: &str = "send_message_to_session";
    const NEEDS_SOURCE: bool = true;

    async fn call(self, site: Site) -> Result<Value> {
        Ok(wire::receipt(
            &site.sessions()?.send(&self.session_name, &self.sender_name, &self.message).await?,
        ))
    }
}

/// Lists the sessions, with their parents, states and worktrees.
#[derive(Deserialize, JsonSchema)]
struct ListSessions {}

impl Call for ListSessions {
    const NAME: &str = "list_sessions";

    async fn call(self, site: Site) -> Result<Value> {
        Ok(wire::sessions(&site.sessions()?.list().await?))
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

impl Call for WaitForSession {
    const NAME: &str = "wait_for_session";

    async fn call(self, site: Site) -> Result<Value> {
        let (sessions, name) = (site.sessions()?, &self.session_name);
        let mut document = wire::messages(
            &sessions.wait(name, self.after, jobs::wait_of(self.wait_seconds)).await?,
        );
        document["state"] =
            wire::session_state(sessions.is_running(&sessions.find(name).await?).await?).into();
        Ok(document)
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

impl Call for ReadInbox {
    const NAME: &str = "read_inbox";

    async fn call(self, site: Site) -> Result<Value> {
        Ok(wire::messages(&site.sessions()?.inbox(&self.session_name, self.after).await?))
    }
}

/// Shows the work that a session has not merged, as a patch.
#[derive(Deserialize, JsonSchema)]
struct DiffSession {
    session_name: String,
}

impl Call for DiffSession {
    const NAME: &str = "diff_session";

    async fn call(self, site: Site) -> Result<Value> {
        Ok(patch(&site.sessions()?.diff(&self.session_name).await?))
    }
}

/// Runs the tests on a child's work together with its parent's, and if they pass writes it to the parent's files.
/// It returns a job_id at once.
#[derive(Deserialize, JsonSchema)]
struct MergeSession {
    session_name: String,
}

impl Call for MergeSession {
    const NAME: &str = "merge_session";

    async fn call(self, site: Site) -> Result<Value> {
        let plan = site.sessions()?.plan_to_merge(&self.session_name).await?;
        let job = jobs::start(&site, &["sessions", "merge", "--", &self.session_name])?;
        Ok(json!({ "job_id": job, "plan_id": plan }))
    }
}

/// Ends a session's agent. Its worktree and its unmerged work are kept.
#[derive(Deserialize, JsonSchema)]
struct StopSession {
    session_name: String,
}

impl Call for StopSession {
    const NAME: &str = "stop_session";

    async fn call(self, site: Site) -> Result<Value> {
        let sessions = site.sessions()?;
        sessions.stop(&self.session_name).await?;
        Ok(wire::session(&sessions.find(&self.session_name).await?, false))
    }
}
