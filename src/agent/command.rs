//! The two tools that run a command: a step's own, and an agent's.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    actor::{
        marker::blocked_reason,
        tool::{AGENT, SHELL, Tool, ToolContext},
    },
    plan::{
        error::{Error, ErrorKind},
        record::ActorError,
        text::{excerpt, tail},
    },
    process::{End, Finished, Shell, Watch, missing::lacked_own_script},
    store::private,
};

impl crate::actor::tool::ToolRunner {
    /// Adds the `shell` and `agent` tools, and so allows plans to run commands.
    #[must_use]
    pub fn with_commands(self) -> Self {
        self.with(ShellTool).with(AgentTool)
    }
}

/// How much of a command's stdout becomes the step's output. The log has the rest.
const OUTPUT_BYTES: usize = 16 * 1024;

pub(super) struct ShellTool;

#[async_trait]
impl Tool for ShellTool {
    fn name(&self) -> &str {
        SHELL
    }

    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError> {
        #[derive(Deserialize)]
        struct Input {
            command: String,
            /// What a failure calls the command, as in "the check ".
            #[serde(default)]
            role: String,
        }
        let Input { command, role } = serde_json::from_value(input)?;
        let finished = run(&command, None, context, &mut |_, _| {}).await?;
        let (folder, _) = place(context)?;
        let is_own_script = lacked_own_script(&command, &finished.output, folder);
        let shown = excerpt(&context.secrets.hide(command.as_bytes()));
        conclude(&format!("{role}`{shown}`"), &finished, !is_own_script)
    }
}

pub(super) struct AgentTool;

#[async_trait]
impl Tool for AgentTool {
    fn name(&self) -> &str {
        AGENT
    }

    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError> {
        #[derive(Deserialize)]
        struct Input {
            command: Option<String>,
            prompt: String,
        }
        let Input { command, prompt } = serde_json::from_value(input)?;
        let command = command
            .ok_or_else(|| Error::validation("no agent is set for a step with no `shell:` line"))?;
        let finished = run(&command, Some(&prompt), context, &mut |_, _| {}).await?;
        if let End::Exited(_) = finished.end
            && let Some(reason) = blocked_reason(&finished.stdout, &prompt)
        {
            return Err(ActorError::blocked(reason).with_output(finished.output));
        }
        conclude("the agent", &finished, true)
    }
}

/// The attempt's folder and its log.
fn place(context: &ToolContext) -> Result<(&Path, &Path), Error> {
    context.sandbox.as_deref().zip(context.log.as_deref()).ok_or_else(|| {
        Error::new(ErrorKind::Plan, "a command needs a sandbox to run in, and this plan has none")
            .with_hint("give the engine a repository or a sandbox, then create the plan again")
    })
}

pub(crate) fn prompt_file(context: &ToolContext) -> Result<PathBuf, Error> {
    let (_, log) = place(context)?;
    std::path::absolute(log.with_extension("prompt.md")).map_err(Error::io("find", log))
}

/// Runs `command` in the attempt's sandbox, with any `prompt` on its stdin.
pub(crate) async fn run(
    command: &str,
    prompt: Option<&str>,
    context: &ToolContext,
    watch: Watch<'_>,
) -> Result<Finished, Error> {
    let ((dir, log), prompt_file) = (place(context)?, prompt_file(context)?);
    let mut env = context.environment.clone();
    env.extend([
        ("PLANLOOM_PLAN".to_owned(), context.plan_id.to_string().into()),
        ("PLANLOOM_STEP".to_owned(), context.step.as_str().into()),
        ("PLANLOOM_ATTEMPT".to_owned(), context.attempt.to_string().into()),
    ]);
    if let Some(prompt) = prompt {
        keep_prompt(prompt, context)?;
        env.push(("PLANLOOM_PROMPT_FILE".to_owned(), prompt_file.clone().into()));
    }
    let tag = format!("{}/{}/{}/", context.plan_id, context.step.file_name(), context.attempt);
    let stdin = prompt.map(|_| prompt_file.as_path());
    let shell = Shell {
        command,
        dir,
        env,
        stdin,
        log,
        secrets: &context.secrets,
        tag: &tag,
        timeout: None,
        cancel: &context.cancellation,
    };
    shell.run_watched(watch).await
}

/// Writes `prompt` beside the attempt's log.
pub(crate) fn keep_prompt(prompt: &str, context: &ToolContext) -> Result<(), Error> {
    let path = prompt_file(context)?;
    private::write(&path, prompt).map_err(Error::io("write", &path))
}

fn conclude(what: &str, finished: &Finished, must_exist: bool) -> Result<Value, ActorError> {
    match finished.end {
        End::Exited(0) => Ok(json!({ "stdout": tail(&finished.stdout, OUTPUT_BYTES) })),
        _ => Err(failure(what, finished, must_exist)),
    }
}

/// The failure of a command that did not exit 0.
pub(crate) fn failure(what: &str, finished: &Finished, must_exist: bool) -> ActorError {
    let message = format!("{what} {}", finished.end);
    let error = match finished.end {
        End::Exited(126 | 127) if must_exist => {
            let said = excerpt(finished.output.trim_end().lines().last().unwrap_or_default());
            ActorError::of_kind(ErrorKind::Environment, format!("{message}: {said}")).with_hint(
                "see that the program is installed, executable and on PATH, then resume the plan",
            )
        }
        _ => ActorError::failed(message),
    };
    error.with_output(&finished.output)
}
