//! Agents that live in tmux, and delegate to children in worktrees of their own.

mod control;
mod failure;
pub(crate) mod guide;
mod ignored;
mod launch;
mod mail;
mod merge;
mod record;
mod sessions;
mod spawn;
mod status;
mod use_cases;

pub(crate) use self::{
    launch::SESSION_VARIABLE,
    record::{Message, Session},
    sessions::Sessions,
    spawn::SessionLimits,
    status::{SessionState, SessionStatus},
    use_cases::{SessionNews, SessionRequest},
};
