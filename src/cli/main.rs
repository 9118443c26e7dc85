//! From the arguments of this process to its exit code.

use std::{ffi::OsString, process::ExitCode, time::Duration};

use clap::FromArgMatches;
use tracing_subscriber::EnvFilter;
use uuid::Uuid;

use super::{
    args::{Cli, Command},
    console::Console,
    dispatch::dispatch,
    exit, help,
    outcome::outcome_lines,
    terminal::UserTerminal,
};
use crate::{
    Error, ErrorKind, Result,
    app::{
        App, Location, STORE_VARIABLE, config::cause_of, jobs::JobOutcome, notes::note,
        text::hide_argument_secrets,
    },
};

/// Runs the `planloom` command with this process's arguments.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    if let Some(id) = App::job_of_this_process() {
        return run_to_exit(&Console::new(false), run_job(id));
    }
    let cli = match help::command().try_get_matches().and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(usage) => return misuse(&usage),
    };
    // An MCP server's stdout carries the protocol alone.
    let console = Console::new(cli.json && !matches!(cli.command, Command::Mcp));
    run_to_exit(&console, async {
        let location = locate(&cli.dirs, cli.store)?;
        dispatch(cli.command, location, &console).await
    })
}

fn run_to_exit(console: &Console, work: impl Future<Output = Result<()>>) -> ExitCode {
    if let Ok(filter) = EnvFilter::try_from_env("PLANLOOM_LOG") {
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    }
    match block_on(work) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.fail(&error);
            exit::code(error.kind()).into()
        }
    }
}

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|cause| Error::caused(ErrorKind::Environment, "cannot start", cause))?;
    let outcome = runtime.block_on(work);
    // A read of stdin may never return.
    runtime.shutdown_timeout(Duration::from_secs(5));
    outcome
}

/// Help, the version, or arguments that could not be read. With `--json` even those get a document.
fn misuse(usage: &clap::Error) -> ExitCode {
    let is_json = std::env::args_os().any(|arg| arg == "--json");
    let text = usage.to_string();
    if usage.use_stderr() && (is_json || hide_argument_secrets(&text) != text) {
        Console::new(is_json)
            .fail(&Error::validation(cause_of(usage)).with_hint("planloom --help"));
    } else {
        _ = usage.print();
    }
    if usage.use_stderr() { exit::code(ErrorKind::Validation).into() } else { ExitCode::SUCCESS }
}

/// Changes to each of `dirs` in turn, and says where that is.
fn locate(dirs: &[OsString], store: Option<OsString>) -> Result<Location> {
    for dir in dirs.iter().filter(|dir| !dir.is_empty()) {
        std::env::set_current_dir(dir).map_err(|cause| {
            Error::caused(
                ErrorKind::Validation,
                format_args!("cannot change to {}", dir.display()),
                cause,
            )
            .with_hint("give -C a folder that exists")
        })?;
    }
    let store = store.filter(|store| !store.is_empty());
    let dir = std::env::current_dir().map_err(Error::io("find", "the current folder".as_ref()))?;
    Ok(Location { dir, store, is_elsewhere: !dirs.is_empty() })
}

/// Runs a job in its own process. What this prints on stderr is the job's progress.
async fn run_job(id: Uuid) -> Result<()> {
    let location = locate(&[], std::env::var_os(STORE_VARIABLE))?;
    match App::run_job(id, App::open_in(location, UserTerminal::new())).await? {
        JobOutcome::Plan(status) => {
            outcome_lines(&status, None).iter().for_each(note);
            status.into_result().map(drop)
        }
        JobOutcome::Gate(gate) => gate.error.map_or(Ok(()), Err),
    }
}
