//! The commands that show plans and change nothing.

use super::{
    args::TreeFormat,
    console::Console,
    outcome::{failure_lines, rollback_line},
};
use crate::{
    Filter, Result,
    app::{
        App,
        json::{ExplanationJson, LogJson, PlanJson, PlansJson, ReportJson, StatJson, TreeJson},
        plans::{AttemptOutput, ListedPlan, LogForm, LoggedEvent, PlanLog, PlanStatus},
        remedy::hint_of,
        text::excerpt,
        view::{decision_tree, files_of, mermaid, stat_lines, step_table, summary, target_line},
    },
};

pub(super) async fn list(
    console: &Console,
    app: &App,
    mut filter: Filter,
    before: Option<&str>,
) -> Result<()> {
    if let Some(name) = before {
        filter.before = Some(app.find(name).await?);
    }
    let is_narrowed = filter.state.is_some() || filter.before.is_some() || filter.limit == Some(0);
    let plans = app.list(&filter).await?;
    let lines = || {
        if plans.is_empty() && !is_narrowed {
            let run = app.command("run FILE");
            return vec![format!("There are no plans yet. Start one with: {run}")];
        }
        plans.iter().map(list_line).collect()
    };
    console.answer(|| PlansJson::new(&plans), lines);
    Ok(())
}

fn list_line(ListedPlan { row, wakes_at, standing, .. }: &ListedPlan) -> String {
    let wakes = wakes_at.map(|due| format!(" (wakes at {due:.0})")).unwrap_or_default();
    format!(
        "{}  {:.0}  {:10}  {standing:17}  {}{wakes}",
        row.id.short(),
        row.created_at,
        row.standing.phase,
        excerpt(&row.title)
    )
}

pub(super) async fn status(console: &Console, app: &App, name: &str) -> Result<()> {
    let status = app.status(name).await?;
    console.answer(|| PlanJson::from(&status), || status_lines(&status));
    Ok(())
}

fn status_lines(status: &PlanStatus) -> Vec<String> {
    let mut lines = summary(&status.plan, status.interrupted);
    let moved = target_line(&status.plan, status.moved_target.as_ref());
    lines.extend(moved.map(|moved| format!("  target: {moved}")));
    lines.extend(status.rolled_back.as_deref().map(rollback_line));
    lines.extend(failure_lines(&status.plan));
    lines.push(String::new());
    lines.extend(step_table(&status.plan, status.interrupted));
    lines.push(String::new());
    match &status.error {
        Some(error) => {
            lines.push(format!("Stopped: {error}"));
            lines.push(format!("Next: {}", hint_of(error)));
        }
        None => lines.push(format!("Next: {}", status.next)),
    }
    lines
}

pub(super) async fn tree(
    console: &Console,
    app: &App,
    name: &str,
    format: TreeFormat,
) -> Result<()> {
    let status = app.status(name).await?;
    let PlanStatus { plan, interrupted, next, .. } = &status;
    let lines = || match (format, plan.decision_root_id()) {
        (TreeFormat::Mermaid, _) => mermaid(plan, *interrupted),
        (TreeFormat::Text, Some(_)) => decision_tree(plan, *interrupted),
        (TreeFormat::Text, None) => vec![format!("No steps are decided yet. Next: {next}")],
    };
    let document = || match format {
        TreeFormat::Mermaid => TreeJson::new(&status, Some(lines().join("\n"))),
        TreeFormat::Text => TreeJson::new(&status, None),
    };
    console.answer(document, lines);
    Ok(())
}

pub(super) async fn report(console: &Console, app: &App, name: &str) -> Result<()> {
    let report = app.report(name).await?;
    console.answer(|| ReportJson::from(&report), || report.markdown.clone());
    Ok(())
}

pub(super) async fn explain(console: &Console, app: &App, name: &str, step: &str) -> Result<()> {
    let (status, explained) = app.explain(name, step).await?;
    console.answer(|| ExplanationJson::new(&status, &explained), || explained.lines.clone());
    Ok(())
}

pub(super) async fn prompt(console: &Console, app: &App, name: &str, step: &str) -> Result<()> {
    console.text(app.prompt(name, step).await?.as_bytes());
    Ok(())
}

pub(super) fn stat(console: &Console, patch: &[u8]) -> Result<()> {
    let files = files_of(patch);
    console.answer(|| StatJson { files: &files }, || stat_lines(&files));
    Ok(())
}

pub(super) async fn log(
    console: &Console,
    app: &App,
    name: &str,
    step: Option<&str>,
    follow: bool,
    form: LogForm,
) -> Result<()> {
    let id = app.find(name).await?;
    if follow {
        app.follow_log(id, step, form, |line| console.stream(line)).await?;
    }
    let log = app.log(id, step).await?;
    // A log that was followed has been printed already.
    let lines = || if follow { Vec::new() } else { log_lines(&log, form) };
    console.answer(|| LogJson::from(&log), lines);
    Ok(())
}

fn log_lines(log: &PlanLog, form: LogForm) -> Vec<String> {
    let mut lines: Vec<_> = log.events.iter().map(LoggedEvent::line).collect();
    for AttemptOutput { number, output, transcript } in &log.attempts {
        let output = if form == LogForm::Raw { output } else { transcript };
        let output = output.replace("\r\n", "\n");
        lines.push(format!("\n--- attempt {number} ---\n{}", output.trim_end()));
    }
    lines
}
