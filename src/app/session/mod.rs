//! Agents that live in tmux, and delegate to children in worktrees of their own.

mod control;
mod failure;
pub(crate) mod guide;
mod ignored;
mod launch;
mod mail;
mod merge;
mod record;
mod spawn;

use std::{ffi::OsString, path::PathBuf};

pub(crate) use self::{
    launch::SESSION_VARIABLE,
    record::{Message, Session},
    spawn::{NewSession, SessionLimits},
};
use super::notebook::Notebook;
use crate::{
    engine::Engine,
    git::repository::Repository,
    plan::{
        error::{Error, ErrorKind, Result},
        secrets::Secrets,
    },
    process::Tmux,
    store::private,
};

/// The sessions of one repository.
#[derive(Clone)]
pub(crate) struct Sessions {
    engine: Engine,
    repository: Repository,
    notebook: Notebook,
    /// Its home is planloom's, where the worktrees are too.
    tmux: Tmux,
    /// The variable by which an agent's own planloom finds the same store, and its value.
    store: Option<(&'static str, OsString)>,
}

impl Sessions {
    pub(crate) fn open(
        engine: Engine,
        repository: Repository,
        home: PathBuf,
        store: Option<(&'static str, OsString)>,
    ) -> Result<Self> {
        private::create_folder(&home.join("sessions")).map_err(Error::io("create", &home))?;
        Ok(Self {
            engine,
            notebook: Notebook::of(&repository)?,
            repository,
            tmux: Tmux { home },
            store,
        })
    }

    /// Every session, oldest first, and whether it is running.
    pub(crate) async fn list(&self) -> Result<Vec<(Session, bool)>> {
        let (sessions, panes) =
            (self.notebook.read(record::all).await?, self.tmux.running().await?);
        let with_state = |session: Session| {
            let is_running = panes.contains(&session.pane());
            (session, is_running)
        };
        Ok(sessions.into_iter().map(with_state).collect())
    }

    pub(crate) async fn find(&self, name: &str) -> Result<Session> {
        self.find_as("Session", name).await
    }

    pub(crate) async fn find_parent(&self, name: &str) -> Result<Session> {
        self.find_as("Parent session", name).await
    }

    async fn find_as(&self, role: &str, name: &str) -> Result<Session> {
        let wanted = name.to_owned();
        let found = self.notebook.read(move |db| record::find(db, &wanted)).await?;
        found.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("{role} '{name}' not found"))
                .with_hint("planloom sessions list")
        })
    }

    pub(crate) async fn is_running(&self, session: &Session) -> Result<bool> {
        Ok(self.tmux.running().await?.contains(&session.pane()))
    }

    /// The secrets that no session's branch, pin or record may hold.
    async fn secrets(&self) -> Result<Secrets> {
        self.engine.context()?.secrets(&self.repository.resolve("HEAD").await?.tree).await
    }

    /// Refuses `text` if it holds one of those. `what` names it.
    async fn refuse_secrets(&self, what: &str, text: &str) -> Result<()> {
        let head = self.repository.resolve("HEAD").await?;
        self.engine.refuse_secrets(Some(&head.tree), what, &text).await
    }

    /// Where its prompt, its script and a child's worktree are.
    fn folder(&self, session: &Session) -> PathBuf {
        self.tmux.home.join("sessions").join(session.id.to_string())
    }

    /// Changes its record as that is now, which another process may have changed since it was read.
    async fn update(
        &self,
        name: &str,
        change: impl FnOnce(&mut Session) + Send + 'static,
    ) -> Result<()> {
        let name = name.to_owned();
        self.notebook.write(move |db| record::update(db, &name, change)).await
    }
}

impl Session {
    /// Its worktree, as a repository.
    async fn files(&self) -> Result<Repository> {
        if self.worktree.join(".git").exists() {
            return Repository::discover(&self.worktree).await;
        }
        let (name, worktree) = (&self.name, self.worktree.display());
        let gone = format!("the worktree of session '{name}' is gone from {worktree}");
        Err(Error::new(ErrorKind::Environment, gone))
    }
}
