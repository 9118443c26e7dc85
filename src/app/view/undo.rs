//! How far a plan's undo has come.

use crate::{Effect, Plan, StepState, plan::text::excerpt};

/// How many of the plan's effects have been reversed.
pub(crate) fn reversed(plan: &Plan) -> usize {
    plan.effects().iter().filter(|effect| effect.undo.state == StepState::Done).count()
}

/// The undo's progress and its cause, if it has begun.
pub(crate) fn undo_progress(plan: &Plan) -> Option<String> {
    if !plan.is_undoing() {
        return None;
    }
    let mut text = format!("{} of {} reversed", reversed(plan), plan.effects().len());
    if let Some((_, effect)) = plan.effect_to_undo() {
        text += &format!("; the undo of step {} {}", effect.step.key, undo_state(effect));
    }
    Some(text)
}

/// Why the undo began, if it has.
pub(crate) fn undo_reason(plan: &Plan) -> Option<String> {
    match plan.undo_cause() {
        Some(cause) => Some(excerpt(&cause.message)),
        None if plan.is_undoing() => Some("it was asked for".to_owned()),
        None => None,
    }
}

fn undo_state(effect: &Effect) -> String {
    let undo = &effect.undo;
    let why = undo.last_failure.as_ref().map(|it| excerpt(&it.message)).unwrap_or_default();
    match (undo.state, effect.child, undo.retry_at) {
        (StepState::Failed, ..) => format!("failed: {why}"),
        (StepState::Blocked, ..) => format!("is blocked: {why}"),
        (StepState::Waiting, Some(child), _) => format!("waits for child plan {}", child.short()),
        (StepState::Running, ..) => "has started".to_owned(),
        (_, _, Some(due)) => format!("waits until {due:.0}: {why}"),
        _ => "is next".to_owned(),
    }
}
