//! `parse`: how a plan file is read.

use super::console::Console;
use crate::{
    Result,
    app::{
        App,
        json::ParsedJson,
        notes::note,
        plans::{ParsedPlan, PlanFile},
        text::{counted, listed},
    },
};

pub(super) fn parse(console: &Console, file: &PlanFile) -> Result<()> {
    let parsed = App::parse(file)?;
    console.answer(|| ParsedJson::from(&parsed), || outline(&parsed));
    if !parsed.imported.doubts.is_empty() {
        note(format!(
            "note: this reading is doubtful, so `run` needs --format {} or --strategist",
            parsed.imported.format
        ));
    }
    Ok(())
}

fn outline(ParsedPlan { imported, tree }: &ParsedPlan) -> Vec<String> {
    let steps = counted(tree.decisions().len(), "step");
    let mut lines = vec![format!("{} ({}, {steps})", imported.title, imported.format)];
    lines.extend(tree.strategy().invariants.iter().map(|rule| format!("invariant: {}", rule.text)));
    for step in tree.decisions() {
        let mark = if step.skipped { 'x' } else { ' ' };
        lines.push(format!("[{mark}] {} {}", step.key, step.title));
        let after: Vec<_> =
            tree.dependencies(step.key.as_str()).iter().map(|step| &step.key).collect();
        if !after.is_empty() {
            lines.push(format!("      after: {}", listed(&after)));
        }
        if let Some(signal) = &step.awaits {
            lines.push(format!("      wait-for: {signal}"));
        }
        if let Some(timeout) = step.timeout {
            lines.push(format!("      timeout: {}", humantime::format_duration(timeout)));
        }
        if let Some(retries) = step.retries {
            lines.push(format!("      retries: {retries}"));
        }
        for (name, commands) in [("shell", &step.shell), ("check", &step.checks)] {
            for command in commands {
                lines.push(format!("      {name}: {}", command.replace('\n', "\n        ")));
            }
        }
    }
    lines
}
