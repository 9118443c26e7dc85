//! Whether a plan could run here.

use std::path::Path;

use super::gate::judge;
use crate::{
    Error, ErrorKind, PlanSpec, Repository, Result, SandboxSettings, Settings,
    app::{
        App, Location, agents,
        config::{Layers, Options, ProjectFile},
        remedy::hint_of,
        sandbox,
        view::last_lines,
    },
};

/// The result of one check.
pub(crate) struct Finding {
    pub name: &'static str,
    /// What was found, or the fault.
    pub result: Result<String>,
}

impl App {
    /// Checks git, the store, the settings, the agent, the tests and the sandbox.
    pub(crate) async fn doctor(location: Location, flags: Options) -> Vec<Finding> {
        let repository = match Repository::discover(Path::new(".")).await {
            Ok(repository) => repository,
            Err(error) => return vec![Finding { name: "git", result: Err(error) }],
        };
        let mut findings = vec![
            Finding { name: "git", result: check_git(&repository).await },
            Finding { name: "store", result: check_store(location).await },
        ];
        match load_settings(&repository, flags) {
            Ok(mut spec) => findings.extend([
                Finding { name: "settings", result: Ok("they are sound".to_owned()) },
                Finding { name: "agent", result: check_agent(&mut spec.settings) },
                Finding { name: "tests", result: check_tests(&repository, spec.clone()).await },
                Finding {
                    name: "sandbox",
                    result: check_sandbox(&repository, &spec.settings.sandbox).await,
                },
            ]),
            Err(error) => findings.push(Finding { name: "settings", result: Err(error) }),
        }
        findings
    }
}

async fn check_git(repository: &Repository) -> Result<String> {
    let head = repository.resolve("HEAD").await?;
    Ok(format!("{} is at {:.12}", repository.root().display(), head.commit))
}

async fn check_store(location: Location) -> Result<String> {
    let app = App::open(location).await?;
    app.engine.check_store().await?;
    Ok(format!("{} opens, and every plan in it reads", app.store_name))
}

fn load_settings(repository: &Repository, flags: Options) -> Result<PlanSpec> {
    let file = ProjectFile::nearest(repository.root(), Path::new("."));
    let mut spec = PlanSpec::default();
    Layers::load(repository.root(), &file, flags)?.apply(&mut spec.goal, &mut spec.settings);
    spec.settings.validate()?;
    Ok(spec)
}

/// Nothing is called, since that would cost money, so a login or a key is not tried.
fn check_agent(settings: &mut Settings) -> Result<String> {
    agents::introduce(settings, [])?;
    if let Some(command) = &settings.agent_cmd {
        require_first_program(command, "the agent command")?;
    }
    if let Some(command) = settings.review.as_ref().and_then(|review| review.command.as_ref()) {
        require_first_program(command, "the reviewer command")?;
    }
    Ok(match (&settings.agent, &settings.agent_cmd, &settings.model) {
        (Some(name), ..) => format!("{name} is installed; its login was not tried"),
        (_, Some(_), _) => "an agent command is set; it was not run".to_owned(),
        (.., Some(model)) => format!("the model {model} is set; it was not called"),
        _ => "none is set, so only `shell:` steps can run".to_owned(),
    })
}

/// A sandbox that cannot start is a fault only if it is on.
async fn check_sandbox(repository: &Repository, settings: &SandboxSettings) -> Result<String> {
    let tried = sandbox::try_out(repository, settings).await;
    if settings.is_on() {
        let what = if settings.command.is_some() { "the wrapper" } else { "bubblewrap" };
        return tried.map(|()| format!("it is on, and {what} runs a command"));
    }
    let off = "it is off, so commands run with your rights";
    Ok(match tried {
        Ok(()) => format!("{off}; it works here, and `sandbox = true` turns it on"),
        Err(error) => format!("{off}; {error}; {}", hint_of(&error)),
    })
}

/// Refuses a shell command that plainly starts with a program that is not installed.
fn require_first_program(command: &str, what: &str) -> Result<()> {
    let words = shlex::split(command).unwrap_or_default();
    let Some(program) = words.first() else { return Ok(()) };
    // Anything else may be the shell's own syntax.
    let is_plain = program.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let is_builtin =
        ["cd", "exec", "export", "if", "case", "for", "while"].contains(&program.as_str());
    if !is_plain || is_builtin || agents::is_installed(program) {
        return Ok(());
    }
    let message = format!("{what} needs {program:?}, which is not on PATH");
    Err(Error::new(ErrorKind::Environment, message))
}

async fn check_tests(repository: &Repository, spec: PlanSpec) -> Result<String> {
    if spec.settings.test.is_none() {
        return Ok("no test command is set, so plans are not tested".to_owned());
    }
    let head = repository.resolve("HEAD").await?;
    let verdict = judge(repository.clone(), spec, head.clone(), head).await?;
    let Some(objection) = verdict.to_error() else { return Ok(verdict.details()) };
    let message = [vec![objection.to_string()], last_lines(&verdict.output)].concat().join("\n");
    Err(Error::new(objection.kind(), message).with_hint(hint_of(&objection)))
}
