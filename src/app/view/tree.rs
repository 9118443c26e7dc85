//! A plan's decisions, drawn as a tree.

use std::collections::HashMap;

use super::{
    added::{DEEPEST_INDENT, indent, named_dependencies},
    progress::{declared_rules, remark, shown_state},
    undo::undo_progress,
};
use crate::{
    Plan, StepProgress, StrategyDecision,
    plan::text::{excerpt, listed},
};

/// The decisions, each drawn under its parent.
pub(crate) fn decision_tree(plan: &Plan, interrupted: bool) -> Vec<String> {
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    plan.steps().for_each(|step| children.entry(step.0.parent.as_ref()).or_default().push(step));
    let mut open: Vec<_> = children
        .remove(&None)
        .into_iter()
        .flatten()
        .map(|root| (root, String::new(), "", ""))
        .collect();
    let mut lines = Vec::new();
    if let Some(parent) = plan.parent() {
        lines.push(format!("child of plan {}, step {}", parent.plan.short(), parent.step));
    }
    while let Some(((step, progress), margin, branch, below)) = open.pop() {
        lines.push(format!("{margin}{branch}{}", heading(plan, step, progress, interrupted)));
        for reason in reasons(plan, step, progress) {
            lines.extend(reason.lines().map(|line| format!("{margin}{below}    {line}")));
        }
        let is_deepest = indent(plan.tree(), step) == DEEPEST_INDENT;
        let margin = if is_deepest { margin } else { format!("{margin}{below}") };
        for (from_last, child) in
            children.remove(&Some(&step.key)).into_iter().flatten().rev().enumerate()
        {
            let (branch, further) =
                if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            open.push((child, margin.clone(), branch, further));
        }
    }
    for rule in &plan.tree().strategy().invariants {
        lines.push(format!("invariant: {}", rule.text));
        lines.extend(rule.checks.iter().map(|command| format!("    check: {command}")));
        lines.extend(rule.protect.iter().map(|glob| format!("    protect: {glob}")));
    }
    lines.extend(undo_progress(plan).map(|progress| format!("undo: {progress}")));
    lines
}

fn heading(
    plan: &Plan,
    step: &StrategyDecision,
    progress: &StepProgress,
    interrupted: bool,
) -> String {
    let mut facts = shown_state(plan, progress, interrupted).to_string();
    if let Some(adder) = step.added_by() {
        facts += &format!(", added by {adder}");
    }
    let needs = named_dependencies(plan.tree(), step).into_iter().map(|step| &step.key);
    let after = Vec::from_iter(needs.filter(|key| Some(*key) != step.added_by()));
    if !after.is_empty() {
        facts += &format!(", after {}", listed(&after));
    }
    format!("{} {} [{facts}]", step.key, excerpt(&step.title))
}

fn reasons(plan: &Plan, step: &StrategyDecision, progress: &StepProgress) -> Vec<String> {
    let mut reasons = Vec::from_iter(remark(plan, step, progress));
    if !step.rationale.is_empty() {
        reasons.push(format!("why: {}", excerpt(&step.rationale)));
    }
    reasons.extend(step.alternatives.iter().map(|other| format!("not: {}", excerpt(other))));
    reasons.extend(declared_rules(step));
    // A command is shown whole, since this is what a person approves.
    reasons.extend(step.shell.iter().map(|command| format!("shell: {command}")));
    reasons.extend(step.checks.iter().map(|command| format!("check: {command}")));
    reasons.extend(step.guidance.iter().map(|text| format!("corrected: {}", excerpt(text))));
    reasons
}
