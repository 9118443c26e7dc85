//! What a plan waits for, and how far its undo has come.

use maud::{Markup, html};

use super::{frame::address, text::line};
use crate::{
    Plan, PlanId, State, Timestamp,
    app::view::{awaited, is_waiting, retry_due, reversed, spent, undo_progress, undo_reason},
};

/// The graph shows the others.
const WAITS_SHOWN: usize = 5;

pub(super) fn waits(plan: &Plan) -> Markup {
    let waiting = Vec::from_iter(plan.steps().filter(|(_, progress)| is_waiting(plan, progress)));
    html! {
        @if !waiting.is_empty() {
            ul #waits .notice aria-label="Waiting steps" {
                @for (step, progress) in waiting.iter().take(WAITS_SHOWN) {
                    li {
                        a href=(address(plan.id(), Some(step.key.as_str()))) data-select { "Step " (line(step.key.as_str())) }
                        " waits "
                        @if let Some(child) = progress.open_child() { "for " (child_link(child)) }
                        @else { (line(&awaited(plan, step, progress))) }
                        "."
                    }
                }
                @if waiting.len() > WAITS_SHOWN { li.quiet { "And " (waiting.len() - WAITS_SHOWN) " more." } }
            }
        }
    }
}

/// The steps whose next attempts are due later.
pub(super) fn retries(plan: &Plan, now: Timestamp) -> Markup {
    let due = plan.steps().filter_map(|(step, progress)| {
        Some((step.key.as_str(), retry_due(plan, progress)?, progress.last_failure.as_ref()?))
    });
    let due = Vec::from_iter(due.take(WAITS_SHOWN));
    html! {
        @if !due.is_empty() {
            ul #retries .notice aria-label="Retries" {
                @for (key, at, failure) in due {
                    li {
                        a href=(address(plan.id(), Some(key))) data-select { "Step " (line(key)) }
                        " is due for a retry at " (at.strftime("%Y-%m-%d %H:%M:%S UTC"))
                        @if plan.state() == State::Processing && let Ok(left) = at.duration_since(now).try_into() {
                            ", in " (spent((left, None)))
                        }
                        ": " (line(&failure.message))
                    }
                }
            }
        }
    }
}

pub(super) fn undo(plan: &Plan) -> Markup {
    html! {
        @if let Some((progress, reason)) = undo_progress(plan).zip(undo_reason(plan)) {
            section #undo .notice aria-label="Undo" {
                p.row {
                    progress value=(reversed(plan)) max=(plan.effects().len()) aria-hidden="true" {}
                    strong { "Undo: " (line(&progress)) }
                }
                p { "It began because " (line(&reason)) }
            }
        }
    }
}

pub(super) fn child_link(child: PlanId) -> Markup {
    html! { a href=(address(child, None)) { "child plan " code { (child.short()) } } }
}
