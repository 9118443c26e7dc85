//! The messages of the commits that planloom makes.

use crate::{
    lifecycle::Plan,
    plan::{decision::StrategyDecision, text::excerpt},
};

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
    let mut titles = String::new();
    let mut trailers = String::new();
    for step in steps {
        titles += &format!("- {}\n", excerpt(&step.title));
        trailers += &format!("Planloom-Step: {}\n", one_line(step.key.as_str()));
    }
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
pub(crate) fn rollback_message(plan: crate::plan::id::PlanId, title: &str) -> String {
    format!("Revert \"{}\"\n\n{}\n", one_line(title), rollback_trailer(plan))
}

/// The line by which that commit is found again.
#[cfg(feature = "git")]
pub(crate) fn rollback_trailer(plan: crate::plan::id::PlanId) -> String {
    format!("Planloom-Rollback: {plan}")
}

/// Keeps a title from adding lines, and so trailers, of its own.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
