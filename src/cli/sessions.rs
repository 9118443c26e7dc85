//! `sessions`: agents in tmux.

use super::{console::Console, outcome};
use crate::{
    Result,
    app::{
        App,
        config::{GateOptions, Options},
        json::{MessagesJson, ReceiptJson, RemovedJson, SessionJson, SessionsJson},
        session::{Message, SESSION_VARIABLE, SessionRequest, SessionState, SessionStatus},
        text::{excerpt, quoted},
    },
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

pub(super) async fn run(console: &Console, app: &App, command: SessionCommand) -> Result<()> {
    let show = |status| show_session(console, app, &status);
    match command {
        SessionCommand::New { name, instructions, options } => {
            let request = SessionRequest {
                name,
                parent: None,
                agent_type: "root".to_owned(),
                instructions: instructions.unwrap_or_default(),
                flags: options.into(),
            };
            show(app.spawn_session(request).await?);
        }
        SessionCommand::Spawn { parent, child, instructions, agent_type, options } => {
            let request = SessionRequest {
                name: child,
                parent: Some(parent),
                agent_type,
                instructions,
                flags: options.into(),
            };
            show(app.spawn_session(request).await?);
        }
        SessionCommand::Start { name } => show(app.start_session(&name).await?),
        SessionCommand::Stop { name } => show(app.stop_session(&name).await?),
        SessionCommand::Attach { name } => show(app.attach_session(&name).await?),
        SessionCommand::Diff { name } => console.patch(&app.diff_session(&name).await?)?,
        SessionCommand::Merge { name, gate } => {
            outcome::show(console, app.merge_session(&name, gate).await?, None)?;
        }
        SessionCommand::List => {
            let all = app.list_sessions().await?;
            console.answer(|| SessionsJson::new(&all), || session_tree(&all, None, ""));
        }
        SessionCommand::Send { name, text, from } => {
            let sent = app.send_message(&name, &from, &text).await?;
            let queued = "Queued, to be delivered when the session starts again";
            let line = if sent.is_delivered { "Delivered" } else { queued };
            console.answer(|| ReceiptJson::from(&sent), || vec![line.to_owned()]);
        }
        SessionCommand::Inbox { name } => {
            let messages = app.inbox(&name, 0).await?;
            let lines = || messages.iter().map(message_line).collect();
            console.answer(|| MessagesJson::new(&messages), lines);
        }
        SessionCommand::Remove { name } => {
            app.remove_session(&name).await?;
            let line = format!("Removed session {name}");
            console.answer(|| RemovedJson { removed: &name }, || vec![line]);
        }
    }
    Ok(())
}

fn show_session(console: &Console, app: &App, status: &SessionStatus) {
    let verb = match status.state {
        SessionState::Running => "attach",
        SessionState::Stopped => "start",
    };
    let next = app.command(format_args!("sessions {verb} {}", quoted(&status.session.name)));
    let lines = vec![session_line(status), format!("Next: {next}")];
    console.answer(|| SessionJson::from(status), || lines);
}

fn session_line(SessionStatus { session, state }: &SessionStatus) -> String {
    let name = excerpt(&session.name);
    format!("{name}  {state}  {}  {}", session.agent_type, session.worktree.display())
}

fn message_line(message: &Message) -> String {
    let queued = if message.is_delivered { "" } else { " (queued)" };
    format!("{:.19}Z{queued}  [From: {}] {}", message.at, message.sender, message.text)
}

/// The children of `parent`, each with its own children below it.
fn session_tree(all: &[SessionStatus], parent: Option<&String>, indent: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for child in all.iter().filter(|it| it.session.parent.as_ref() == parent) {
        lines.push(format!("{indent}{}", session_line(child)));
        lines.extend(session_tree(all, Some(&child.session.name), &format!("{indent}  ")));
    }
    lines
}
