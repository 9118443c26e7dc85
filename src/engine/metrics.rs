//! What is reported through the `metrics` crate. Without the feature `metrics`, nothing is.

use std::time::Duration;

#[cfg(feature = "metrics")]
pub(super) fn events(events: &[crate::lifecycle::Event]) {
    use crate::lifecycle::{Event, StepMove};

    for event in events {
        match event {
            Event::Step(_, step_move) | Event::Undo(_, step_move) => {
                let outcome = match step_move {
                    StepMove::Started => "started",
                    StepMove::Finished(_) => "succeeded",
                    StepMove::Failed { .. } => "failed",
                    _ => continue,
                };
                let kind = if matches!(event, Event::Undo(..)) { "undo" } else { "step" };
                metrics::counter!("planloom_attempts_total", "kind" => kind, "outcome" => outcome)
                    .increment(1);
            }
            _ => metrics::counter!("planloom_plans_total", "event" => event.name()).increment(1),
        }
    }
}

#[cfg(not(feature = "metrics"))]
pub(super) fn events(_: &[crate::lifecycle::Event]) {}

/// The spans of time that are measured.
#[derive(Clone, Copy)]
pub(super) enum Span {
    /// From when a step could start until the engine's caps let it.
    Queue,
    Attempt,
    Commit,
}

#[cfg(feature = "metrics")]
pub(super) fn time(span: Span, took: Duration) {
    let name = match span {
        Span::Queue => "planloom_queue_seconds",
        Span::Attempt => "planloom_attempt_seconds",
        Span::Commit => "planloom_commit_seconds",
    };
    metrics::histogram!(name).record(took);
}

#[cfg(not(feature = "metrics"))]
pub(super) fn time(_: Span, _: Duration) {}
