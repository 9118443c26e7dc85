//! `sessions`: agents in tmux.

use serde_json::json;

use super::{place::Place, signals::on_stop};
use crate::{
    app::{
        config::{GateOptions, Layers, Options},
        session::{SESSION_VARIABLE, Session},
        site::{Spawn, quoted},
        wire,
    },
    plan::{error::Result, record::Goal, text::excerpt},
};

#[derive(Debug, clap::Subcommand)]
pub(super) enum SessionCommand {
    /// Start an agent in this checkout
    New {
        name: String,
        /// Its task [default: it waits to be told]
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        instructions: Option<String>,
        #[command(flatten)]
        options: SessionOptions,
    },
    /// Start an agent in a worktree of its own, made from its parent's files
    Spawn {
        /// The session that it reports to
        parent: String,
        /// Its own name
        child: String,
        /// Its task
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        instructions: String,
        /// Its role, for which the settings may name an agent
        #[arg(long, value_name = "TYPE", default_value = "executor")]
        agent_type: String,
        #[command(flatten)]
        options: SessionOptions,
    },
    /// List the sessions, each under its parent
    List,
    /// Store a message, and paste it into the session's pane
    Send {
        name: String,
        /// The message
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Who it is from
        #[arg(long, value_name = "SENDER", env = SESSION_VARIABLE, default_value = "user")]
        from: String,
    },
    /// Show the messages that a session has been sent
    Inbox { name: String },
    /// Watch a session, and type in it; Ctrl-B and D leave it running
    Attach { name: String },
    /// Print the work that a session has not merged, as a patch
    Diff { name: String },
    /// Judge a child's work on its parent's files, and write it there
    Merge {
        name: String,
        #[command(flatten)]
        gate: GateOptions,
    },
    /// End a session's agent, and keep its work
    Stop { name: String },
    /// Start a stopped session's agent again, and deliver its messages
    Start { name: String },
    /// Stop a session and remove its worktree, unless it has work that is not merged
    Remove { name: String },
}

#[derive(Debug, clap::Args)]
pub(super) struct SessionOptions {
    /// The agent: claude, codex, gemini, or a preset of your own
    #[arg(long, value_name = "NAME", conflicts_with = "agent_cmd")]
    agent: Option<String>,
    /// A command in its place, whose prompt is in $PLANLOOM_PROMPT_FILE
    #[arg(long, value_name = "CMD")]
    agent_cmd: Option<String>,
    /// The agent's model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Let the agent run commands like this without asking (repeatable)
    #[arg(long, value_name = "PATTERN")]
    allow_command: Vec<String>,
    #[command(flatten)]
    gate: GateOptions,
}

impl From<SessionOptions> for Options {
    fn from(
        SessionOptions { agent, agent_cmd, model, allow_command, gate }: SessionOptions,
    ) -> Self {
        Self { agent, agent_cmd, model, allow_command, gate, ..Self::default() }
    }
}

impl Place<'_> {
    pub(super) async fn session_command(&self, command: SessionCommand) -> Result<()> {
        use SessionCommand as Do;
        let sessions = self.sessions()?;
        let name = match command {
            Do::New { name, instructions, options } => {
                let (instructions, agent_type) =
                    (instructions.unwrap_or_default(), "root".to_owned());
                self.spawn(Spawn {
                    name,
                    parent: None,
                    agent_type,
                    instructions,
                    flags: options.into(),
                })
                .await?
                .name
            }
            Do::Spawn { parent, child, instructions, agent_type, options } => {
                let (name, parent) = (child, Some(parent));
                self.spawn(Spawn { name, parent, agent_type, instructions, flags: options.into() })
                    .await?
                    .name
            }
            Do::Start { name } => self.start_session(&name).await.map(|()| name)?,
            Do::Stop { name } => sessions.stop(&name).await.map(|()| name)?,
            Do::Attach { name } => sessions.attach(&name).await.map(|()| name)?,
            Do::Diff { name } => return self.console.patch(&sessions.diff(&name).await?),
            Do::Merge { name, gate } => return self.merge(&name, gate).await,
            Do::List => {
                let all = sessions.list().await?;
                self.console.answer(|| wire::sessions(&all), || family(&all, None, ""));
                return Ok(());
            }
            Do::Send { name, text, from } => {
                let sent = sessions.send(&name, &from, &text).await?;
                let queued = "Queued, to be delivered when the session starts again";
                let line = if sent.is_delivered { "Delivered" } else { queued };
                self.console.answer(|| wire::receipt(&sent), || vec![line.to_owned()]);
                return Ok(());
            }
            Do::Inbox { name } => {
                let messages = sessions.inbox(&name, 0).await?;
                let lines = messages.iter().map(|it| {
                    let queued = if it.is_delivered { "" } else { " (queued)" };
                    format!("{:.19}Z{queued}  [From: {}] {}", it.at, it.sender, it.text)
                });
                self.console.answer(|| wire::messages(&messages), || lines.collect());
                return Ok(());
            }
            Do::Remove { name } => {
                sessions.remove(&name).await?;
                self.console.answer(
                    || json!({ "removed": name }),
                    || vec![format!("Removed session {name}")],
                );
                return Ok(());
            }
        };
        let session = sessions.find(&name).await?;
        let is_running = sessions.is_running(&session).await?;
        let next = format_args!(
            "sessions {} {}",
            if is_running { "attach" } else { "start" },
            quoted(&name)
        );
        let lines = vec![line(&session, is_running), format!("Next: {}", self.command(next))];
        self.console.answer(|| wire::session(&session, is_running), || lines);
        Ok(())
    }

    async fn merge(&self, name: &str, gate: GateOptions) -> Result<()> {
        let sessions = self.sessions()?;
        let id = sessions.plan_to_merge(name).await?;
        let engine = self.engine.clone();
        on_stop(move || engine.interrupt())?;
        self.progress.follow(self.engine.plan(id).await?);
        let flags = Layers::from(Options::from(gate));
        let merged = sessions
            .merge(name, move |settings| flags.clone().apply(&mut Goal::Apply, settings))
            .await;
        self.progress.clear();
        self.report(id, merged).await
    }
}

fn line(session: &Session, is_running: bool) -> String {
    let state = wire::session_state(is_running);
    format!(
        "{}  {state}  {}  {}",
        excerpt(&session.name),
        session.agent_type,
        session.worktree.display()
    )
}

/// The children of `parent`, each with its own below it.
fn family(all: &[(Session, bool)], parent: Option<&String>, indent: &str) -> Vec<String> {
    let children = all.iter().filter(|(session, _)| session.parent.as_ref() == parent);
    let lines = children.flat_map(|(session, is_running)| {
        let below = family(all, Some(&session.name), &format!("{indent}  "));
        [format!("{indent}{}", line(session, *is_running))].into_iter().chain(below)
    });
    lines.collect()
}
