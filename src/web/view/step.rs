//! The panel beside the graph: one step, or else the whole plan's changes.

use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    controls::skip,
    correction::{self, CorrectionForm},
    diff::{FileQuery, changes},
    frame::{address, badge},
    review::review_of_attempt,
    text::{block, line, output, prose, url_encoded},
    timeline::bars,
    workflow::child_link,
};
use crate::{
    PlanId, Result, StepMove, StepState,
    app::{
        plans::{AttemptDetails, PlanStatus},
        view::{StepHistory, remark, shown_state, spent},
    },
};

/// `story` is what `explain` tells of the step.
pub(in crate::web) fn step(
    status: &PlanStatus,
    key: &str,
    step: &StepHistory,
    shown: Option<&AttemptDetails>,
    story: &[String],
) -> Markup {
    let plan = &status.plan;
    let progress = step.progress(plan);
    let state = progress.map(|it| shown_state(plan, it, status.interrupted));
    let is_correctable = state.is_some() && status.can_be_corrected(key);
    html! {
        // With the key in its id, nothing that was typed for one step passes on to another.
        div id={ "about-" (url_encoded(key)) } data-keep {
            a #back href=(address(plan.id(), None)) data-select { "← The whole plan" }
            div.caption {
                h2 { "Step " (line(key)) ": " (line(&step.decision.title)) }
                @if let Some(state) = state { (badge(state)) } @else { (badge("dropped")) }
            }
            @if let Some(adder) = step.decision.added_by() {
                p #adder { "It was added by " a href=(address(plan.id(), Some(adder.as_str()))) data-select { "step " (line(adder.as_str())) } "." }
            }
            @if let Some(child) = progress.and_then(|it| it.child.as_ref()) {
                p #child { "It started " (child_link(child.id)) "." }
            } @else if let Some(remark) = progress.and_then(|it| remark(plan, &step.decision, it)) {
                p #remark .quiet { (line(&remark)) }
            }
            nav.attempts aria-label="Attempts" {
                @for bar in bars(&step.attempts, state == Some(StepState::Running), Timestamp::now()) {
                    @let number = bar.attempt.number;
                    a href={ (address(plan.id(), Some(key))) "&attempt=" (number) } data-select
                        aria-current=[shown.is_some_and(|it| it.attempt.number == number).then_some("true")]
                    {
                        "Attempt " (number) " " (badge(bar.state))
                        @if let Some(agent) = &bar.attempt.agent { " by " (line(agent)) }
                        @if let Some(took) = bar.attempt.took() { " " (spent((took, bar.attempt.usage()))) }
                    }
                }
            }
            @if is_correctable {
                details #correct {
                    summary { "Correct this step" }
                    (correction::form(plan, &CorrectionForm::blank(key)))
                }
                @if state != Some(StepState::Skipped) { (skip(plan, key)) }
            }
            @if let Some(shown) = shown { (attempt(plan.id(), key, shown)) }
            details #story open[shown.is_none()] {
                summary { "Why it exists, and how it went" }
                (block(&story.join("\n")))
            }
        }
    }
}

/// There is no `patch` while the steps are running.
pub(in crate::web) fn whole(id: PlanId, patch: Option<Result<Vec<u8>>>) -> Markup {
    html! {
        div #whole {
            @if let Some(patch) = &patch {
                div.caption { h2 { "The plan's changes" } }
                (changes(id, &FileQuery::default(), patch))
            }
            p.quiet { "Choose a step to see its prompt, output and diff, or to correct it." }
        }
    }
}

fn attempt(id: PlanId, key: &str, shown: &AttemptDetails) -> Markup {
    let attempt = Some(shown.attempt.number);
    let query = FileQuery { step: Some(key.to_owned()), attempt, ..FileQuery::default() };
    let none = html! { p.quiet { "None." } };
    html! {
        @if let Some(StepMove::Failed { failure, .. }) = shown.attempt.how() {
            p #failure .prose { (prose(&failure.message)) }
        }
        @if let Some(review) = shown.attempt.review() { (review_of_attempt(review)) }
        details #prompt {
            summary { "Prompt" }
            @if shown.prompt.is_empty() { (none) } @else { (block(&shown.prompt)) }
        }
        details #output open {
            summary { "Output" }
            @if shown.output.is_empty() { (none) } @else { (output(&shown.output)) }
        }
        details #diff open { summary { "Diff" } (changes(id, &query, &shown.patch)) }
    }
}
