//! One plan's page: where it stands, and what it asks of a person.

use maud::{Markup, html};

use super::{
    frame::{Page, address, badge, notice},
    gate::gate,
    review::reviews,
    text::{block, line, prose},
    workflow::{undo, waits},
};
use crate::{
    Approval, ApprovalPoint, Error, ErrorKind, Plan, State,
    app::{
        plans::PlanStatus,
        view::{decision_tree, standing},
    },
};

pub(in crate::web) fn plan(status: &PlanStatus, steps: &Markup, panel: &Markup) -> Page {
    let PlanStatus { plan, interrupted, next, rolled_back, error, .. } = status;
    let is_driven = plan.state() == State::Processing && !interrupted;
    let can_be_answered = !is_driven && plan.rejection().is_none();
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
            @if *interrupted { (badge("interrupted")) } @else { (badge(plan.state())) }
            @if status.can_be_cancelled() {
                (cancel(plan))
            }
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
        @if let Some(error) = error { (notice(error)) }
        @if let Some(approval) = &approval { (request(plan, approval)) }
        (undo(plan))
        @if !is_one_wait_told { (waits(plan)) }
        (gate(plan))
        (reviews(plan))
        div #columns {
            section #steps .card aria-label="Steps" { (steps) }
            section #panel .card aria-label="Details" { (panel) }
        }
    };
    Page::live(&plan.spec().title, body)
}

/// Takes two clicks, since it cannot be undone.
fn cancel(plan: &Plan) -> Markup {
    html! {
        details #cancel {
            summary { "Cancel…" }
            form method="post" action={ (address(plan.id(), None)) "/cancel" } {
                button.danger { "Cancel the plan for good" }
            }
        }
    }
}

fn request(plan: &Plan, approval: &Approval) -> Markup {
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
            @if approval.point == ApprovalPoint::Strategy {
                details { summary { "The decisions" } (block(&decision_tree(plan, false).join("\n"))) }
            }
            div.row {
                form method="post" action={ (address(id, None)) "/approve" } {
                    (subject) button.primary { "Approve" }
                }
                form.row method="post" action={ (address(id, None)) "/reject" } {
                    (subject)
                    input name="why" required aria-label="Why it is rejected" placeholder="Or say why not";
                    button { "Reject" }
                }
            }
        }
    }
}
