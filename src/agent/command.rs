//! Running commands in an attempt's sandbox: a step's `shell:` lines, and the user's agent command.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    actor::{
        agent::{Agent, AgentRequest},
        marker::blocked_reason,
        tool::{AGENT, SHELL, Tool, ToolContext},
    },
    plan::{
        error::{Error, ErrorKind},
        record::{ActorError, Outcome},
        remedy::Remedy,
        text::{excerpt, tail},
    },
    process::{Confinement, End, Finished, Shell, Watch, missing::lacked_own_script},
    store::private,
};

/// How much of a command's stdout becomes the step's output. The log has the rest.
const OUTPUT_BYTES: usize = 16 * 1024;

/// The agent for plans whose settings have an `agent_cmd`.
pub(super) struct CommandAgent;

#[async_trait]
impl Agent for CommandAgent {
    fn takes(&self, request: &AgentRequest<'_>) -> bool {
        request.settings.agent_cmd.is_some() && request.preset_name().is_none()
    }

    async fn ask(&self, request: &AgentRequest<'_>) -> Result<Outcome, ActorError> {
        // It goes through the tool, since a host may have replaced `AgentTool` with its own.
        request.call_agent_tool().await
    }
}

/// Runs a `shell:` or `check:` line.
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
        let (folder, _) = sandbox_and_log(context)?;
        let is_own_script = lacked_own_script(&command, &finished.output, folder);
        let shown = excerpt(&context.secrets.hide(command.as_bytes()));
        output_or_failure(&format!("{role}`{shown}`"), &finished, !is_own_script)
    }
}

/// Runs a command with a prompt on its stdin.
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
        output_or_failure("the agent", &finished, true)
    }
}

/// The attempt's folder and its log.
fn sandbox_and_log(context: &ToolContext) -> Result<(&Path, &Path), Error> {
    context.sandbox.as_deref().zip(context.log.as_deref()).ok_or_else(|| {
        Error::new(ErrorKind::Plan, "a command needs a sandbox to run in, and this plan has none")
            .with_hint("give the engine a repository or a sandbox, then create the plan again")
    })
}

pub(crate) fn prompt_file(context: &ToolContext) -> Result<PathBuf, Error> {
    let (_, log) = sandbox_and_log(context)?;
    std::path::absolute(log.with_extension("prompt.md")).map_err(Error::io("find", log))
}

/// Runs `command` in the attempt's sandbox, with any `prompt` on its stdin.
pub(crate) async fn run(
    command: &str,
    prompt: Option<&str>,
    context: &ToolContext,
    watch: Watch<'_>,
) -> Result<Finished, Error> {
    let (dir, log) = sandbox_and_log(context)?;
    let prompt_file = prompt_file(context)?;
    let mut env = context.environment.clone();
    env.extend([
        ("PLANLOOM_PLAN".to_owned(), context.plan_id.to_string().into()),
        ("PLANLOOM_STEP".to_owned(), context.step.as_str().into()),
        ("PLANLOOM_ATTEMPT".to_owned(), context.attempt.to_string().into()),
    ]);
    let mut stdin = None;
    if let Some(prompt) = prompt {
        stdin = Some(prompt_file.as_path());
        save_prompt(prompt, context)?;
        env.push(("PLANLOOM_PROMPT_FILE".to_owned(), prompt_file.clone().into()));
    }
    let tag = format!("{}/{}/{}/", context.plan_id, context.step.file_name(), context.attempt);
    let shell = Shell {
        command,
        dir,
        env,
        confinement: confinement(context, dir, log),
        stdin,
        log,
        secrets: &context.secrets,
        tag: &tag,
        timeout: None,
        cancel: &context.cancellation,
    };
    shell.run_watched(watch).await
}

/// The sandbox of a command that runs in `dir`, and may read the prompt beside `log`.
fn confinement(context: &ToolContext, dir: &Path, log: &Path) -> Option<Confinement> {
    let mut access = context.access.clone();
    // A host may give an attempt a folder that came from no workspace.
    if !access.writable.iter().any(|folder| dir.starts_with(folder)) {
        access.writable.insert(0, dir.to_owned());
    }
    access.read_only.extend(log.parent().map(Path::to_owned));
    Confinement::of(&context.confinement, access)
}

/// Writes `prompt` beside the attempt's log.
pub(crate) fn save_prompt(prompt: &str, context: &ToolContext) -> Result<(), Error> {
    let path = prompt_file(context)?;
    private::write(&path, prompt).map_err(Error::io("write", &path))
}

fn output_or_failure(
    what: &str,
    finished: &Finished,
    must_exist: bool,
) -> Result<Value, ActorError> {
    match finished.end {
        End::Exited(0) => Ok(json!({ "stdout": tail(&finished.stdout, OUTPUT_BYTES) })),
        _ => Err(failure(what, finished, must_exist)),
    }
}

/// The failure of a command that did not exit 0.
///
/// With `must_exist`, a missing program is a fault of the environment, and not of the step.
pub(crate) fn failure(what: &str, finished: &Finished, must_exist: bool) -> ActorError {
    let message = format!("{what} {}", finished.end);
    let error = match finished.end {
        End::Exited(126 | 127) if must_exist => {
            let last_line = excerpt(finished.output.trim_end().lines().last().unwrap_or_default());
            ActorError::of_kind(ErrorKind::Environment, format!("{message}: {last_line}")).with_hint(
                "see that the program is installed, executable and on PATH, then resume the plan",
            )
        }
        _ if finished.was_refused_a_write() => {
            ActorError::failed(message).with_remedy(Remedy::AllowWrite)
        }
        _ => ActorError::failed(message),
    };
    error.with_output(&finished.output)
}
