//! One plan's page: where it stands, and what it asks of a person.

use maud::{Markup, html};

use super::{
    controls::{action, controls, signals},
    frame::{Page, address, badge, notice},
    gate::gate,
    review::reviews,
    text::{block, line, prose},
    workflow::{retries, undo, waits},
};
use crate::{
    Approval, ApprovalPoint, Error, ErrorKind, Phase, Plan, State, Timestamp,
    app::{
        plans::PlanStatus,
        view::{History, decision_tree, phase_work, standing},
    },
};

pub(in crate::web) fn plan(
    status: &PlanStatus,
    history: &History,
    steps: &Markup,
    panel: &Markup,
) -> Page {
    let PlanStatus { plan, interrupted, next, rolled_back, error, .. } = status;
    let is_driven = plan.state() == State::Processing && !interrupted;
    let is_held_by_pause = plan.error_details().is_some_and(|why| why.kind == ErrorKind::Paused);
    let can_be_answered = !is_driven && !is_held_by_pause && plan.rejection().is_none();
    let approval = if can_be_answered { plan.approval() } else { None };
    // The request for approval is shown in place of the error that says the same.
    let request_text = plan.approval_request().map(|request| request.to_string());
    let is_asked = |error: &Error| {
        error.kind() == ErrorKind::Approval || request_text == Some(error.to_string())
    };
    let error = error.as_ref().filter(|error| approval.is_none() || !is_asked(error));
    // The error of a plan that waits for just one signal says all there is to say.
    let is_one_wait_told =
        plan.state() == State::Sleeping && error.is_some() && plan.awaited_signals().len() == 1;
    let body = html! {
        div #heading {
            h1 { (line(&plan.spec().title)) }
            (badge(state_word(status)))
            (controls(status))
        }
        p #standing .quiet {
            "Plan " code { (plan.id().short()) } " is "
            span role="status" { (line(&standing(plan, *interrupted))) } "."
            @if let Some(parent) = plan.parent() {
                " It is a child of "
                a #parent href=(address(parent.plan, Some(parent.step.as_str()))) {
                    "plan " code { (parent.plan.short()) } ", step " (line(parent.step.as_str()))
                }
                "."
            }
            @if let Some(commit) = rolled_back { " It was rolled back by " code { (format!("{commit:.12}")) } "." }
            @if let Some(usage) = plan.usage() { " It has used " (usage) "." }
            @if !is_driven && error.is_none() && approval.is_none() { " Next: " code { (next) } }
        }
        @if let Some(url) = plan.pull_request().and_then(|it| it.url.as_ref()) && url.starts_with("https://") {
            p #pull-request { "Its pull request: " a href=(url) { (line(url)) } }
        }
        @if is_driven && let Some(work) = phase_work(plan) {
            p #work { (badge("running")) " " (line(&work.in_words(plan))) }
        }
        @if let Some(error) = error { (notice(error)) }
        @if let Some(approval) = &approval { (request(plan, history, approval)) }
        (undo(plan))
        @if !is_one_wait_told { (waits(plan)) }
        (retries(plan, Timestamp::now()))
        (signals(plan))
        (gate(plan, is_driven))
        (reviews(plan))
        div #columns {
            section #steps .card aria-label="Steps" { (steps) }
            section #panel .card aria-label="Details" { (panel) }
        }
    };
    Page::live(&plan.spec().title, body)
}

fn state_word(status: &PlanStatus) -> String {
    match (status.plan.phase(), status.plan.state()) {
        _ if status.interrupted => "interrupted".to_owned(),
        _ if status.rolled_back.is_some() => "rolled back".to_owned(),
        (Phase::Apply, State::Queued) => "ready to apply".to_owned(),
        (_, state) => state.to_string(),
    }
}

fn request(plan: &Plan, history: &History, approval: &Approval) -> Markup {
    let id = plan.id();
    let step = approval.step.as_ref().map(|key| key.as_str());
    let subject = html! { input type="hidden" name="subject" value=(approval.subject); };
    html! {
        // With the subject in its id, neither focus nor a reason passes on to the next request.
        section id={ "approval-" (approval.subject) } .notice aria-label="Approval" {
            p.prose {
                strong { @if let Some(request) = plan.approval_request() { (prose(&request.to_string())) } }
                @if approval.point != ApprovalPoint::Strategy {
                    " · " a href=(address(id, step)) data-select { "See its changes" }
                }
            }
            @if let Some(change) = history.why_asked_again(approval) {
                p #again { "This was approved before, and is asked again because " (line(change)) "." }
            }
            @if approval.point == ApprovalPoint::Strategy {
                details { summary { "The decisions" } (block(&decision_tree(plan, false).join("\n"))) }
            }
            div.row {
                form method="post" action=(action(plan, "approve")) {
                    (subject) button.primary { "Approve" }
                }
                form.row method="post" action=(action(plan, "reject")) {
                    (subject)
                    input name="why" required aria-label="Why it is rejected" placeholder="Or say why not";
                    button { "Reject" }
                }
            }
        }
    }
}
