//! The use cases for sessions, with their settings worked out.

use std::time::Duration;

use super::{
    launch::unconfined,
    record::{Message, Session},
    sessions::Sessions,
    spawn::{NewSession, SessionLimits},
    status::{SessionState, SessionStatus},
};
use crate::{
    Goal, Result, Settings,
    app::{
        App, STORE_VARIABLE, agents,
        config::{self, GateOptions, Layers, Options, ProjectFile},
        notes::note,
        plans::PlanStatus,
    },
};

/// A session that is asked for.
pub(crate) struct SessionRequest {
    pub name: String,
    pub parent: Option<String>,
    pub agent_type: String,
    pub instructions: String,
    pub flags: Options,
}

/// What a session has sent, and whether it is still running.
pub(crate) struct SessionNews {
    pub messages: Vec<Message>,
    pub state: SessionState,
}

impl App {
    /// Starts a session. A child has its parent's rules. Its agent is that of the flags, else of its type, else its parent's.
    pub(crate) async fn spawn_session(&self, request: SessionRequest) -> Result<SessionStatus> {
        let SessionRequest { name, parent, agent_type, instructions, flags } = request;
        let sessions = self.sessions()?;
        let parent = match parent {
            Some(parent) => Some(sessions.find_parent(&parent).await?),
            None => None,
        };
        let files = self.session_layers(&sessions, parent.as_ref()).await?;
        let limits = limits(&files);
        let type_layer = files.agent_type(&agent_type);
        let mut settings = parent.as_ref().map_or_else(Settings::default, |it| it.settings.clone());
        files.apply(&mut Goal::Apply, &mut settings);
        if let Some(Session { settings: inherited, .. }) = &parent {
            settings.agent.clone_from(&inherited.agent);
            settings.agent_cmd.clone_from(&inherited.agent_cmd);
            settings.model.clone_from(&inherited.model);
            // Its parent may have edited the project's settings since.
            settings.test = inherited.test.clone().or(settings.test);
        }
        for layer in type_layer.into_iter().chain([flags]) {
            if layer.agent.is_some() || layer.agent_cmd.is_some() {
                settings.model = None;
            }
            Layers::from(layer).apply(&mut Goal::Apply, &mut settings);
        }
        let mut of_agent = unconfined(&settings);
        agents::introduce(&mut of_agent, [])?;
        settings.agents = of_agent.agents;
        if settings.sandbox.is_on() {
            note("note: a session's agent runs outside the sandbox; its merge is tested inside");
        }
        let new = NewSession { name, parent, agent_type, instructions, settings };
        let session = sessions.create(new, limits).await?;
        sessions.status(&session.name).await
    }

    /// Starts a stopped session's agent again.
    pub(crate) async fn start_session(&self, name: &str) -> Result<SessionStatus> {
        let sessions = self.sessions()?;
        let layers = self.session_layers(&sessions, Some(&sessions.find(name).await?)).await?;
        sessions.start(name, limits(&layers)).await?;
        sessions.status(name).await
    }

    pub(crate) async fn stop_session(&self, name: &str) -> Result<SessionStatus> {
        let sessions = self.sessions()?;
        sessions.stop(name).await?;
        sessions.status(name).await
    }

    /// Returns once the person has left the session's pane.
    pub(crate) async fn attach_session(&self, name: &str) -> Result<SessionStatus> {
        let sessions = self.sessions()?;
        sessions.attach(name).await?;
        sessions.status(name).await
    }

    pub(crate) async fn remove_session(&self, name: &str) -> Result<()> {
        self.sessions()?.remove(name).await
    }

    pub(crate) async fn list_sessions(&self) -> Result<Vec<SessionStatus>> {
        self.sessions()?.list().await
    }

    pub(crate) async fn send_message(&self, to: &str, from: &str, text: &str) -> Result<Message> {
        self.sessions()?.send(to, from, text).await
    }

    /// The messages to a session after number `after`.
    pub(crate) async fn inbox(&self, name: &str, after: i64) -> Result<Vec<Message>> {
        self.sessions()?.inbox(name, after).await
    }

    /// Waits until the session has sent a message after number `after`, or has stopped, or `limit` has passed.
    pub(crate) async fn wait_for_session(
        &self,
        name: &str,
        after: i64,
        limit: Duration,
    ) -> Result<SessionNews> {
        let sessions = self.sessions()?;
        let messages = sessions.wait(name, after, limit).await?;
        Ok(SessionNews { messages, state: sessions.status(name).await?.state })
    }

    /// The work that a session has not merged, as a patch.
    pub(crate) async fn diff_session(&self, name: &str) -> Result<Vec<u8>> {
        self.sessions()?.diff(name).await
    }

    /// Judges a child's work on its parent's files, and writes it there.
    pub(crate) async fn merge_session(&self, name: &str, gate: GateOptions) -> Result<PlanStatus> {
        let sessions = self.sessions()?;
        let id = sessions.plan_to_merge(name).await?;
        self.interrupt_on_signal()?;
        self.show_progress(id).await?;
        let flags = Layers::from(Options::from(gate));
        let change = move |settings: &mut _| flags.clone().apply(&mut Goal::Apply, settings);
        self.conclude(id, sessions.merge(name, change).await).await
    }

    pub(in crate::app) fn sessions(&self) -> Result<Sessions> {
        let store = self.location.store.clone().map(|store| {
            if store.to_string_lossy().contains("://") {
                return (STORE_VARIABLE, store);
            }
            // An agent works in another folder, from which a relative path would lead elsewhere.
            (STORE_VARIABLE, self.location.dir.join(store).into())
        });
        Sessions::open(self.engine.clone(), self.repository()?.clone(), config::home()?, store)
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
