//! Why a session's agent ended, if it failed. Its pane's script leaves that in a file.
//!
//! tmux could keep the dead pane instead, but 3.3 often loses such a pane's exit code.

use std::{fs, path::PathBuf, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Session, Sessions};
use crate::{Error, ErrorKind, Result, plan::secrets::Secrets, store::secrets};

/// How long a new agent is watched for a failure.
const WATCHED: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);

impl Sessions {
    /// Reports an agent that fails as it starts.
    pub(super) async fn confirm_start(&self, session: &Session, launched: Instant) -> Result<()> {
        while self.failure(session).is_none() && launched.elapsed() < WATCHED {
            sleep(POLL).await;
        }
        let Some(failure) = self.failure(session) else { return Ok(()) };
        let message = format!("the agent of session '{}' {failure}", session.name);
        Err(Error::new(ErrorKind::Environment, message).with_hint(
            "mend that and run `planloom sessions start`, or else `planloom sessions remove`",
        ))
    }

    /// How the agent failed, if it did, as the rest of a sentence that starts "the agent".
    pub(super) fn failure(&self, session: &Session) -> Option<String> {
        let kept =
            Secrets::among(secrets::inherited()).hide(&fs::read(self.failure_file(session)).ok()?);
        let (code, screen) = kept.split_once('\n')?;
        Some(match screen.trim() {
            "" => format!("exited with code {code}"),
            screen => format!("exited with code {code}: {screen}"),
        })
    }

    pub(super) fn forget_failure(&self, session: &Session) {
        _ = fs::remove_file(self.failure_file(session));
    }

    pub(super) fn failure_file(&self, session: &Session) -> PathBuf {
        self.folder(session).join("failure.txt")
    }
}
