//! Messages: stored first, and then pasted into a pane.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{Message, Session, Sessions, record};
use crate::{Error, Result, plan::text::printable};

const MAX_BYTES: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(250);
/// An agent that has just started is ready once its screen has stood still for this long.
const STILL: Duration = Duration::from_millis(1000);
/// How long a command that has printed nothing is given to start.
const BLANK: Duration = Duration::from_secs(3);
/// An agent is taken to be ready once it is this old, whatever its screen shows.
pub(super) const STARTED: Duration = Duration::from_secs(15);

impl Sessions {
    /// Stores a message, and delivers it if the session is running. The result says which.
    pub(crate) async fn send(&self, name: &str, sender: &str, text: &str) -> Result<Message> {
        let session = self.find(name).await?;
        Error::require_all([
            (!text.trim().is_empty(), "the message is empty"),
            (
                text.len() + sender.len() <= MAX_BYTES,
                "a message has at most 1 MiB: send the path of a file",
            ),
            (
                !sender.trim().is_empty() && !sender.contains(char::is_control),
                "the sender's name must be one line",
            ),
        ])?;
        self.refuse_secrets("the message", text).await?;
        let parts = [name, sender, text].map(str::to_owned);
        let number =
            self.database.write(move |db| record::post(db, parts, Timestamp::now())).await?;
        self.deliver(&session).await?;
        let stored = self.inbox(name, number - 1).await?.into_iter().next();
        stored.ok_or_else(|| Error::validation(format!("session '{name}' was removed meanwhile")))
    }

    /// The messages to a session after number `after`, delivered or not.
    pub(crate) async fn inbox(&self, name: &str, after: i64) -> Result<Vec<Message>> {
        self.find(name).await?;
        self.messages("session = ?2", name, after).await
    }

    /// Waits until the session has sent messages after number `after`, which it returns, or has stopped, or `limit` has passed.
    pub(crate) async fn wait(
        &self,
        name: &str,
        after: i64,
        limit: Duration,
    ) -> Result<Vec<Message>> {
        let session = self.find(name).await?;
        let start = Instant::now();
        loop {
            let is_running = self.is_running(&session).await?;
            let sent = self.messages("sender = ?2", name, after).await?;
            if !sent.is_empty() || !is_running || start.elapsed() >= limit {
                return Ok(sent);
            }
            sleep(POLL).await;
        }
    }

    /// Pastes each message that waits, in order. Only one process does so at a time, so none interleave.
    pub(super) async fn deliver(&self, session: &Session) -> Result<()> {
        let name = &session.name;
        let _lock = self.repository.lock(&format!("mail-{}", session.pane())).await?;
        let waiting = self.messages("session = ?2 AND NOT is_delivered", name, 0).await?;
        if waiting.is_empty() || !self.is_running(session).await? {
            return Ok(());
        }
        // Whoever held the lock before may have seen its agent become ready.
        self.wait_until_ready(&self.find(name).await?).await?;
        for Message { number, sender, text, .. } in waiting {
            // A control character would act as a key, or end the paste early.
            let pasted = printable(&format!("[From: {sender}] {}", text.replace("\r\n", "\n")));
            if !self.tmux.submit(&session.pane(), &pasted).await? {
                break;
            }
            self.database.write(move |db| record::mark_delivered(db, number)).await?;
        }
        Ok(())
    }

    /// A program that takes over its terminal discards whatever was typed before.
    async fn wait_until_ready(&self, session: &Session) -> Result<()> {
        // A preset's program always draws something. A command of the user's own need not.
        let blank_from = session.ready_by - STARTED + BLANK;
        let may_be_blank = || session.settings.agent.is_none() && Timestamp::now() >= blank_from;
        let mut last = self.tmux.screen(&session.pane()).await?;
        while last.is_some() && Timestamp::now() < session.ready_by {
            sleep(STILL).await;
            let now = self.tmux.screen(&session.pane()).await?;
            if now == last
                && (may_be_blank() || now.as_ref().is_some_and(|it| !it.trim().is_empty()))
            {
                return self.update(&session.name, |it| it.ready_by = Timestamp::now()).await;
            }
            last = now;
        }
        Ok(())
    }

    async fn messages(
        &self,
        condition: &'static str,
        name: &str,
        after: i64,
    ) -> Result<Vec<Message>> {
        let name = name.to_owned();
        self.database.read(move |db| record::messages(db, condition, &name, after)).await
    }
}
