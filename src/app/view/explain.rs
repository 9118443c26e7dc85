//! One step's story.

use super::{
    Diffstats, StepHistory,
    added::added_by,
    findings::review_in_words,
    history::{AttemptRecord, spent, totals},
    progress::{declared_rules, remark, shown_state},
};
use crate::{
    Plan, Role, StepKey, StepMove, StepState, StrategyDecision,
    plan::text::{excerpt, listed},
};

/// Why the step exists, what it started from, each attempt, and what depends on it.
pub(crate) fn explanation(
    plan: &Plan,
    interrupted: bool,
    step: &StepHistory,
    stats: &Diffstats,
) -> Vec<String> {
    let decision = &step.decision;
    let progress = step.progress(plan);
    let state = progress.map(|progress| shown_state(plan, progress, interrupted));
    let shown = state.map_or("dropped from the plan".to_owned(), |state| state.to_string());
    let mut lines = vec![format!("Step {}: {} [{shown}]", decision.key, decision.title)];
    let remark = progress.and_then(|progress| remark(plan, decision, progress));
    lines.extend(remark.map(|remark| format!("  {remark}")));
    let mut section = |heading: &str, body: Vec<String>| {
        lines.extend([String::new(), heading.to_owned()]);
        lines.extend(body.iter().flat_map(|text| text.lines()).map(|line| format!("  {line}")));
    };
    section("Why it exists", reasons(plan, decision));
    if progress.is_some() {
        section("What it started from", start(plan, decision));
    }
    section("Its attempts", story(step, state == Some(StepState::Running), stats));
    if !step.attempts.is_empty() {
        section("What it cost in all", vec![spent(totals(&step.attempts))]);
    }
    if progress.is_some() {
        let added = Vec::from_iter(added_by(plan.tree(), decision).into_iter().map(|it| &it.key));
        if !added.is_empty() {
            section("What it added", vec![listed(&added)]);
        }
        section("What depends on it", dependents(plan, &decision.key));
    }
    lines
}

fn reasons(plan: &Plan, step: &StrategyDecision) -> Vec<String> {
    let origin = match step.role {
        Role::Planned if plan.spec().strategist.is_some() => "the strategist chose it",
        Role::Planned => "the plan asks for it",
        Role::Repair if step.answers_review => "planloom added it, to mend what the reviewer found",
        Role::Repair => "planloom added it, to mend what the gate found",
        Role::Tick => "planloom added it, so that a second run does not redo finished steps",
        Role::Amendment => "it holds edits that a person made in a checkout",
    };
    let mut lines = match step.added_by() {
        Some(adder) => vec![format!("step {adder} added it")],
        None => vec![origin.to_owned()],
    };
    if let Some(parent) = plan.parent() {
        lines.push(format!(
            "its plan is a child of plan {}, step {}",
            parent.plan.short(),
            parent.step
        ));
    }
    lines.extend(declared_rules(step));
    let mut tell = |label: &str, texts: Vec<&String>| {
        let given = texts.into_iter().filter(|text| !text.is_empty());
        lines.extend(given.map(|text| format!("{label}: {}", text.replace('\n', "\n  "))));
    };
    tell("part of", plan.tree().enclosing(step).map(|group| &group.text).collect());
    tell("why", vec![&step.rationale]);
    tell("not", step.alternatives.iter().collect());
    tell("details", vec![&step.body]);
    tell("shell", step.shell.iter().collect());
    tell("check", step.checks.iter().collect());
    tell("corrected with", step.guidance.iter().collect());
    let rules = &plan.tree().strategy().invariants;
    tell(
        "invariant, checked",
        rules.iter().filter(|it| it.record().checked).map(|it| &it.text).collect(),
    );
    tell(
        "invariant, only stated",
        rules.iter().filter(|it| !it.record().checked).map(|it| &it.text).collect(),
    );
    lines
}

