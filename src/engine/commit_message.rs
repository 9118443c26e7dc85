//! The messages of the commits that planloom makes.

use crate::{
    lifecycle::Plan,
    plan::{
        decision::StrategyDecision,
        id::PlanId,
        record::SubjectFields,
        text::{excerpt, head, tail},
    },
};

/// How much of an agent's summary a commit holds.
const BODY_BYTES: usize = 8 * 1024;
/// How much of the last paragraph that an agent's command printed.
const PARAGRAPH_BYTES: usize = 1024;

/// The message of the commit that lands one step.
pub(crate) fn commit_message(plan: &Plan, step: &StrategyDecision) -> String {
    let trailers = format!("{}\n{}", plan_trailer(plan.id()), step_trailer(step));
    paragraphs([subject(plan, &step.title, step.key.as_str()), body(plan, step), trailers])
}

/// The message of the one commit that lands all of `steps`.
pub(crate) fn squashed_message<'a>(
    plan: &Plan,
    steps: impl Iterator<Item = &'a StrategyDecision>,
) -> String {
    let mut list = String::new();
    let mut trailers = format!("{}\n", plan_trailer(plan.id()));
    for step in steps {
        list += &format!("- {}\n", excerpt(&step.title));
        for line in body(plan, step).lines().filter(|line| !line.is_empty()) {
            list += &format!("  {line}\n");
        }
        trailers += &step_trailer(step);
    }
    paragraphs([plan_subject(plan), list, trailers])
}

/// The message of the commit that holds what a person settled with a moved target.
pub(crate) fn settled_message(plan: &Plan) -> String {
    let body = "Fitted to the target by hand.".to_owned();
    paragraphs([plan_subject(plan), body, plan_trailer(plan.id())])
}

/// The line by which a plan's commits are found again.
pub(crate) fn plan_trailer(id: PlanId) -> String {
    format!("Planloom-Plan: {id}")
}

/// The subject for the plan's work as a whole.
pub(crate) fn plan_subject(plan: &Plan) -> String {
    subject(plan, &plan.spec().title, "all")
}

fn subject(plan: &Plan, title: &str, step: &str) -> String {
    let template = plan.settings().commit_subject.as_deref().unwrap_or("{title}");
    let fields = SubjectFields { title, step, plan: &plan.spec().title };
    // The template was checked when it was set.
    one_line(&fields.fill(template).unwrap_or_else(|_| title.to_owned()))
}

/// The summary of the step's agent. An agent's command has none, so its last paragraph stands in.
fn body(plan: &Plan, step: &StrategyDecision) -> String {
    let result = plan.step(step.key.as_str()).and_then(|progress| progress.result.as_ref());
    let Some(result) = result else { return String::new() };
    if !step.needs_agent() {
        return String::new();
    }
    let said = strip_ansi_escapes::strip_str(result.outcome.said().replace('\t', "    "));
    let text = match result.outcome.summary() {
        Some(_) => head(said.trim(), BODY_BYTES),
        None => {
            let last_paragraph = said.trim().rsplit("\n\n").next().unwrap_or_default();
            tail(last_paragraph, PARAGRAPH_BYTES).to_owned()
        }
    };
    // A line of dashes ends the message in a mailed patch, and planloom finds its commits by its trailers.
    let lines = text.lines().filter(|line| !line.starts_with("---"));
    let lines = lines.map(|line| one_line(line).trim_end().replace("Planloom-", "Planloom "));
    Vec::from_iter(lines).join("\n")
}

fn step_trailer(step: &StrategyDecision) -> String {
    format!("Planloom-Step: {}\n", one_line(step.key.as_str()))
}

fn paragraphs(parts: [String; 3]) -> String {
    let written = parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty());
    Vec::from_iter(written).join("\n\n") + "\n"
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
