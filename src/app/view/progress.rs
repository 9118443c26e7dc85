//! Where one step stands: what it waits for, or why it did not run.

use jiff::Timestamp;

use crate::{Plan, StepProgress, StepState, StrategyDecision, plan::text::excerpt};

/// The step's state, given that nothing of an interrupted plan really runs, and nothing of an ended one waits.
pub(crate) fn shown_state(plan: &Plan, step: &StepProgress, interrupted: bool) -> StepState {
    match step.state {
        StepState::Running if interrupted => StepState::Pending,
        StepState::Waiting if !is_waiting(plan, step) => StepState::Pending,
        state => state,
    }
}

/// Whether a timer, a signal or a child plan can still move the step.
pub(crate) fn is_waiting(plan: &Plan, step: &StepProgress) -> bool {
    step.state == StepState::Waiting && !plan.state().is_finished() && !plan.is_undoing()
}

/// What the step's state leaves unsaid, as in "waits for the signal paid".
pub(crate) fn remark(
    plan: &Plan,
    step: &StrategyDecision,
    progress: &StepProgress,
) -> Option<String> {
    if progress.state == StepState::Skipped {
        return progress.skip_reason.as_deref().map(excerpt);
    }
    if is_waiting(plan, progress) {
        return Some(format!("waits {}", awaited(plan, step, progress)));
    }
    if let Some(child) = &progress.child {
        return Some(format!("started child plan {}", child.id.short()));
    }
    let wait = progress.wait.as_ref()?;
    let name = excerpt(step.awaits.as_ref()?);
    if wait.signal.is_some() {
        Some(format!("got the signal {name}"))
    } else if wait.expired {
        Some(format!("the signal {name} did not come in time"))
    } else {
        None
    }
}

/// What a waiting step waits for, to follow the word "waits".
pub(crate) fn awaited(plan: &Plan, step: &StrategyDecision, progress: &StepProgress) -> String {
    if let Some(child) = progress.open_child() {
        return format!("for child plan {}", child.short());
    }
    let wait = progress.wait.clone().unwrap_or_default();
    if wait.signal.is_some() || wait.expired {
        return timer_and_signal(wait.due, None, None);
    }
    if let Some(name) = &step.awaits
        && !plan.lacks_signal(step.key.as_str())
    {
        let timer = timer_and_signal(wait.due, None, None);
        return format!("{timer}; the signal {} has come", excerpt(name));
    }
    timer_and_signal(wait.due, step.awaits.as_deref(), wait.deadline)
}

pub(super) fn timer_and_signal(
    due: Option<Timestamp>,
    signal: Option<&str>,
    deadline: Option<Timestamp>,
) -> String {
    let mut text = match (due, signal.map(excerpt)) {
        (Some(due), Some(name)) => format!("until {due:.0}, and then for the signal {name}"),
        (Some(due), None) => format!("until {due:.0}"),
        (None, Some(name)) => format!("for the signal {name}"),
        (None, None) => "for its turn".to_owned(),
    };
    if let Some(deadline) = deadline {
        text += &format!(", at most until {deadline:.0}");
    }
    text
}

/// A line for each thing that the step is declared to wait for, to depend on, or to be undone by.
pub(super) fn declared_rules(step: &StrategyDecision) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(step.when.iter().map(|condition| format!("only if: {condition}")));
    lines.extend(step.delay.map(|delay| format!("delay: {}", humantime::format_duration(delay))));
    lines.extend(step.not_before.map(|time| format!("not before: {time:.0}")));
    lines.extend(step.awaits.iter().map(|name| format!("wait-for: {}", excerpt(name))));
    lines.extend(step.deadline.map(|it| format!("deadline: {}", humantime::format_duration(it))));
    lines.extend(step.undo.iter().map(|actor| format!("undo actor: {}", excerpt(actor))));
    lines
}
