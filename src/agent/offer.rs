//! Which tools a model is offered, and which commands it may run.

use std::sync::Arc;

use async_trait::async_trait;
use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::files::{DocumentTool, add_file_tools};
use crate::{
    actor::{
        agent::AgentRequest,
        tool::{AGENT, SHELL, Tool, ToolContext, ToolSet},
    },
    plan::record::{ActorError, ExceptionType},
};

/// The built-in tools that apply, and the host's own in place of any of the same name.
pub(super) fn tools_for_model(request: &AgentRequest<'_>) -> ToolSet {
    let mut offered = ToolSet::default();
    add_file_tools(&mut offered);
    if let Some(folder) = request.documents {
        offered.insert(Arc::new(DocumentTool(folder.to_owned())));
    }
    let allowed = AllowedCommands::of(request);
    if (allowed.any || !allowed.patterns.is_empty())
        && let Some(shell) = request.tools.get(SHELL)
    {
        let description = allowed.description();
        offered.insert(Arc::new(RunTool { shell: Arc::clone(shell), allowed, description }));
    }
    for tool in request.tools.iter() {
        // These two would run any command.
        if ![SHELL, AGENT].contains(&tool.name()) {
            offered.insert(Arc::clone(tool));
        }
    }
    offered
}

/// The commands that a model may run.
struct AllowedCommands {
    /// In a sandbox, it may run any.
    any: bool,
    /// The user's own commands, which run as they are written.
    exact: Vec<String>,
    /// Patterns for the first words of one program and its arguments, in which `*` stands for any text.
    patterns: Vec<String>,
}

impl AllowedCommands {
    fn of(request: &AgentRequest<'_>) -> Self {
        let settings = request.settings;
        let mut exact: Vec<String> = request.checks.iter().copied().cloned().collect();
        exact.extend(settings.setup.clone());
        if let Some(test) = &settings.test {
            exact.push(test.command.clone());
        }
        Self { any: settings.sandbox.is_on(), exact, patterns: settings.allow_commands.clone() }
    }

    fn description(&self) -> String {
        if self.any {
            return "Run any shell command in the project's folder. It runs in a sandbox, and \
                    can write little outside that folder."
                .to_owned();
        }
        format!(
            "Run a command in the project's folder. Allowed exactly as written: {:?}. Also allowed, as one \
             program with its arguments and no shell syntax, whatever starts with one of these, where * is any text: {:?}.",
            self.exact, self.patterns
        )
    }

    /// What the shell is given for `command`, if it is allowed.
    fn permit(&self, command: &str) -> Option<String> {
        if self.any {
            return Some(command.to_owned());
        }
        if let Some(own) = self.exact.iter().find(|own| own.trim() == command.trim()) {
            return Some(own.clone());
        }
        let words = shlex::split(command)?;
        let is_simple = !command.trim().contains([';', '&', '|', '<', '>', '`', '$', '\n'])
            && !words.first()?.contains(char::is_whitespace);
        let line = words.join(" ");
        if !is_simple || !self.patterns.iter().any(|pattern| matches(pattern, &line)) {
            return None;
        }
        // Quoted afresh, so the shell sees just the words that were matched.
        shlex::try_join(words.iter().map(String::as_str)).ok()
    }
}

fn matches(pattern: &str, line: &str) -> bool {
    let start = pattern.trim().trim_end_matches(" *");
    let glob = start.split('*').map(globset::escape).collect::<Vec<_>>().join("*") + " *";
    let glob =
        GlobBuilder::new(&glob).backslash_escape(false).build().map(|it| it.compile_matcher());
    glob.is_ok_and(|glob| glob.is_match(format!("{line} ")))
}

/// The `run` tool, which passes only allowed commands on to the `shell` tool.
struct RunTool {
    shell: Arc<dyn Tool>,
    allowed: AllowedCommands,
    description: String,
}

#[async_trait]
impl Tool for RunTool {
    fn name(&self) -> &str {
        "run"
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn schema(&self) -> Value {
        json!({ "type": "object", "properties": { "command": { "type": "string" } }, "required": ["command"] })
    }

    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError> {
        #[derive(Deserialize)]
        struct Input {
            command: String,
        }
        let Input { command } = serde_json::from_value(input)?;
        let command = self.allowed.permit(&command).ok_or_else(|| {
            let mut error =
                ActorError::failed(format!("that command is not allowed. {}", self.description));
            error.failure.exception_type = ExceptionType::Denied;
            error
        })?;
        let output = self.shell.call(json!({ "command": command }), context).await?;
        Ok(output.get("stdout").cloned().unwrap_or(output))
    }
}
