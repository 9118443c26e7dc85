//! Correcting a step: the form, and the preview that comes before anything is changed.

use maud::{Markup, html};
use serde::Deserialize;

use super::{
    controls::action,
    frame::{Page, address},
    text::{block, line, prose, typed},
};
use crate::{
    Correction, Edit, Error, Plan, StepKey,
    app::{
        plans::Forecast,
        text::counted,
        view::{last_time, repairs_outlook, spent, totals},
    },
};

/// A correction as its form holds it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::web) struct CorrectionForm {
    pub step: String,
    with: String,
    shell: String,
    rerun_all: bool,
    /// The version of the plan on which it was previewed. No plan has version 0.
    pub version: u64,
}

impl CorrectionForm {
    pub(super) fn blank(step: &str) -> Self {
        Self { step: step.to_owned(), ..Self::default() }
    }

    pub(in crate::web) fn correction(&self) -> Correction {
        let given = |text| Some(typed(text)).filter(|text| !text.is_empty());
        let guidance = given(&self.with);
        let shell = given(&self.shell);
        let edit = Edit::Correct { step: self.step.as_str().into(), guidance, shell };
        Correction { rerun_all: self.rerun_all, ..edit.into() }
    }
}

pub(super) fn form(plan: &Plan, input: &CorrectionForm) -> Markup {
    html! {
        form.correction method="post" action=(action(plan, "preview")) {
            (fields(plan, input))
            button { "Preview" }
        }
    }
}

fn fields(plan: &Plan, input: &CorrectionForm) -> Markup {
    let commands = plan.tree().get(&input.step).map_or(&[][..], |step| &step.shell);
    html! {
        input type="hidden" name="step" value=(input.step);
        @if commands.is_empty() && input.shell.is_empty() {
            label { "What should be done differently?" textarea name="with" rows="3" required { (input.with) } }
        } @else {
            (block(&commands.join("\n")))
            label { "The command to run in its place" textarea name="shell" rows="3" required { (input.shell) } }
        }
        label {
            input type="checkbox" name="rerun_all" value="true" checked[input.rerun_all];
            " Replay nothing: re-run every step whose input changes"
        }
    }
}

pub(in crate::web) fn refused_correction(
    plan: &Plan,
    input: &CorrectionForm,
    error: &Error,
) -> Page {
    let rest = html! {
        (form(plan, input))
        p { a href=(address(plan.id(), Some(&input.step))) { "Back to the plan" } }
    };
    Page::refusal_with(error, rest)
}

/// What `input` would do.
pub(in crate::web) fn preview(input: &CorrectionForm, forecast: &Forecast) -> Page {
    let Forecast { status, corrected, impact, history } = forecast;
    let plan = &status.plan;
    let title = format!("Correct step {}", input.step);
    let last = |key| last_time(corrected, history, key);
    let step_list = |id: &str, heading: &str, meaning: &str, keys| {
        let keys: &[StepKey] = keys;
        html! {
            section.card id=(id) {
                h2 { (heading) ": " (counted(keys.len(), "step")) }
                p.quiet { (meaning) }
                ul tabindex=[(!keys.is_empty()).then_some(0)] {
                    @for step in keys.iter().filter_map(|key| corrected.tree().get(key.as_str())) {
                        li {
                            span { b { (line(step.key.as_str())) } " " (line(&step.title)) }
                            span.quiet {
                                @if let Some(it) = last(&step.key) { (spent(totals([it]))) } @else { "not run before" }
                            }
                        }
                    }
                }
            }
        }
    };
    let body = html! {
        h1 { (line(&title)) " of " (line(&plan.spec().title)) }
        p {
            "Last time, the steps to re-run took "
            strong { (spent(totals(impact.rerun.iter().filter_map(last)))) } ". "
            "This assumes that each re-run differs and each replay is clean. Nothing has changed yet."
        }
        @if let Some(outlook) = repairs_outlook(corrected, impact, history) { p #repairs { (prose(&outlook)) } }
        div.fates {
            (step_list("rerun", "Re-run", "Carried out again.", &impact.rerun))
            (step_list("replayed", "Replayed", "Their changes are carried over, with no agent.", &impact.replayed))
            (step_list("kept", "Kept", "Their results stand as they are.", &impact.kept))
            @if !impact.dropped.is_empty() {
                (step_list("dropped", "Dropped", "These repairs leave the plan.", &impact.dropped))
            }
        }
        // What is in the form when it is sent is what counts, even if it was edited here.
        form.correction method="post" action=(action(plan, "correct")) {
            (fields(plan, input))
            input type="hidden" name="version" value=(plan.version());
            div.row {
                button.primary { "Correct, and re-run " (counted(impact.rerun.len(), "step")) }
                button formaction=(action(plan, "preview")) { "Preview again" }
                a href=(address(plan.id(), Some(&input.step))) { "Back to the plan" }
            }
        }
    };
    Page::still(&title, body)
}
