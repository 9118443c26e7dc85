//! The command line.

mod args;
mod ask;
mod demo;
mod doctor;
mod drive;
mod ending;
mod exit;
mod explain;
mod follow;
mod gate;
mod gc;
mod help;
mod init;
mod inspect;
mod issues;
mod manual;
mod place;
mod plan_file;
mod progress;
mod rollback;
mod serve;
mod sessions;
mod signals;
mod steer;
mod worker;

use std::process::ExitCode;

use clap::FromArgMatches;
use tracing_subscriber::EnvFilter;

use self::{
    args::{Cli, Command},
    place::Place,
};
use crate::{
    app::{
        config::cause_of,
        console::Console,
        site::{Location, require_a_person},
    },
    engine::Engine,
    plan::{
        error::{Error, ErrorKind, Result},
        record::{Correction, Edit},
    },
    store::{Filter, secrets},
};

/// Runs the `planloom` command with this process's arguments.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    let cli = match help::command().try_get_matches().and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(usage) => return misuse(&usage),
    };
    if let Ok(filter) = EnvFilter::try_from_env("PLANLOOM_LOG") {
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    }
    // An MCP server's stdout carries the protocol alone.
    let console = Console::new(cli.json && !matches!(cli.command, Command::Mcp));
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|cause| Error::caused(ErrorKind::Environment, "cannot start", cause));
    let run = |runtime: tokio::runtime::Runtime| {
        let outcome = runtime.block_on(dispatch(cli, &console));
        // A read of stdin may never return.
        runtime.shutdown_timeout(std::time::Duration::from_secs(5));
        outcome
    };
    match runtime.and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.fail(&error);
            exit::code(error.kind()).into()
        }
    }
}

/// Help, the version, or arguments that could not be read. With `--json` even those get a document.
fn misuse(usage: &clap::Error) -> ExitCode {
    let is_json = std::env::args_os().any(|arg| arg == "--json");
    let text = usage.to_string();
    if usage.use_stderr() && (is_json || secrets::in_arguments().hide(text.as_bytes()) != text) {
        Console::new(is_json)
            .fail(&Error::validation(cause_of(usage)).with_hint("planloom --help"));
    } else {
        _ = usage.print();
    }
    if usage.use_stderr() { exit::code(ErrorKind::Validation).into() } else { ExitCode::SUCCESS }
}

async fn dispatch(cli: Cli, console: &Console) -> Result<()> {
    for dir in cli.dirs.iter().filter(|dir| !dir.is_empty()) {
        std::env::set_current_dir(dir).map_err(|cause| {
            Error::caused(
                ErrorKind::Validation,
                format_args!("cannot change to {}", dir.display()),
                cause,
            )
            .with_hint("give -C a folder that exists")
        })?;
    }
    let store = cli.store.filter(|store| !store.is_empty());
    let dir = std::env::current_dir().map_err(Error::io("find", "the current folder".as_ref()))?;
    let location = Location { dir, store, is_elsewhere: !cli.dirs.is_empty() };
    let here = || Place::open(console, location.clone());
    match cli.command {
        Command::Demo { dir } => demo::run(console, dir, location).await,
        Command::Parse(file) => plan_file::parse(console, &file),
        Command::Run { file, options } => here().await?.run(&file, options).await,
        Command::New { file, options } => here().await?.new_plan(&file, options).await,
        Command::Strategize { plan } => {
            here().await?.drive(&plan, async |engine, id| engine.strategize(id).await).await
        }
        Command::Execute { plan } => {
            here().await?.drive_phase(&plan, async |engine, id| engine.execute(id).await).await
        }
        Command::Apply { plan, into } => here().await?.apply(&plan, into).await,
        Command::Cancel { plan } => here().await?.cancel(&plan).await,
        Command::Resume { plan, tag, options } => here().await?.resume(&plan, tag, options).await,
        Command::Gate { base, options } => gate::run(console, &base, options).await,
        Command::Rollback { plan } => here().await?.rollback(&plan).await,
        Command::Gc => here().await?.gc().await,
        Command::Doctor { options } => doctor::run(console, location, options).await,
        Command::Issues(command) => here().await?.issues(command).await,
        Command::Completions { shell } => {
            console.text(&help::completions(shell));
            Ok(())
        }
        Command::Man => manual::page()
            .map(|page| console.text(&page))
            .map_err(|cause| Error::caused(ErrorKind::Environment, "cannot make the page", cause)),
        Command::Init => init::run(console).await,
        Command::Approve { plan, subject } => {
            require_a_person()?;
            let approve =
                async |engine: &Engine, id| engine.approve(id, subject.map(Into::into)).await;
            here().await?.drive(&plan, approve).await
        }
        Command::Reject { plan, why, subject } => {
            let reject =
                async |engine: &Engine, id| engine.reject(id, subject.map(Into::into), why).await;
            here().await?.drive(&plan, reject).await
        }
        Command::Correct { plan, step, with, shell, how } => {
            let edit = Edit::Correct { step: step.into(), guidance: with, shell };
            here().await?.correct(&plan, edit.into(), how).await
        }
        Command::Revise { plan, file, how } => here().await?.revise(&plan, file, how).await,
        Command::Skip { plan, step } => {
            let skip = async |engine: &Engine, id| {
                engine.record_correction(id, Correction::skip(step)).await
            };
            here().await?.drive(&plan, skip).await
        }
        Command::Checkout { plan, step } => here().await?.checkout(&plan, step.as_deref()).await,
        Command::Amend { plan, step } => here().await?.amend(&plan, step.as_deref()).await,
        Command::Sessions(command) => here().await?.session_command(command).await,
        Command::Mcp => crate::mcp::serve(location).await,
        Command::Worker(options) => worker::run(console, location, options).await,
        Command::Purge { plan } => here().await?.purge(&plan).await,
        Command::List { state, limit, before } => {
            here()
                .await?
                .list(Filter { state, limit, ..Filter::default() }, before.as_deref())
                .await
        }
        Command::Serve { port } => serve::run(console, location, port).await,
        Command::Status { plan } => here().await?.status(&plan).await,
        Command::Tree { plan, format } => here().await?.tree(&plan, format).await,
        Command::Report { plan } => here().await?.morning_report(&plan).await,
        Command::Explain { plan, step } => here().await?.explain(&plan, &step).await,
        Command::Log { plan, step, follow } => {
            here().await?.log(&plan, step.as_deref(), follow).await
        }
        Command::Diff { plan, step, attempt, tests } => {
            here().await?.diff(&plan, step.as_deref(), attempt, tests).await
        }
    }
}
