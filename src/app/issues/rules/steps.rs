//! The plan that an issue becomes. Any text gives one, and none of it chooses a program.

use serde_json::json;

use super::{Issue, IssueId};
use crate::{
    Format, Group, Imported, PlanSpec, Result, StepKey, Strategy, StrategyDecision,
    import::import_checklist, import_plan_as, plan::text::fenced,
};

/// The issue's plan, with no actor or settings yet, and how its text was read.
pub(crate) fn read_issue(
    id: &IssueId,
    issue: &Issue,
    format: Option<Format>,
) -> Result<(PlanSpec, Imported)> {
    let title = issue.title.replace(char::is_control, " ");
    let title = if title.trim().is_empty() { id.to_string() } else { title.trim().to_owned() };
    let body = issue.body.replace('\0', "\u{fffd}");
    let one_step = || Imported::of_steps(Strategy::new([StrategyDecision::new("1", &title)]));
    let steps = match format {
        None | Some(Format::Checklist) => import_checklist(&body),
        Some(Format::Task) => Ok(None),
        Some(_) => Ok(Some(import_plan_as(&body, None, format)?)),
    };
    let mut read = match steps {
        // Issue forms ask for ticks, as in "I have searched for duplicates", and those are no work.
        Ok(Some(read)) if read.strategy.decisions.iter().any(|step| !step.skipped) => read,
        Ok(_) => one_step(),
        Err(fault) => {
            let mut read = one_step();
            read.warnings.push(format!("its checklist cannot be read, so it is one step: {fault}"));
            read.doubts.clone_from(&read.warnings);
            read
        }
    };
    if format.is_some() {
        read.doubts.clear();
    }
    // Each prompt holds the whole issue.
    read.strategy.context.clear();
    for step in &mut read.strategy.decisions {
        if step.timeout.is_some() || step.retries.is_some() {
            step.timeout = None;
            step.retries = None;
            read.warnings.push(format!("step {} may not choose its timeout or retries", step.key));
        }
        if step.agent.is_some() || step.model.is_some() {
            step.agent = None;
            step.model = None;
            read.warnings.push(format!("step {} may not choose its agent or model", step.key));
        }
    }
    let goal = format!("The goal is to resolve this issue.\n\nIssue {id}: {title}");
    enclose(&mut read.strategy, format!("{goal}\n\n{}", fenced("markdown", &body)));
    let spec = PlanSpec {
        definition: format!("# {title}\n\n{body}"),
        title,
        steps: Some(read.strategy.clone()),
        untrusted: true,
        metadata: json!({ "repo": id.repo, "issue": id.number }),
        idempotency_key: Some(id.key()),
        ..PlanSpec::default()
    };
    Ok((spec, read))
}

/// Puts every step in one outermost group, so that each prompt holds `text`.
fn enclose(strategy: &mut Strategy, text: String) {
    let key = StepKey::from("(issue)");
    let steps = strategy.decisions.iter_mut().map(|step| &mut step.within);
    for within in steps.chain(strategy.groups.iter_mut().map(|group| &mut group.within)) {
        within.get_or_insert_with(|| key.clone());
    }
    let members = strategy.decisions.iter().map(|step| step.key.clone()).collect();
    strategy.groups.insert(0, Group { text, ..Group::new(key, members) });
}