fn start(plan: &Plan, step: &StrategyDecision) -> Vec<String> {
    let base = plan.first_base().map(|base| format!("the commit {:.12}", base.commit));
    let before = plan.tree().ancestors(step.key.as_str());
    let is_skipped =
        |key: &StepKey| plan.step(key.as_str()).is_some_and(|it| it.state == StepState::Skipped);
    let before = Vec::from_iter(before.iter().map(|it| &it.key).filter(|key| !is_skipped(key)));
    let mut lines = Vec::from_iter(base);
    if !before.is_empty() {
        lines.push(format!("the results of {}", listed(&before)));
    }
    let wait = plan.step(step.key.as_str()).and_then(|progress| progress.wait.as_ref());
    if let Some(signal) = wait.and_then(|wait| wait.signal.as_ref()) {
        let value = excerpt(&signal.value.to_string());
        lines.push(format!("the signal {}, with {value}", excerpt(&signal.name)));
    }
    if lines.is_empty() { vec!["nothing".to_owned()] } else { lines }
}

/// The attempts, with what happened between them.
fn story(step: &StepHistory, is_running: bool, stats: &Diffstats) -> Vec<String> {
    let notes = |after| {
        let notes = step.notes.iter().filter(move |note| note.after == after);
        notes.map(|note| format!("{:.0}  {}", note.at, note.text))
    };
    let mut lines: Vec<_> = notes(0).collect();
    for (attempt, count) in step.attempts.iter().zip(1..) {
        let ending = attempt.ending(is_running && count == step.attempts.len());
        lines.push(format!("{:.0}  attempt {}: {ending}", attempt.started, attempt.number));
        let details = details(attempt, &step.decision, stats);
        lines.extend(details.iter().flat_map(|it| it.lines()).map(|line| format!("    {line}")));
        lines.extend(notes(count));
    }
    if lines.is_empty() { vec!["none yet".to_owned()] } else { lines }
}

fn details(attempt: &AttemptRecord, now: &StrategyDecision, stats: &Diffstats) -> Vec<String> {
    let then = &attempt.decision;
    let mut lines = Vec::new();
    if then.version != now.version || then.wording() != now.wording() {
        let said = then.shell.iter().chain(&then.guidance).map(|it| format!("; {}", excerpt(it)));
        let said: String = said.collect();
        lines.push(format!("superseded; it was: {}{said}", excerpt(&then.title)));
    }
    if let Some(stat) = attempt.changeset().and_then(|it| stats.get(it)) {
        lines.push(match &stat.files[..] {
            [] => "changed nothing".to_owned(),
            files => format!("changed {stat}: {}", listed(files)),
        });
    }
    if let Some(StepMove::Delegated { child, .. }) = attempt.how() {
        lines.push(format!("started child plan {}", child.short()));
    }
    if attempt.end.is_some() {
        lines.push(format!("took {}", spent(totals([attempt]))));
    }
    if let Some(said) = attempt.summary().filter(|it| !it.is_empty()) {
        lines.push(format!("said: {said}"));
    }
    if let Some(review) = attempt.review() {
        lines.push(format!("in round {}, the reviewer {}", review.round, review_in_words(review)));
        lines.extend(review.findings.iter().map(|finding| format!("  {finding}")));
    }
    lines
}

fn dependents(plan: &Plan, key: &StepKey) -> Vec<String> {
    let all = plan.tree().dependents(key.as_str());
    let declared = plan.tree().declared_dependents(key.as_str());
    let (needing, following): (Vec<_>, Vec<_>) =
        all.iter().map(|it| &it.key).partition(|it| declared.contains(it));
    let groups = [("declared to need it", needing), ("built on it", following)];
    let lines = groups.iter().filter(|(_, keys)| !keys.is_empty());
    let lines: Vec<_> = lines.map(|(how, keys)| format!("{how}: {}", listed(keys))).collect();
    if lines.is_empty() { vec!["nothing".to_owned()] } else { lines }
}
