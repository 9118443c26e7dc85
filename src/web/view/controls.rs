//! The buttons that move a plan.

use maud::{Markup, html};

use super::{
    frame::address,
    text::{line, url_encoded},
};
use crate::{Plan, app::plans::PlanStatus};

pub(super) fn controls(status: &PlanStatus) -> Markup {
    let plan = &status.plan;
    html! {
        div #controls .row {
            @if status.can_be_resumed() {
                form #resume method="post" action=(action(plan, "resume")) {
                    (version(plan)) button.primary { "Resume" }
                }
            }
            @if status.can_be_applied() && let Some(head) = plan.head() {
                form #apply method="post" action=(action(plan, "apply")) {
                    input type="hidden" name="subject" value=(head.digest);
                    button.primary { "Apply to " (line(plan.settings().target.as_deref().unwrap_or("its target"))) }
                }
            }
            @if status.can_be_paused() {
                form #pause .row method="post" action=(action(plan, "pause")) {
                    @if !plan.is_paused() { button title="Let what is running finish" { "Pause" } }
                    @if status.is_driven {
                        button name="now" value="true" title="Stop what is running, and keep its files" { "Pause now" }
                    }
                }
            }
            // This takes two clicks, since it cannot be undone.
            @if status.can_be_cancelled() {
                details #cancel {
                    summary { "Cancel…" }
                    form method="post" action=(action(plan, "cancel")) {
                        button.danger { "Cancel the plan for good" }
                    }
                }
            }
        }
    }
}

pub(super) fn skip(plan: &Plan, key: &str) -> Markup {
    html! {
        details #skip {
            summary { "Skip this step…" }
            form.row method="post" action=(action(plan, "skip")) {
                input type="hidden" name="step" value=(key);
                (version(plan))
                button { "Skip it, and drop its changes" }
            }
        }
    }
}

/// A form for each signal that a step waits for.
pub(super) fn signals(plan: &Plan) -> Markup {
    let mut names = Vec::from_iter(plan.awaited_signals().into_iter().map(|(_, name)| name));
    names.sort_unstable();
    names.dedup();
    html! {
        @for name in names {
            form.row.signal id={ "signal-" (url_encoded(name)) } method="post" action=(action(plan, "signal")) {
                input type="hidden" name="name" value=(name);
                (version(plan))
                input name="value" aria-label={ "The value of the signal " (line(name)) } placeholder="Its value in JSON, if any";
                button { "Send the signal " (line(name)) }
            }
        }
    }
}

pub(super) fn action(plan: &Plan, name: &str) -> String {
    format!("{}/{name}", address(plan.id(), None))
}

/// Tells the server which version of the plan was shown.
fn version(plan: &Plan) -> Markup {
    html! { input type="hidden" name="version" value=(plan.version()); }
}
