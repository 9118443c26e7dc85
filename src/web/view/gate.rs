//! The gate's checks.

use maud::{Markup, html};

use super::{
    frame::badge,
    text::{line, output, prose},
};
use crate::{
    Check, Judgement, Plan,
    app::view::{PhaseWork, phase_work, tests, touched_tests},
};

pub(super) fn gate(plan: &Plan, is_driven: bool) -> Markup {
    html! {
        section #gate aria-label="Gate" {
            @if let Some(verdict) = plan.latest_verdict() {
                h2 {
                    @if plan.verdict().is_some() { "Gate " } @else { "Gate, on the base " }
                    (badge(word(verdict.judgement())))
                }
                ul.checks { @for it in &verdict.checks { (check(it)) } }
                @for warning in touched_tests(verdict) { p { (prose(&warning)) } }
                @if !verdict.output.is_empty() {
                    details { summary { "What the tests printed" } (output(&verdict.output)) }
                }
            } @else if is_driven && phase_work(plan) == Some(PhaseWork::Gate) {
                p.quiet { "Gate: the tests are running." }
            } @else {
                p.quiet { "Gate: " (line(&tests(plan))) "." }
            }
        }
    }
}

fn check(check: &Check) -> Markup {
    let word = word(check.judgement);
    html! {
        li class={ "check " (word.replace(' ', "-")) } {
            h3 { (line(&check.name)) " " (badge(word)) }
            p.prose { (prose(&check.detail)) }
            @if !check.remedy.is_empty() { p.prose.quiet { "Remedy: " (prose(&check.remedy)) } }
        }
    }
}

fn word(judgement: Judgement) -> &'static str {
    match judgement {
        Judgement::Passed => "passed",
        Judgement::Failed => "failed",
        Judgement::CouldNotMeasure => "could not measure",
    }
}
