//! The panel beside the graph: one step, or else the whole plan's changes.

use maud::{Markup, html};

use super::{
    correction::{self, Draft},
    frame::{address, badge},
    text::{block, diff, line, output, prose, url_encoded},
    timeline::bars,
};
use crate::{
    app::{
        site::Account,
        view::{Attempted, StepHistory, shown_state, spent},
    },
    lifecycle::{StepMove, StepState},
    plan::{error::Result, record::Correction},
    store::clock::Clock,
};

/// What one attempt was told, printed and changed.
pub(in crate::web) struct Evidence<'a> {
    pub attempt: &'a Attempted,
    pub prompt: String,
    pub output: String,
    pub patch: Result<Vec<u8>>,
}

/// `story` is what `explain` tells of the step.
pub(in crate::web) fn step(
    account: &Account,
    key: &str,
    step: &StepHistory,
    evidence: Option<&Evidence>,
    story: &[String],
) -> Markup {
    let plan = &account.plan;
    let state = step.progress(plan).map(|it| shown_state(it, account.interrupted));
    let is_correctable = state.is_some() && plan.correct(Correction::of(key).with("any")).is_ok();
    html! {
        // With the key in its id, nothing that was typed for one step passes on to another.
        div id={ "about-" (url_encoded(key)) } data-keep {
            div.caption {
                h2 { "Step " (line(key)) ": " (line(&step.decision.title)) }
                @if let Some(state) = state { (badge(state)) } @else { (badge("dropped")) }
            }
            nav.attempts aria-label="Attempts" {
                @for bar in bars(&step.attempts, state == Some(StepState::Running), Clock::default().now()) {
                    @let number = bar.attempt.number;
                    a href={ (address(plan.id(), Some(key))) "&attempt=" (number) } data-select
                        aria-current=[evidence.is_some_and(|it| it.attempt.number == number).then_some("true")]
                    {
                        "Attempt " (number) " " (badge(bar.state))
                        @if let Some(took) = bar.attempt.took() { " " (spent((took, bar.attempt.usage()))) }
                    }
                }
            }
            @if is_correctable {
                details #correct {
                    summary { "Correct this step" }
                    (correction::form(plan, &Draft::blank(key)))
                }
            }
            @if let Some(evidence) = evidence { (attempt(evidence)) }
            details #story open[evidence.is_none()] {
                summary { "Why it exists, and how it went" }
                (block(&story.join("\n")))
            }
        }
    }
}

/// A plan has no `patch` until its steps are put together.
pub(in crate::web) fn whole(patch: Option<Result<Vec<u8>>>) -> Markup {
    html! {
        div #whole {
            @if let Some(patch) = &patch {
                div.caption { h2 { "The plan's changes" } }
                (changes(patch))
            }
            p.quiet { "Choose a step to see its prompt, output and diff, or to correct it." }
        }
    }
}

fn attempt(evidence: &Evidence) -> Markup {
    let none = html! { p.quiet { "None." } };
    html! {
        @if let Some(StepMove::Failed { failure, .. }) = evidence.attempt.how() {
            p #failure .prose { (prose(&failure.message)) }
        }
        details #prompt {
            summary { "Prompt" }
            @if evidence.prompt.is_empty() { (none) } @else { (block(&evidence.prompt)) }
        }
        details #output open {
            summary { "Output" }
            @if evidence.output.is_empty() { (none) } @else { (output(&evidence.output)) }
        }
        details #diff open { summary { "Diff" } (changes(&evidence.patch)) }
    }
}

fn changes(patch: &Result<Vec<u8>>) -> Markup {
    match patch {
        Ok(patch) if patch.is_empty() => html! { p.quiet { "No changes." } },
        Ok(patch) => diff(patch),
        Err(error) => html! { p.quiet { (prose(&error.to_string())) } },
    }
}
