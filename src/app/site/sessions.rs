//! Sessions, with their settings worked out.

use super::{STORE_VARIABLE, Site, agents};
use crate::{
    app::{
        config::{self, Layers, Options, ProjectFile},
        session::{NewSession, Session, SessionLimits, Sessions},
    },
    plan::{
        error::Result,
        record::{Goal, Settings},
    },
};

/// A session that is asked for.
pub(crate) struct Spawn {
    pub name: String,
    pub parent: Option<String>,
    pub agent_type: String,
    pub instructions: String,
    pub flags: Options,
}

impl Site {
    pub(crate) fn sessions(&self) -> Result<Sessions> {
        // An agent works in another folder, from which a relative path would lead elsewhere.
        let store = self.location.store.clone().map(|store| {
            match store.to_string_lossy().contains("://") {
                true => (STORE_VARIABLE, store),
                false => (STORE_VARIABLE, self.location.dir.join(store).into()),
            }
        });
        Sessions::open(self.engine.clone(), self.repository()?.clone(), config::home()?, store)
    }

    /// A child has its parent's rules. Its agent is that of the flags, else of its type, else its parent's.
    pub(crate) async fn spawn(&self, spawn: Spawn) -> Result<Session> {
        let (Spawn { name, parent, agent_type, instructions, flags }, sessions) =
            (spawn, self.sessions()?);
        let parent = match parent {
            Some(parent) => Some(sessions.find_parent(&parent).await?),
            None => None,
        };
        let files = self.session_layers(&sessions, parent.as_ref()).await?;
        let (limits, of_type) = (limits(&files), files.agent_type(&agent_type));
        let mut settings = parent.as_ref().map_or_else(Settings::default, |it| it.settings.clone());
        let inherited =
            (settings.agent.clone(), settings.agent_cmd.clone(), settings.model.clone());
        files.apply(&mut Goal::Apply, &mut settings);
        if let Some(Session { settings: theirs, .. }) = &parent {
            (settings.agent, settings.agent_cmd, settings.model) = inherited;
            // Its parent may have edited the project's settings since.
            settings.test = theirs.test.clone().or(settings.test);
        }
        for layer in of_type.into_iter().chain([flags]) {
            if layer.agent.is_some() || layer.agent_cmd.is_some() {
                settings.model = None;
            }
            Layers::from(layer).apply(&mut Goal::Apply, &mut settings);
        }
        agents::introduce(&mut settings, [])?;
        sessions
            .create(NewSession { name, parent, agent_type, instructions, settings }, limits)
            .await
    }

    pub(crate) async fn start_session(&self, name: &str) -> Result<()> {
        let sessions = self.sessions()?;
        let layers = self.session_layers(&sessions, Some(&sessions.find(name).await?)).await?;
        sessions.start(name, limits(&layers)).await
    }

    /// The settings files of the root above `session`, which no child can edit.
    async fn session_layers(
        &self,
        sessions: &Sessions,
        session: Option<&Session>,
    ) -> Result<Layers> {
        let mut top = session.cloned();
        while let Some(parent) = top.as_ref().and_then(|it| it.parent.as_ref()) {
            top = Some(sessions.find_parent(parent).await?);
        }
        Layers::load(
            top.as_ref().map_or(self.repository()?.root(), |root| &root.worktree),
            &ProjectFile::default(),
            Options::default(),
        )
    }
}

fn limits(layers: &Layers) -> SessionLimits {
    let tables = || layers.sessions().rev();
    SessionLimits {
        depth: tables().find_map(|it| it.max_depth).unwrap_or(3),
        running: tables().find_map(|it| it.max_running).unwrap_or(8),
    }
}
