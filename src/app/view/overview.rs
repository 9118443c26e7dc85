//! A whole plan at a glance.

use std::collections::HashMap;

use super::attempts::{in_words, last_summary, waits};
use crate::{
    ApprovalPoint, Changeset, Judgement, Phase, Plan, State, StepProgress, StepResult, StepState,
    Verdict,
    plan::text::{counted, excerpt, listed},
};

/// The step's state, given that nothing of an interrupted plan is really running.
pub(crate) fn shown_state(step: &StepProgress, interrupted: bool) -> StepState {
    if interrupted && step.state == StepState::Running { StepState::Pending } else { step.state }
}

/// Where the plan stands, and whatever about it a person should know.
pub(crate) fn summary(plan: &Plan, interrupted: bool) -> Vec<String> {
    let mut lines = vec![
        format!("Plan {}: {}", plan.id().short(), excerpt(&plan.spec().title)),
        format!("  state: {}", standing(plan, interrupted)),
    ];
    let in_state =
        |state| plan.steps().filter(|(_, step)| shown_state(step, interrupted) == state).count();
    let tally = {
        use StepState::*;
        [Done, Skipped, Running, Pending, Blocked, Failed].map(|state| (in_state(state), state))
    };
    let tally: Vec<_> = tally
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, state)| format!("{count} {state}"))
        .collect();
    let named = |pick: &dyn Fn(&StepProgress) -> bool| {
        let keys: Vec<_> =
            plan.steps().filter(|(_, step)| pick(step)).map(|(step, _)| &step.key).collect();
        match keys.len() {
            0 => String::new(),
            1 => format!("step {}", listed(&keys)),
            _ => format!("steps {}", listed(&keys)),
        }
    };
    let changed_nothing = |step: &StepProgress| {
        let changeset = step.result.as_ref().and_then(|result| result.changeset.as_ref());
        step.state == StepState::Done && changeset.is_some_and(Changeset::is_empty)
    };
    let is_untested_replay = |step: &StepProgress| {
        let mut warnings = step.result.iter().flat_map(|result| &result.warnings);
        !plan.is_gated() && warnings.any(|warning| warning == StepResult::UNTESTED_REPLAY)
    };
    let facts = [
        ("steps", tally.join(", ")),
        ("ran more than once", named(&|step| step.attempts > 1)),
        ("changed nothing", named(&changed_nothing)),
        ("invariants", invariants(plan)),
        ("tests", tests(plan)),
        ("used", plan.usage().map(|usage| usage.to_string()).unwrap_or_default()),
    ];
    lines.extend(
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .map(|(name, fact)| format!("  {name}: {fact}")),
    );
    lines.extend(plan.verdict().into_iter().flat_map(touched_tests));
    let untested = named(&is_untested_replay);
    if !untested.is_empty() {
        lines.push(format!(
            "  warning: replayed on changed files, and not tested there: {untested}"
        ));
    }
    let warnings = plan.steps().flat_map(|(decision, step)| {
        let all = step.result.iter().flat_map(|result| &result.warnings);
        let own = all.filter(|warning| *warning != StepResult::UNTESTED_REPLAY);
        own.map(|warning| format!("  warning: step {} {warning}", decision.key))
    });
    lines.extend(warnings.take(20));
    lines.extend(waits(plan));
    let stuck = plan
        .steps()
        .filter(|(_, step)| matches!(step.state, StepState::Failed | StepState::Blocked));
    lines.extend(stuck.take(20).filter_map(|(decision, step)| {
        Some(format!(
            "  step {} {}: {}",
            decision.key,
            step.state,
            excerpt(&step.last_failure.as_ref()?.message)
        ))
    }));
    lines
}

/// A result's warnings, as one.
pub(super) fn warning(result: &StepResult) -> Option<String> {
    if result.warnings.is_empty() { None } else { Some(result.warnings.join("; and ")) }
}

/// Where the plan stands and why, in one line.
pub(crate) fn headline(plan: &Plan) -> String {
    let is_about_tests = plan.approval().is_some_and(|it| it.point == ApprovalPoint::Tests);
    let ending = match plan.error_details() {
        // The whole message is kept, since it names the changed tests.
        Some(failure) if is_about_tests => format!("; {}", failure.message.replace('\n', " ")),
        Some(failure) => format!("; {}", excerpt(&failure.message)),
        None if plan.state() == State::Cancelled => String::new(),
        None => format!("; tests: {}", excerpt(&tests(plan))),
    };
    let id = plan.id().short();
    let title = excerpt(&plan.spec().title);
    format!("Plan {id} ({title}) is {}{ending}", standing(plan, false))
}

pub(crate) fn standing(plan: &Plan, interrupted: bool) -> String {
    let phase = plan.phase();
    let state = plan.state();
    let target = plan.settings().target.as_deref().unwrap_or("its target");
    let head = plan.head().and_then(|head| head.revision.as_ref()).map_or("", |head| &head.commit);
    match (phase, state) {
        _ if interrupted => format!("interrupted in {phase}"),
        (_, State::Applied) => format!("applied to {target}, at {head:.12}"),
        (Phase::Apply, State::Queued) => format!("ready to apply to {target}"),
        (_, State::Complete) => "complete, with nothing to apply".to_owned(),
        (_, State::Queued) => format!("queued for {phase}"),
        _ => format!("{state} in {phase}"),
    }
}

