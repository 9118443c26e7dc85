//! Starting a session again, stopping it, and watching it.

use jiff::Timestamp;
use tokio::time::Instant;

use super::{SessionLimits, Sessions, mail::STARTED};
use crate::{Error, ErrorKind, Result, process::stop_tagged};

impl Sessions {
    /// Starts a stopped session's agent afresh in its worktree, and delivers what has come for it meanwhile.
    pub(crate) async fn start(&self, name: &str, limits: SessionLimits) -> Result<()> {
        let lock = self.repository.lock("sessions").await?;
        let session = self.find(name).await?;
        if !self.is_running(&session).await? {
            self.check_room(limits).await?;
            session.files().await?;
            self.update(name, |session| session.ready_by = Timestamp::now() + STARTED).await?;
            self.launch(&session).await?;
        }
        drop(lock);
        let launched = Instant::now();
        self.deliver(&session).await?;
        self.confirm_start(&session, launched).await
    }

    /// Ends its agent, and whatever that has started. Its worktree and its inbox stay.
    pub(crate) async fn stop(&self, name: &str) -> Result<()> {
        let session = self.find(name).await?;
        self.tmux.close(&session.pane()).await?;
        stop_tagged(&session.id.to_string()).await;
        Ok(())
    }

    pub(crate) async fn attach(&self, name: &str) -> Result<()> {
        let session = self.find(name).await?;
        if !self.is_running(&session).await? {
            let why = self.failure(&session).map(|it| format!(", since its agent {it}"));
            let message = format!("session '{name}' is stopped{}", why.unwrap_or_default());
            return Err(Error::new(ErrorKind::Plan, message)
                .with_hint("start it with `planloom sessions start`"));
        }
        self.tmux.attach(&session.pane()).await
    }
}
