//! `issues sync` and `issues restart`.

use serde::Serialize;

use super::console::Console;
use crate::{
    Result,
    app::{
        App,
        issues::use_cases::{IssueResults, RestartOptions, Restarted, SyncOptions, Synced},
        json::IssuesJson,
        notes::note,
        text::excerpt,
    },
};

#[derive(Debug, clap::Subcommand)]
pub(super) enum IssuesCommand {
    /// Create a plan for each open issue with a label, and run nothing yet
    Sync(Box<SyncOptions>),
    /// Start or carry on, in the background, the issues' plans that nobody is driving
    Restart(RestartOptions),
}

pub(super) async fn run(console: &Console, app: &App, command: IssuesCommand) -> Result<()> {
    match command {
        IssuesCommand::Sync(options) => sync(console, app, *options).await,
        IssuesCommand::Restart(options) => restart(console, app, options).await,
    }
}

async fn sync(console: &Console, app: &App, options: SyncOptions) -> Result<()> {
    let label = options.label.clone();
    let results = app.sync_issues(options).await?;
    let mut lines = row_lines(&results, |Synced { title, created }| {
        let age = if *created { "created" } else { "exists " };
        format!("{age}  {}", excerpt(title))
    });
    if results.errors.is_empty() {
        lines.push(if results.rows.is_empty() {
            format!("No open issue has the label {label:?}")
        } else {
            format!("Next: {}", app.command("issues restart"))
        });
    }
    show(console, results, lines)
}

async fn restart(console: &Console, app: &App, options: RestartOptions) -> Result<()> {
    let results = app.restart_issues(options).await?;
    let mut lines =
        row_lines(&results, |Restarted { action, reason }| format!("{action:7}  {reason}"));
    if results.rows.is_empty() {
        let sync = app.command("issues sync --repo OWNER/NAME --label LABEL");
        lines.push(format!("No issue has a plan yet. Next: {sync}"));
    }
    show(console, results, lines)
}

fn row_lines<T>(results: &IssueResults<T>, describe: impl Fn(&T) -> String) -> Vec<String> {
    let rows = results.rows.iter();
    rows.map(|row| format!("{}  {}  {}", row.issue, row.plan.short(), describe(&row.outcome)))
        .collect()
}

/// The first error is the command's own, and any others are noted.
fn show<T: Serialize>(
    console: &Console,
    results: IssueResults<T>,
    lines: Vec<String>,
) -> Result<()> {
    console.answer(|| IssuesJson::from(&results), || lines);
    let mut errors = results.errors.into_iter();
    let first = errors.next();
    errors.for_each(|error| note(format!("error: {error}")));
    first.map_or(Ok(()), Err)
}
