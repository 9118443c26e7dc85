//! Sessions and their messages.

use std::borrow::Cow;

use serde::Serialize;

use crate::{
    PlanId,
    app::session::{Message, SessionNews, SessionState, SessionStatus, guide::REVIEWING},
};

#[derive(Serialize)]
pub(crate) struct SessionJson<'a> {
    name: &'a str,
    parent: Option<&'a str>,
    state: SessionState,
    worktree: Cow<'a, str>,
    branch: Option<&'a str>,
    plan: PlanId,
    agent_type: &'a str,
    agent: Option<&'a str>,
    agent_cmd: Option<&'a str>,
    /// What a parent's agent is told about reviewing this child.
    #[serde(skip_serializing_if = "Option::is_none")]
    guide: Option<&'a str>,
}

impl SessionJson<'_> {
    pub(crate) fn with_guide(self) -> Self {
        Self { guide: Some(REVIEWING), ..self }
    }
}

impl<'a> From<&'a SessionStatus> for SessionJson<'a> {
    fn from(SessionStatus { session, state }: &'a SessionStatus) -> Self {
        Self {
            name: &session.name,
            parent: session.parent.as_deref(),
            state: *state,
            worktree: session.worktree.to_string_lossy(),
            branch: session.branch.as_deref(),
            plan: session.plan,
            agent_type: &session.agent_type,
            agent: session.settings.agent.as_deref(),
            agent_cmd: session.settings.agent_cmd.as_deref(),
            guide: None,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct SessionsJson<'a> {
    sessions: Vec<SessionJson<'a>>,
}

impl<'a> SessionsJson<'a> {
    pub(crate) fn new(sessions: &'a [SessionStatus]) -> Self {
        Self { sessions: sessions.iter().map(SessionJson::from).collect() }
    }
}

#[derive(Serialize)]
pub(crate) struct RemovedJson<'a> {
    pub removed: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Delivery {
    Delivered,
    Queued,
}

impl Delivery {
    fn of(message: &Message) -> Self {
        if message.is_delivered { Self::Delivered } else { Self::Queued }
    }
}

/// What the sender of a message is told.
#[derive(Serialize)]
pub(crate) struct ReceiptJson<'a> {
    number: i64,
    to: &'a str,
    status: Delivery,
}

impl<'a> From<&'a Message> for ReceiptJson<'a> {
    fn from(sent: &'a Message) -> Self {
        Self { number: sent.number, to: &sent.session, status: Delivery::of(sent) }
    }
}

#[derive(Serialize)]
pub(crate) struct MessagesJson<'a> {
    messages: Vec<MessageJson<'a>>,
    /// The sender's state, for whoever has waited for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<SessionState>,
}

#[derive(Serialize)]
struct MessageJson<'a> {
    number: i64,
    at: &'a str,
    from: &'a str,
    to: &'a str,
    text: &'a str,
    status: Delivery,
}

impl<'a> MessagesJson<'a> {
    pub(crate) fn new(messages: &'a [Message]) -> Self {
        let messages = messages.iter().map(|message| MessageJson {
            number: message.number,
            at: &message.at,
            from: &message.sender,
            to: &message.session,
            text: &message.text,
            status: Delivery::of(message),
        });
        Self { messages: messages.collect(), state: None }
    }
}

impl<'a> From<&'a SessionNews> for MessagesJson<'a> {
    fn from(news: &'a SessionNews) -> Self {
        Self { state: Some(news.state), ..Self::new(&news.messages) }
    }
}
