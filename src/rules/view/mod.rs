//! A plan, put into words.

#[cfg(feature = "cli")]
mod attempts;
#[cfg(feature = "cli")]
mod diffstat;
#[cfg(feature = "cli")]
mod explain;
#[cfg(feature = "cli")]
mod history;
#[cfg(feature = "cli")]
mod mermaid;
#[cfg(feature = "cli")]
mod narrate;
#[cfg(feature = "cli")]
mod overview;
#[cfg(feature = "cli")]
mod report;

use std::fmt::Display;

#[cfg(feature = "cli")]
pub(crate) use self::{
    attempts::{account, last_summary},
    diffstat::{Diffstat, Diffstats},
    explain::{explanation, forecast, impact_lines, last_time},
    history::{Attempted, History, StepHistory, replay_each, spent, totals},
    mermaid::mermaid,
    narrate::narrate,
    overview::{
        checks, decision_tree, headline, last_lines, shown_state, standing, step_table, summary,
        tests, touched_tests,
    },
    report::Report,
};
use super::{lifecycle::Plan, prompt::excerpt};
use crate::domain::decision::StrategyDecision;

/// The first few of `items`, and how many more there are.
pub(crate) fn listed(items: &[impl Display]) -> String {
    const SHOWN: usize = 10;
    let shown = items.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}

/// `count` of `noun`, as in "1 step" and "2 steps".
#[cfg(feature = "git")]
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The message of the commit that lands one step.
pub(crate) fn commit_message(plan: &Plan, step: &StrategyDecision) -> String {
    format!(
        "{}\n\nPlanloom-Plan: {}\nPlanloom-Step: {}\n",
        one_line(&step.title),
        plan.id(),
        one_line(step.key.as_str())
    )
}

/// The message of the one commit that lands all of `steps`.
pub(crate) fn squashed_message<'a>(
    plan: &Plan,
    steps: impl Iterator<Item = &'a StrategyDecision>,
) -> String {
    let (titles, trailers): (String, String) = steps
        .map(|step| {
            (
                format!("- {}\n", excerpt(&step.title)),
                format!("Planloom-Step: {}\n", one_line(step.key.as_str())),
            )
        })
        .unzip();
    format!(
        "{}\n\n{titles}\nPlanloom-Plan: {}\n{trailers}",
        one_line(&plan.spec().title),
        plan.id()
    )
}

/// The message of the commit that holds what a person settled with a moved target.
pub(crate) fn settled_message(plan: &Plan) -> String {
    let title = one_line(&plan.spec().title);
    format!("{title}\n\nFitted to the target by hand.\n\nPlanloom-Plan: {}\n", plan.id())
}

/// The message of the commit that undoes a plan.
#[cfg(feature = "git")]
pub(crate) fn rollback_message(plan: crate::domain::id::PlanId, title: &str) -> String {
    format!("Revert \"{}\"\n\n{}\n", one_line(title), rollback_trailer(plan))
}

/// The line by which that commit is found again.
#[cfg(feature = "git")]
pub(crate) fn rollback_trailer(plan: crate::domain::id::PlanId) -> String {
    format!("Planloom-Rollback: {plan}")
}

/// `text`, with each control character but a line break or a tab spelt out.
#[cfg(feature = "cli")]
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        // The last of these reorder the text around them.
        if (c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
            && !matches!(c, '\n' | '\t')
        {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Keeps a title from adding lines, and so trailers, of its own.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
