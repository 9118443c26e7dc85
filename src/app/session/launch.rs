//! What a session's agent is started with: its files, its variables and its command.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::Value;

use super::{
    Session, Sessions, guide,
    ignored::{write_guides, write_ignored},
};
use crate::{
    Error, Result, Settings, StrategyDecision,
    agent::preset::{Call, preset},
    app::json::to_value,
    changeset::sandbox::ENVIRONMENT_SCRIPT,
    process::{Tmux, tag_variable},
    store::private,
};

/// Holds a session's name, in all of its processes.
pub(crate) const SESSION_VARIABLE: &str = "PLANLOOM_SESSION";

impl Sessions {
    pub(super) async fn launch(&self, session: &Session) -> Result<()> {
        if session.parent.is_some() {
            let task = (guide::INSTRUCTIONS_FILE, &*session.instructions);
            write_guides(&session.worktree, [task, (guide::REPORTING_FILE, guide::REPORTING)])?;
        }
        let folder = self.folder(session);
        let prompt = folder.join("prompt.md");
        let servers = folder.join("mcp.json");
        let script = folder.join("start.sh");
        let config = mcp_config()?;
        if let Some(file) = mcp_file(&session.settings) {
            write_ignored(&session.worktree.join(file), &config)?;
        }
        let variables = [
            format!("PLANLOOM_HOME={}", text(&self.tmux.home)),
            format!("{SESSION_VARIABLE}={}", session.name),
            format!("PLANLOOM_PLAN={}", session.plan),
            "PLANLOOM_STEP=1".to_owned(),
            format!("PLANLOOM_PROMPT_FILE={}", text(&prompt)),
            format!("PLANLOOM_MCP_CONFIG={}", text(&servers)),
            tag_variable(&session.id.to_string()),
        ];
        let arguments = quoted([
            text(&session.worktree),
            self.agent_command(session)?,
            text(&self.tmux.home),
            text(&self.failure_file(session)),
        ])?;
        let pane = include_str!("pane.sh");
        // A root works in the user's own checkout, and has no such script.
        let environment = fs::read_to_string(folder.join(ENVIRONMENT_SCRIPT)).unwrap_or_default();
        let start =
            format!("{environment}export {}\nset -- {arguments}\n{pane}", quoted(variables)?);
        self.forget_failure(session);
        for (path, content) in [
            (&prompt, format!("{}\n\n{}\n", opening(session), session.instructions)),
            (&servers, config),
            (&script, start),
        ] {
            private::write(path, content).map_err(Error::io("write", path))?;
        }
        let store = self.store.as_ref().map(|(name, value)| (*name, value.as_os_str()));
        self.tmux.start(&session.pane(), &script, store).await
    }

    /// The shell command that becomes its agent, with planloom's MCP server connected.
    pub(super) fn agent_command(&self, session: &Session) -> Result<String> {
        let settings = &unconfined(&session.settings);
        let step = StrategyDecision::new("1", "");
        let Some(call) = Call::of(settings, &step)? else {
            return settings.agent_cmd.clone().ok_or_else(|| {
                Error::validation("no agent is set for the session")
                    .with_hint("add --agent NAME or --agent-cmd CMD")
            });
        };
        if call.preset.interactive.is_empty() {
            return Err(Error::validation(format!(
                "the agent {} has no `interactive` command",
                call.name
            )));
        }
        let folder = self.folder(session);
        let planloom = Value::from(text(&planloom()?)).to_string();
        let own = ["PLANLOOM_HOME", SESSION_VARIABLE].into_iter();
        let names = Tmux::variable_names(own.chain(self.store.as_ref().map(|it| it.0)));
        let names = to_value(names).to_string();
        let fill = |word: &String| {
            let word = word.replace("{mcp_config}", &text(&folder.join("mcp.json")));
            word.replace("{planloom}", &planloom).replace("{variables}", &names)
        };
        let program = Vec::from_iter(call.preset.interactive.iter().map(fill));
        call.command(&program, &opening(session), &folder.join("prompt.md"), None)
    }
}

/// The settings for a session's agent. It runs outside the sandbox, so it gets none of the rights that go with that.
pub(super) fn unconfined(settings: &Settings) -> Settings {
    Settings { sandbox: Default::default(), ..settings.clone() }
}

/// Whether planloom itself writes the file at `path` in a session's worktree.
pub(super) fn is_planlooms(path: &str, settings: &Settings) -> bool {
    let is_for_mcp = |file: &String| {
        path == file || Path::new(path) == Path::new(file).with_file_name(".gitignore")
    };
    guide::OWN_FILES.contains(&path) || mcp_file(settings).is_some_and(is_for_mcp)
}

/// The file that tells an agent how to start planloom's MCP server.
fn mcp_config() -> Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Config {
        mcp_servers: BTreeMap<&'static str, Server>,
    }
    #[derive(Serialize)]
    struct Server {
        command: String,
        args: [&'static str; 1],
    }
    let server = Server { command: text(&planloom()?), args: ["mcp"] };
    Ok(to_value(Config { mcp_servers: BTreeMap::from([("planloom", server)]) }).to_string())
}

fn mcp_file(settings: &Settings) -> Option<&String> {
    preset(settings, settings.agent.as_ref()?).ok()?.mcp_file.as_ref()
}

fn opening(session: &Session) -> String {
    guide::opening(&session.name, session.parent.as_deref(), !session.instructions.is_empty())
}

fn planloom() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::io("find", Path::new("this program")))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn quoted<const N: usize>(words: [String; N]) -> Result<String> {
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(|cause| Error::validation(format!("cannot start the agent: {cause}")))
}
