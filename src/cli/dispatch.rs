//! For each command, the use case that it calls and how the answer is shown.

use super::{
    args::Command, cleanup, console::Console, correct, demo, help, inspect, issues, manual,
    outcome, parse, project, serve, sessions, terminal::UserTerminal,
};
use crate::{
    Correction, Edit, Error, ErrorKind, Filter, Result,
    app::{
        App, Location,
        plans::{
            CorrectionMode, DiffRequest, LogForm, ResumeRequest, SignalRequest, require_a_person,
        },
    },
    mcp,
};

pub(super) async fn dispatch(
    command: Command,
    location: Location,
    console: &Console,
) -> Result<()> {
    // Some commands need no store, so it is opened only on demand.
    let app = || App::open_in(location.clone(), UserTerminal::new());
    let show = |status| outcome::show(console, status, None);
    match command {
        Command::Demo { dir } => demo::demo(console, dir, location).await,
        Command::Init => project::init(console).await,
        Command::Doctor { options } => project::doctor(console, location, options).await,
        Command::Parse(file) => parse::parse(console, &file),

        Command::Run { file, options } => show(app().await?.run(&file, options).await?),
        Command::Resume { plan, tag, rebase, options } => {
            show(app().await?.resume(&plan, ResumeRequest { tag, rebase, flags: options }).await?)
        }
        Command::Apply { plan, into } => show(app().await?.apply(&plan, into).await?),
        Command::Pr { plan, options } => show(app().await?.pull_request(&plan, options).await?),
        Command::Gate { base, options } => project::gate(console, &base, options).await,
        Command::New { file, options } => show(app().await?.create(&file, options).await?),
        Command::Strategize { plan } => show(app().await?.strategize(&plan).await?),
        Command::Execute { plan } => show(app().await?.execute(&plan).await?),

        Command::List { state, limit, before } => {
            let filter = Filter { state, limit, ..Filter::default() };
            inspect::list(console, &app().await?, filter, before.as_deref()).await
        }
        Command::Status { plan } => inspect::status(console, &app().await?, &plan).await,
        Command::Watch { plan } => show(app().await?.watch(&plan).await?),
        Command::Report { plan } => inspect::report(console, &app().await?, &plan).await,
        Command::Tree { plan, format } => {
            inspect::tree(console, &app().await?, &plan, format).await
        }
        Command::Explain { plan, step } => {
            inspect::explain(console, &app().await?, &plan, &step).await
        }
        Command::Prompt { plan, step } => {
            inspect::prompt(console, &app().await?, &plan, &step).await
        }
        Command::Log { plan, step, follow, raw } => {
            let form = if raw { LogForm::Raw } else { LogForm::Readable };
            inspect::log(console, &app().await?, &plan, step.as_deref(), follow, form).await
        }
        Command::Diff { plan, step, attempt, tests, stat } => {
            let request = DiffRequest { step, attempt, only_tests: tests, only_to_read: stat };
            let patch = app().await?.diff(&plan, request).await?;
            if stat { inspect::stat(console, &patch) } else { console.patch(&patch) }
        }
        Command::Serve { port } => serve::page(console, location, port).await,

        Command::Approve { plan, subject } => {
            // A step may be unable to open the store, and should still hear why it is refused.
            require_a_person()?;
            show(app().await?.approve(&plan, subject.map(Into::into)).await?)
        }
        Command::Reject { plan, why, subject } => {
            show(app().await?.reject(&plan, subject.map(Into::into), why).await?)
        }
        Command::Signal { plan, signal, value, key } => {
            let request = SignalRequest { name: signal, json: value, key };
            outcome::show_signal(console, &app().await?.signal(&plan, request).await?);
            Ok(())
        }
        Command::Correct { plan, step, with, shell, flags } => {
            let edit = Edit::Correct { step: step.into(), guidance: with, shell };
            correct::correct(console, &app().await?, &plan, edit.into(), flags).await
        }
        Command::Revise { plan, file, flags } => {
            let app = app().await?;
            let revision = app.read_revision(&plan, file).await?;
            correct::correct(console, &app, &plan, revision, flags).await
        }
        Command::Skip { plan, step } => {
            let skip = Correction::skip(step);
            show(app().await?.correct(&plan, skip, CorrectionMode::Later).await?.status)
        }
        Command::Checkout { plan, step } => {
            correct::checkout(console, &app().await?, &plan, step.as_deref()).await
        }
        Command::Amend { plan, step } => {
            correct::amend(console, &app().await?, &plan, step.as_deref()).await
        }
        Command::Pause { plan, now } => show(app().await?.pause(&plan, now).await?),
        Command::Cancel { plan } => show(app().await?.cancel(&plan).await?),
        Command::Rollback { plan } => {
            outcome::show_rollback(console, app().await?.rollback(&plan).await?)
        }

        Command::Sessions(command) => sessions::run(console, &app().await?, command).await,
        Command::Mcp => mcp::serve(location).await,
        Command::Issues(command) => issues::run(console, &app().await?, command).await,
        Command::Worker(options) => serve::worker(console, location, options).await,

        Command::Gc => cleanup::gc(console, &app().await?).await,
        Command::Purge { plan } => cleanup::purge(console, &app().await?, &plan).await,
        Command::Completions { shell } => {
            console.text(&help::completions(shell));
            Ok(())
        }
        Command::Man => manual::page()
            .map(|page| console.text(&page))
            .map_err(|cause| Error::caused(ErrorKind::Environment, "cannot make the page", cause)),
    }
}
