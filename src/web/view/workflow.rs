//! What a plan waits for, and how far its undo has come.

use maud::{Markup, html};

use super::{frame::address, text::line};
use crate::{
    Plan, PlanId,
    app::view::{awaited, is_waiting, reversed, undo_progress, undo_reason},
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
