//! Sessions and their inboxes, as the local database keeps them.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, Error, OptionalExtension, Result, Row, params};
use serde::{Deserialize, Serialize};

use crate::{ErrorKind, PlanId, Repository, Settings, TreeId};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    /// Names its pane, its folder and its pins, since its name may be any text.
    pub(super) id: PlanId,
    pub(crate) name: String,
    pub(crate) parent: Option<String>,
    /// How many sessions are above it.
    pub(super) depth: u32,
    pub(crate) agent_type: String,
    pub(super) instructions: String,
    /// Its agent, and the rules that its work is judged by.
    pub(crate) settings: Settings,
    pub(crate) worktree: PathBuf,
    pub(crate) branch: Option<String>,
    /// The plan of its latest merge, or of its first.
    pub(crate) plan: PlanId,
    /// Its files when it was spawned or last merged. Its unmerged work is whatever differs.
    pub(super) base: TreeId,
    /// From when its agent is taken to have started, and to read what is pasted.
    pub(super) ready_by: Timestamp,
}

impl Session {
    pub(super) fn pane(&self) -> String {
        self.id.to_string().replace('-', "")
    }

    /// Its worktree, as a repository.
    pub(super) async fn files(&self) -> crate::Result<Repository> {
        if self.worktree.join(".git").exists() {
            return Repository::discover(&self.worktree).await;
        }
        let name = &self.name;
        let worktree = self.worktree.display();
        let gone = format!("the worktree of session '{name}' is gone from {worktree}");
        Err(crate::Error::new(ErrorKind::Environment, gone))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Message {
    /// Rises with each message, to whichever session.
    pub(crate) number: i64,
    pub(crate) session: String,
    pub(crate) sender: String,
    pub(crate) text: String,
    pub(crate) at: String,
    pub(crate) is_delivered: bool,
}

pub(super) fn all(db: &Connection) -> Result<Vec<Session>> {
    let mut select = db.prepare_cached("SELECT record FROM sessions ORDER BY number")?;
    select.query_map([], session)?.collect()
}

pub(super) fn find(db: &Connection, name: &str) -> Result<Option<Session>> {
    db.query_row("SELECT record FROM sessions WHERE name = ?", [name], session).optional()
}

fn session(row: &Row<'_>) -> Result<Session> {
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(conversion_error)
}

pub(super) fn save(db: &Connection, session: &Session) -> Result<()> {
    let save = "INSERT INTO sessions (name, record) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET record = ?2";
    db.execute(
        save,
        params![session.name, serde_json::to_string(session).map_err(conversion_error)?],
    )
    .map(drop)
}

pub(super) fn update(db: &Connection, name: &str, change: impl FnOnce(&mut Session)) -> Result<()> {
    let Some(mut session) = find(db, name)? else { return Ok(()) };
    change(&mut session);
    save(db, &session)
}

pub(super) fn remove(db: &Connection, name: &str) -> Result<()> {
    db.execute("DELETE FROM messages WHERE session = ?", [name])?;
    db.execute("DELETE FROM sessions WHERE name = ?", [name]).map(drop)
}

/// Returns the message's number.
pub(super) fn post(
    db: &Connection,
    [session, sender, text]: [String; 3],
    at: Timestamp,
) -> Result<i64> {
    let add = "INSERT INTO messages (session, sender, text, at) VALUES (?, ?, ?, ?)";
    db.execute(add, params![session, sender, text, at.to_string()]).map(|_| db.last_insert_rowid())
}

/// The messages after number `after` that meet `condition`, in which `?2` is `name`. The oldest come first.
pub(super) fn messages(
    db: &Connection,
    condition: &'static str,
    name: &str,
    after: i64,
) -> Result<Vec<Message>> {
    let mut select = db.prepare_cached(&format!(
        "SELECT number, session, sender, text, at, is_delivered FROM messages WHERE number > ?1 AND {condition} ORDER BY number"
    ))?;
    let messages = select.query_map(params![after, name], |row| {
        let (number, session, sender, text, at, is_delivered) = row.try_into()?;
        Ok(Message { number, session, sender, text, at, is_delivered })
    });
    messages?.collect()
}

pub(super) fn mark_delivered(db: &Connection, number: i64) -> Result<()> {
    db.execute("UPDATE messages SET is_delivered = true WHERE number = ?", [number]).map(drop)
}

fn conversion_error(cause: serde_json::Error) -> Error {
    Error::ToSqlConversionFailure(cause.into())
}
