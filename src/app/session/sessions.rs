//! The sessions of one repository, and finding one.

use std::{ffi::OsString, path::PathBuf};

use super::{
    record::{self, Session},
    status::{SessionState, SessionStatus},
};
use crate::{
    Engine, Error, ErrorKind, Repository, Result, app::database::LocalDatabase,
    plan::secrets::Secrets, process::Tmux, store::private,
};

/// The sessions of one repository.
#[derive(Clone)]
pub(crate) struct Sessions {
    pub(super) engine: Engine,
    pub(super) repository: Repository,
    pub(super) database: LocalDatabase,
    /// Its home is planloom's, where the worktrees are too.
    pub(super) tmux: Tmux,
    /// The variable by which an agent's own planloom finds the same store, and its value.
    pub(super) store: Option<(&'static str, OsString)>,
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
            database: LocalDatabase::of(&repository)?,
            repository,
            tmux: Tmux { home },
            store,
        })
    }

    /// Every session, oldest first.
    pub(crate) async fn list(&self) -> Result<Vec<SessionStatus>> {
        let sessions = self.database.read(record::all).await?;
        let panes = self.tmux.running().await?;
        let with_state = |session: Session| {
            let state = SessionState::of(panes.contains(&session.pane()));
            SessionStatus { session, state }
        };
        Ok(sessions.into_iter().map(with_state).collect())
    }

    pub(super) async fn status(&self, name: &str) -> Result<SessionStatus> {
        let session = self.find(name).await?;
        let state = SessionState::of(self.is_running(&session).await?);
        Ok(SessionStatus { session, state })
    }

    pub(crate) async fn find(&self, name: &str) -> Result<Session> {
        self.find_as("Session", name).await
    }

    pub(crate) async fn find_parent(&self, name: &str) -> Result<Session> {
        self.find_as("Parent session", name).await
    }

    async fn find_as(&self, role: &str, name: &str) -> Result<Session> {
        let wanted = name.to_owned();
        let found = self.database.read(move |db| record::find(db, &wanted)).await?;
        found.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("{role} '{name}' not found"))
                .with_hint("planloom sessions list")
        })
    }

    pub(crate) async fn is_running(&self, session: &Session) -> Result<bool> {
        Ok(self.tmux.running().await?.contains(&session.pane()))
    }

    /// The secrets that no session's branch, pin or record may hold.
    pub(super) async fn secrets(&self) -> Result<Secrets> {
        self.engine.context()?.secrets(&self.repository.resolve("HEAD").await?.tree).await
    }

    /// Refuses `text` if it holds one of those secrets. The error calls the text `what`.
    pub(super) async fn refuse_secrets(&self, what: &str, text: &str) -> Result<()> {
        let head = self.repository.resolve("HEAD").await?;
        self.engine.refuse_secrets(Some(&head.tree), what, &text).await
    }

    /// Where its prompt, its script and a child's worktree are.
    pub(super) fn folder(&self, session: &Session) -> PathBuf {
        self.tmux.home.join("sessions").join(session.id.to_string())
    }

    /// Changes its record as that is now, which another process may have changed since it was read.
    pub(super) async fn update(
        &self,
        name: &str,
        change: impl FnOnce(&mut Session) + Send + 'static,
    ) -> Result<()> {
        let name = name.to_owned();
        self.database.write(move |db| record::update(db, &name, change)).await
    }
}
