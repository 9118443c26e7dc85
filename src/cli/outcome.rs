//! How a command that moves a plan ends: where the plan stands, and the next thing to type.

use super::console::Console;
use crate::{
    Impact, Judgement, Plan, Result,
    app::{
        json::{OutcomeJson, PlanJson, SignalledJson},
        notes::note,
        plans::{CorrectedPlan, PlanStatus, SentSignal},
        text::excerpt,
        view::{checks, impact_lines, last_lines, summary},
    },
};

/// Prints the plan, with what a correction did to it, and passes on the command's error.
pub(super) fn show(console: &Console, status: PlanStatus, impact: Option<&Impact>) -> Result<()> {
    let lines = outcome_lines(&status, impact);
    console.answer_with_summary(|| OutcomeJson::new(&status, impact), lines);
    status.into_result().map(drop)
}

/// The same for a correction. One that is only recorded has done nothing yet to tell of.
pub(super) fn show_correction(console: &Console, corrected: CorrectedPlan) -> Result<()> {
    let CorrectedPlan { status, impact, has_run } = corrected;
    if has_run || impact.is_none() {
        return show(console, status, impact.as_ref());
    }
    let recorded = if status.plan.is_paused() {
        "The correction is recorded, and the plan stays paused"
    } else if status.is_driven {
        "The correction is recorded. The plan is running, and carries on with it"
    } else {
        "The correction is recorded, and nothing has run yet"
    };
    let lines = [vec![recorded.to_owned()], outcome_lines(&status, None)].concat();
    console.answer_with_summary(|| OutcomeJson::new(&status, impact.as_ref()), lines);
    status.into_result().map(drop)
}

pub(super) fn outcome_lines(status: &PlanStatus, impact: Option<&Impact>) -> Vec<String> {
    let mut lines = Vec::new();
    if !status.is_refusal() {
        lines.push(String::new());
        lines.extend(summary(&status.plan, status.interrupted));
        lines.extend(impact.into_iter().flat_map(impact_lines));
        lines.extend(status.rolled_back.as_deref().map(rollback_line));
        lines.extend(failure_lines(&status.plan));
    }
    if status.error.is_none() {
        lines.push(format!("Next: {}", status.next));
    }
    lines
}

pub(super) fn show_signal(console: &Console, sent: &SentSignal) {
    let status = &sent.status;
    if let Some(warning) = &sent.warning {
        note(format!("warning: {warning}"));
    }
    let id = status.plan.id().short();
    let mut lines = vec![if sent.is_repeat {
        format!(
            "Plan {id} already has a signal with the key {}, so nothing changed",
            excerpt(&sent.key)
        )
    } else {
        format!("Sent the signal {} to plan {id}", excerpt(&sent.name))
    }];
    if status.is_driven {
        lines.push("The plan is running, and carries on by itself".to_owned());
    } else if status.waits_for_its_host() {
        lines.push("The program that made the plan carries it on".to_owned());
    }
    lines.push(format!("Next: {}", status.next));
    console.answer_with_summary(|| SignalledJson::from(sent), lines);
}

pub(super) fn show_rollback(console: &Console, status: PlanStatus) -> Result<()> {
    let mut lines = Vec::new();
    if status.error.is_none() {
        lines = summary(&status.plan, status.interrupted);
        lines.push(match &status.rolled_back {
            Some(commit) => rollback_line(commit),
            None => "Nothing to roll back: the branch holds none of the plan's changes".to_owned(),
        });
    }
    console.answer_with_summary(|| PlanJson::from(&status), lines);
    status.into_result().map(drop)
}

pub(super) fn rollback_line(commit: &str) -> String {
    format!("  rolled back: by {commit:.12}")
}

/// What the step or the gate that stopped the plan had to say.
pub(super) fn failure_lines(plan: &Plan) -> Vec<String> {
    if let Some(verdict) = plan.latest_verdict()
        && verdict.judgement() != Judgement::Passed
    {
        return [checks(verdict), last_lines(&verdict.output)].concat();
    }
    plan.error_details().map(|failure| last_lines(&failure.output)).unwrap_or_default()
}
