//! Which tools a model is offered, and which commands it may run.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{files::Documents, model::Model};
use crate::{
    actor::tool::{AGENT, SHELL, Tool, ToolContext, ToolRunner},
    plan::record::ActorError,
};

/// How much of a tool's result a model is shown.
pub(crate) const RESULT_BYTES: usize = 16 * 1024;

impl ToolRunner {
    /// Lets a plan that names a model, and no agent, have `model` carry out its steps.
    #[must_use]
    pub fn with_model(self, model: impl Model + 'static) -> Self {
        Self { model: Some(Arc::new(model)), ..self }
    }

    /// The built-in tools that apply, and the host's own in place of any of the same name.
    pub(crate) fn for_model(&self, documents: Option<PathBuf>, allowed: Allowed) -> Self {
        let mut offered = Self::default().with_files();
        if let Some(folder) = documents {
            offered = offered.with(Documents(folder));
        }
        if let Some(shell) = self.tools.get(SHELL).filter(|_| !allowed.patterns.is_empty()) {
            let description = allowed.description();
            offered = offered.with(Run { shell: Arc::clone(shell), allowed, description });
        }
        let own = self.tools.iter().filter(|(name, _)| ![SHELL, AGENT].contains(&name.as_str()));
        Arc::make_mut(&mut offered.tools)
            .extend(own.map(|(name, tool)| (name.clone(), Arc::clone(tool))));
        offered
    }
}

/// The commands that a model may run.
pub(crate) struct Allowed {
    /// The user's own commands, which run as they are written.
    pub(crate) exact: Vec<String>,
    /// Patterns for the first words of one program and its arguments, in which `*` stands for any text.
    pub(crate) patterns: Vec<String>,
}

impl Allowed {
    fn description(&self) -> String {
        format!(
            "Run a command in the project's folder. Allowed exactly as written: {:?}. Also allowed, as one \
             program with its arguments and no shell syntax, whatever starts with one of these, where * is any text: {:?}.",
            self.exact, self.patterns
        )
    }

    /// What the shell is given for `command`, if it is allowed.
    fn permit(&self, command: &str) -> Option<String> {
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

struct Run {
    shell: Arc<dyn Tool>,
    allowed: Allowed,
    description: String,
}

#[async_trait]
impl Tool for Run {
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
            error.failure.exception_type = crate::plan::record::ExceptionType::Denied;
            error
        })?;
        let output = self.shell.call(json!({ "command": command }), context).await?;
        Ok(output.get("stdout").cloned().unwrap_or(output))
    }
}
