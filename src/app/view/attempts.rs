//! What attempts consumed and said, and when the next is due.

use crate::{
    lifecycle::{Phase, Plan, StepMove, StepProgress},
    plan::{record::Usage, text::excerpt},
};

/// What the attempt that this move ends consumed, and its closing message.
pub(crate) fn account(step_move: &StepMove) -> (Option<Usage>, Option<&str>) {
    let summary = match step_move {
        StepMove::Finished(result) => result.outcome.summary(),
        StepMove::Failed { failure, .. } => failure.summary.as_deref(),
        _ => None,
    };
    (step_move.usage(), summary)
}

/// That account, as the end of a line.
pub(super) fn postscript(step_move: &StepMove) -> String {
    let (usage, summary) = account(step_move);
    in_words(usage, summary.filter(|_| matches!(step_move, StepMove::Finished(_))))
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

/// A line for each of the first steps that wait for their next attempt.
pub(super) fn waits(plan: &Plan) -> impl Iterator<Item = String> {
    let lines = plan.steps().filter_map(|(decision, step)| {
        let (due, why) = (step.retry_at?, excerpt(&step.last_failure.as_ref()?.message));
        Some(format!("  step {} waits until {due:.0}: {why}", decision.key))
    });
    let strategist = plan
        .deferred
        .filter(|_| plan.phase() == Phase::Strategize)
        .map(|due| format!("  the strategist waits until {due:.0}"));
    strategist.into_iter().chain(lines.take(20))
}