fn invariants(plan: &Plan) -> String {
    let rules = &plan.tree().strategy().invariants;
    let checked = rules.iter().filter(|rule| rule.record().checked).count();
    if rules.is_empty() {
        String::new()
    } else {
        format!("{checked} checked, {} only stated", rules.len() - checked)
    }
}

pub(crate) fn tests(plan: &Plan) -> String {
    match plan.verdict() {
        Some(verdict) => verdict.headline(),
        None if plan.is_gated() => "not run yet".to_owned(),
        None if plan.settings().read_only => {
            "nothing was tested, since the plan is read-only".to_owned()
        }
        None => "nothing was tested, since there is no test command".to_owned(),
    }
}

pub(super) fn judgement_word(judgement: Judgement) -> &'static str {
    match judgement {
        Judgement::Passed => "passed",
        Judgement::Failed => "FAILED",
        Judgement::CouldNotMeasure => "COULD NOT MEASURE",
    }
}

/// Each check of a verdict, with its detail and remedy.
pub(crate) fn checks(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    for check in &verdict.checks {
        lines.push(format!("  {}: {}", check.name, judgement_word(check.judgement)));
        lines.extend(check.detail.lines().map(|line| format!("      {line}")));
        lines.extend(check.remedy.lines().map(|line| format!("      remedy: {line}")));
    }
    lines
}

/// Every test and test setting that the judged change alters.
pub(crate) fn touched_tests(verdict: &Verdict) -> Vec<String> {
    let touched = &verdict.touched_tests;
    let mut lines = Vec::new();
    if !touched.is_empty() {
        lines.push(format!(
            "  existing tests or test settings that were changed: {}",
            touched.join(", ")
        ));
    }
    if !verdict.changed_tests.is_empty() {
        lines.push(format!("  changed tests: {}", verdict.changed_tests.join(", ")));
    }
    lines
}

/// The end of what a command printed.
pub(crate) fn last_lines(output: &str) -> Vec<String> {
    const SHOWN: usize = 30;
    let lines: Vec<_> = output.trim_end().lines().collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let last = &lines[lines.len().saturating_sub(SHOWN)..];
    let mut shown = vec!["  it ended with:".to_owned()];
    shown.extend(last.iter().map(|line| format!("    | {line}")));
    shown
}

/// A line for each step, in file order.
pub(crate) fn step_table(plan: &Plan, interrupted: bool) -> Vec<String> {
    let width = plan.steps().map(|(step, _)| step.key.as_str().len()).max().unwrap_or(0);
    let line = plan.steps().map(|(step, progress)| {
        let attempts = match progress.attempts {
            0 | 1 => String::new(),
            attempts => format!(" ({})", counted(attempts as usize, "attempt")),
        };
        format!(
            "  {:width$}  {:7}  {}{attempts}{}",
            step.key,
            shown_state(progress, interrupted),
            excerpt(&step.title),
            in_words(progress.usage, last_summary(progress))
        )
    });
    line.collect()
}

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
    while let Some(((step, progress), indent, branch, below)) = open.pop() {
        let after: Vec<_> =
            plan.tree().dependencies(step.key.as_str()).iter().map(|step| &step.key).collect();
        let after =
            if after.is_empty() { String::new() } else { format!(", after {}", listed(&after)) };
        let state = shown_state(progress, interrupted);
        lines.push(format!(
            "{indent}{branch}{} {} [{state}{after}]",
            step.key,
            excerpt(&step.title)
        ));
        let mut reasons = Vec::new();
        if !step.rationale.is_empty() {
            reasons.push(format!("why: {}", excerpt(&step.rationale)));
        }
        reasons.extend(step.alternatives.iter().map(|other| format!("not: {}", excerpt(other))));
        // A command is shown whole, since this is what a person approves.
        reasons.extend(step.shell.iter().map(|command| format!("shell: {command}")));
        reasons.extend(step.checks.iter().map(|command| format!("check: {command}")));
        reasons.extend(step.guidance.iter().map(|text| format!("corrected: {}", excerpt(text))));
        for reason in reasons {
            lines.extend(reason.lines().map(|line| format!("{indent}{below}    {line}")));
        }
        for (from_last, child) in
            children.remove(&Some(&step.key)).into_iter().flatten().rev().enumerate()
        {
            let (branch, further) =
                if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            open.push((child, format!("{indent}{below}"), branch, further));
        }
    }
    for rule in &plan.tree().strategy().invariants {
        lines.push(format!("invariant: {}", rule.text));
        lines.extend(rule.checks.iter().map(|command| format!("    check: {command}")));
        lines.extend(rule.protect.iter().map(|glob| format!("    protect: {glob}")));
    }
    lines
}
