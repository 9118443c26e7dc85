//! How an agent program is called.

use serde::{Deserialize, Serialize};

/// How to call an agent program, and how to read what it prints.
///
/// Each item of a list is one argument, whatever a `{placeholder}` in it is replaced by.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct AgentPreset {
    /// The program and its arguments, unattended. The prompt is on stdin, `{prompt}` and `{prompt_file}`.
    pub headless: Vec<String>,
    /// The same, in a session, whose MCP server is described in the JSON file `{mcp_config}`.
    pub interactive: Vec<String>,
    /// Where in a session's worktree it reads that JSON, if no argument can name it.
    pub mcp_file: Option<String>,
    /// The arguments that pick `{model}`.
    pub model: Vec<String>,
    /// The arguments that let it read `{folder}`, which holds the plan's documents.
    pub read: Vec<String>,
    /// The arguments that allow the commands which start with `{command}`.
    pub allow: Vec<String>,
    /// The arguments that allow every command.
    pub allow_all: Vec<String>,
    /// The arguments for when planloom confines it, such as those that turn its own sandbox off.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sandboxed: Vec<String>,
    /// The folders that it may write when it is confined. Each may start with `~` or `${NAME:-default}`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<String>,
    /// What stays read-only in those folders, since it could make a later, unconfined run start a command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protect: Vec<String>,
    /// What it prints when it is headless.
    pub stream: AgentStream,
    /// Variables that it must not inherit.
    pub unset: Vec<String>,
    /// Variables that it takes in place of its login.
    pub api_keys: Vec<String>,
    /// How to log in, as the start of a hint.
    pub login: Option<String>,
    /// US dollars for a million tokens read and a million written, where it reports no cost itself.
    pub price: Option<[f64; 2]>,
}

/// The name of the format of an agent's stdout.
///
/// The default is `text`, in which all of the output is the final message. A plan whose preset
/// names a format that planloom cannot read is refused when it calls that agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AgentStream(String);

impl AgentStream {
    /// The name, as a preset writes it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for AgentStream {
    fn default() -> Self {
        Self::from("text")
    }
}

impl From<&str> for AgentStream {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}
