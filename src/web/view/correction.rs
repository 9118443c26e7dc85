//! Correcting a step: the form, and the preview that comes before anything is changed.

use maud::{Markup, html};
use serde::Deserialize;

use super::{
    frame::{Page, address},
    text::{block, line, typed},
};
use crate::{
    app::view::{History, last_time, spent, totals},
    lifecycle::{Impact, Plan},
    plan::{
        id::StepKey,
        record::{Correction, Edit},
        text::counted,
    },
};

/// A correction as its form holds it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::web) struct Draft {
    pub step: String,
    with: String,
    shell: String,
    rerun_all: bool,
    /// The version of the plan on which it was previewed. No plan has version 0.
    pub version: u64,
}

impl Draft {
    pub(super) fn blank(step: &str) -> Self {
        Self { step: step.to_owned(), ..Self::default() }
    }

    pub(in crate::web) fn correction(&self) -> Correction {
        let given = |text| Some(typed(text)).filter(|text| !text.is_empty());
        let (guidance, shell) = (given(&self.with), given(&self.shell));
        let edit = Edit::Correct { step: self.step.as_str().into(), guidance, shell };
        Correction { rerun_all: self.rerun_all, ..edit.into() }
    }
}

pub(super) fn form(plan: &Plan, draft: &Draft) -> Markup {
    let commands = plan.tree().get(&draft.step).map_or(&[][..], |step| &step.shell);
    html! {
        form.correction method="post" action={ (address(plan.id(), None)) "/preview" } {
            input type="hidden" name="step" value=(draft.step);
            @if commands.is_empty() {
                label { "What should be done differently?" textarea name="with" rows="3" required { (draft.with) } }
            } @else {
                (block(&commands.join("\n")))
                label { "The command to run in its place" textarea name="shell" rows="3" required { (draft.shell) } }
            }
            label {
                input type="checkbox" name="rerun_all" value="true" checked[draft.rerun_all];
                " Replay nothing: re-run every step whose input changes"
            }
            button { "Preview" }
        }
    }
}

/// What `draft` would do, given that it leaves `plan` as `corrected`.
pub(in crate::web) fn preview(
    plan: &Plan,
    draft: &Draft,
    corrected: &Plan,
    impact: &Impact,
    history: &History,
) -> Page {
    let title = format!("Correct step {}", draft.step);
    let last = |key| last_time(corrected, history, key);
    let fate = |id: &str, heading: &str, meaning: &str, keys| {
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
        @for text in [&draft.with, &draft.shell] { @if !text.is_empty() { (block(text)) } }
        p {
            "Last time, the steps to re-run took "
            strong { (spent(totals(impact.rerun.iter().filter_map(last)))) } ". "
            "This assumes that each re-run differs and each replay is clean. Nothing has changed yet."
        }
        div.fates {
            (fate("rerun", "Re-run", "Carried out again.", &impact.rerun))
            (fate("replayed", "Replayed", "Their changes are carried over, with no agent.", &impact.replayed))
            (fate("kept", "Kept", "Their results stand as they are.", &impact.kept))
        }
        form.row method="post" action={ (address(plan.id(), None)) "/correct" } {
            input type="hidden" name="step" value=(draft.step);
            input type="hidden" name="with" value=(draft.with);
            input type="hidden" name="shell" value=(draft.shell);
            input type="hidden" name="rerun_all" value=(draft.rerun_all);
            input type="hidden" name="version" value=(plan.version());
            button.primary { "Correct, and re-run " (counted(impact.rerun.len(), "step")) }
            a href=(address(plan.id(), Some(&draft.step))) { "Back to the plan" }
        }
        details { summary { "Change the correction" } (form(plan, draft)) }
    };
    Page::still(&title, body)
}
