//! What attempts consumed and said, and when the next is due.

use crate::{Phase, Plan, StepMove, StepProgress, Timestamp, Usage, plan::text::excerpt};

/// The closing message of the attempt that this move ends.
pub(crate) fn closing_message(step_move: &StepMove) -> Option<&str> {
    match step_move {
        StepMove::Finished(result) => result.outcome.summary(),
        StepMove::Failed { failure, .. } => failure.summary.as_deref(),
        _ => None,
    }
}

/// What that attempt consumed, and its closing message if it succeeded, as the end of a line.
pub(super) fn postscript(step_move: &StepMove) -> String {
    let summary = match step_move {
        StepMove::Finished(result) => result.outcome.summary(),
        _ => None,
    };
    in_words(step_move.usage(), summary)
}

/// The closing message of the step's latest attempt that ended.
pub(crate) fn last_summary(step: &StepProgress) -> Option<&str> {
    match &step.last_failure {
        Some(failure) => failure.summary.as_deref(),
        None => step.result.as_ref()?.outcome.summary(),
    }
}

pub(super) fn in_words(usage: Option<Usage>, summary: Option<&str>) -> String {
    let usage = usage.map(|usage| format!(" [{usage}]"));
    let said =
        summary.filter(|said| !said.is_empty()).map(|said| format!(" \"{}\"", excerpt(said)));
    usage.into_iter().chain(said).collect()
}

/// Who had the step's latest attempt, as in " (by codex)". With no fallback, that goes without saying.
pub(super) fn by_whom(plan: &Plan, step: &StepProgress) -> String {
    match &step.agent {
        Some(agent) if !plan.settings().fallbacks.is_empty() => format!(" (by {})", excerpt(agent)),
        _ => String::new(),
    }
}

/// When the step's next attempt is due, if it has to wait for that.
pub(crate) fn retry_due(plan: &Plan, step: &StepProgress) -> Option<Timestamp> {
    // Work that the reviewer has sent back waits for no time.
    let is_sent_back = step.last_failure.as_ref()?.review.is_some();
    if plan.state().is_finished() || plan.is_undoing() || is_sent_back {
        return None;
    }
    step.retry_at
}

/// A line for each of the first steps that wait for their next attempt.
pub(super) fn waits(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    if plan.phase() == Phase::Strategize
        && let Some(due) = plan.deferred
    {
        lines.push(format!("  the strategist waits until {due:.0}"));
    }
    let steps = plan.steps().filter_map(|(decision, step)| {
        let due = retry_due(plan, step)?;
        let why = excerpt(&step.last_failure.as_ref()?.message);
        Some(format!("  step {} waits until {due:.0}: {why}", decision.key))
    });
    lines.extend(steps.take(20));
    lines
}
