//! Whether a session's agent is running.

use std::fmt;

use serde::Serialize;

use super::record::Session;

pub(crate) struct SessionStatus {
    pub session: Session,
    pub state: SessionState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SessionState {
    Running,
    Stopped,
}

impl SessionState {
    pub(super) fn of(is_running: bool) -> Self {
        if is_running { Self::Running } else { Self::Stopped }
    }
}

impl fmt::Display for SessionState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
