//! A whole plan at a glance.

use super::{
    added::{indent, under_adders},
    attempts::{by_whom, in_words, last_summary, waits},
    findings::{first_findings, review_standing},
    progress::{awaited, is_waiting, remark, shown_state},
    undo::{undo_progress, undo_reason},
};
use crate::{
    ApprovalPoint, Changeset, ErrorKind, Judgement, Phase, Plan, Revision, State, StepProgress,
    StepResult, StepState, Verdict,
    plan::text::{counted, excerpt, listed},
};

/// One long key must not widen every line of a table.
const WIDEST_KEY: usize = 60;

/// Where the plan stands, and whatever about it a person should know.
pub(crate) fn summary(plan: &Plan, interrupted: bool) -> Vec<String> {
    let mut lines = vec![
        format!("Plan {}: {}", plan.id().short(), excerpt(&plan.spec().title)),
        format!("  state: {}", standing(plan, interrupted)),
    ];
    let in_state = |state| {
        plan.steps().filter(|(_, step)| shown_state(plan, step, interrupted) == state).count()
    };
    let tally = {
        use StepState::*;
        [Done, Undone, Skipped, Running, Waiting, Pending, Blocked, Failed]
            .map(|state| (in_state(state), state))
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
    let parent = plan.parent().map(|it| format!("plan {}, step {}", it.plan.short(), it.step));
    let facts = [
        ("child of", parent.unwrap_or_default()),
        ("steps", tally.join(", ")),
        ("undo", undo_progress(plan).unwrap_or_default()),
        ("undo began because", undo_reason(plan).unwrap_or_default()),
        ("ran more than once", named(&|step| step.attempts > 1)),
        ("changed nothing", named(&changed_nothing)),
        ("invariants", invariants(plan)),
        ("tests", tests(plan)),
        ("pull request", pull_request(plan)),
        ("used", plan.usage().map(|usage| usage.to_string()).unwrap_or_default()),
    ];
    lines.extend(
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .map(|(name, fact)| format!("  {name}: {fact}")),
    );
    lines.extend(plan.verdict().into_iter().flat_map(touched_tests));
    lines.extend(review_standing(plan).map(|standing| format!("  review: {standing}")));
    lines.extend(first_findings(plan));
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
    lines.extend(waiting_steps(plan).take(20).map(|wait| format!("  {wait}")));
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

/// A sentence for each step that waits for a timer, a signal or a child plan.
fn waiting_steps(plan: &Plan) -> impl Iterator<Item = String> {
    let waiting = plan.steps().filter(|(_, progress)| is_waiting(plan, progress));
    waiting.map(|(step, progress)| {
        format!("step {} waits {}", step.key, awaited(plan, step, progress))
    })
}

/// What a sleeping plan waits for, in one line.
pub(crate) fn first_wait(plan: &Plan) -> String {
    let mut waits = waiting_steps(plan);
    let Some(first) = waits.next() else {
        return undo_progress(plan).unwrap_or_else(|| "it is asleep".to_owned());
    };
    match waits.count() {
        0 => first,
        1 => format!("{first}, and 1 more step waits"),
        more => format!("{first}, and {more} more steps wait"),
    }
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
        None if let Some(reason) = undo_reason(plan) => format!("; {reason}"),
        None if plan.state() == State::Sleeping => format!("; {}", first_wait(plan)),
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
    let is_held_by_pause = plan.error_details().is_some_and(|why| why.kind == ErrorKind::Paused);
    match (phase, state) {
        (_, State::Undone) => "undone".to_owned(),
        _ if interrupted && plan.is_undoing() => "interrupted in its undo".to_owned(),
        (_, State::Queued | State::Processing) if plan.is_undoing() => "being undone".to_owned(),
        _ if plan.is_undoing() => format!("{state} in its undo"),
        (_, State::Waiting) if is_held_by_pause => format!("paused in {phase}"),
        _ if interrupted => format!("interrupted in {phase}"),
        (_, State::Processing) if plan.is_paused() => {
            "pausing, once what is running has finished".to_owned()
        }
        (_, State::Applied) => format!("applied to {target}, at {head:.12}"),
        (Phase::Apply, State::Queued) => format!("ready to apply to {target}"),
        (_, State::Complete) => "complete, with nothing to apply".to_owned(),
        (_, State::Queued) => format!("queued for {phase}"),
        _ => format!("{state} in {phase}"),
    }
}

fn pull_request(plan: &Plan) -> String {
    let Some(pull_request) = plan.pull_request() else { return String::new() };
    let branch = &pull_request.branch;
    match &pull_request.url {
        Some(url) if pull_request.is_current => format!("{url}, from {branch}"),
        Some(url) => format!("{url}, from {branch}, which lacks the latest changes"),
        None => format!("not opened yet, from {branch}"),
    }
}

/// Says that the target has moved, if it has. `moved_to` is its tip, if the work is not built on that yet.
pub(crate) fn target_line(plan: &Plan, moved_to: Option<&Revision>) -> Option<String> {
    let target = plan.settings().target.as_deref()?;
    if let Some(tip) = moved_to {
        return Some(format!(
            "{target} has moved to {:.12}; the work will be replayed and judged there before it lands",
            tip.commit
        ));
    }
    let is_open = !plan.state().is_finished() && plan.spec().target_kind.is_history();
    let base = plan.base()?;
    if is_open && plan.first_base() != Some(base) {
        return Some(format!("{target} has moved to {:.12} since the steps ran", base.commit));
    }
    None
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

/// A line for each step, in file order, with added steps indented under their adder.
pub(crate) fn step_table(plan: &Plan, interrupted: bool) -> Vec<String> {
    let steps = under_adders(plan);
    let names = steps
        .iter()
        .map(|(step, _)| format!("{}{}", "  ".repeat(indent(plan.tree(), step)), step.key));
    let names = Vec::from_iter(names);
    let width = names.iter().map(String::len).max().unwrap_or(0).min(WIDEST_KEY);
    let lines = steps.iter().zip(names).map(|((step, progress), name)| {
        let attempts = match progress.attempts {
            0 | 1 => String::new(),
            attempts => format!(" ({})", counted(attempts as usize, "attempt")),
        };
        let remark = remark(plan, step, progress).map(|remark| format!(" ({remark})"));
        format!(
            "  {name:width$}  {:7}  {}{attempts}{}{}{}",
            shown_state(plan, progress, interrupted),
            excerpt(&step.title),
            by_whom(plan, progress),
            remark.unwrap_or_default(),
            in_words(progress.usage, last_summary(progress))
        )
    });
    lines.collect()
}
