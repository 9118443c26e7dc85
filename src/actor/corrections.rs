//! What people have said of a plan's steps, as a prompt quotes it.

use std::collections::HashSet;

use crate::{
    lifecycle::{Memory, is_rejection_of_tests},
    plan::{
        decision::{DecisionTree, StrategyDecision},
        text::{excerpt, head},
    },
};

/// How much is quoted of other steps' corrections: of each, and in all.
const EACH_BYTES: usize = 2 * 1024;
const TOTAL_BYTES: usize = 16 * 1024;

/// The step's own corrections, oldest first.
pub(super) fn of_step(step: &StrategyDecision, memory: &Memory) -> Vec<String> {
    let texts = step.guidance.iter().enumerate();
    texts.map(|(index, text)| format!("- {text}{}", question(step, index, memory))).collect()
}

/// The corrections of every other step, in file order. If they do not all fit, its nearest ancestors' come first.
pub(super) fn of_others(
    tree: &DecisionTree,
    own: &StrategyDecision,
    memory: &Memory,
) -> Vec<String> {
    let mut corrections = Vec::new();
    for step in tree.decisions().iter().filter(|step| step.key != own.key && !step.skipped) {
        for text in changes_to(step, memory) {
            let line = format!("- Step {} ({}): {text}", step.key, excerpt(&step.title));
            corrections.push((&step.key, line));
        }
    }
    if corrections.is_empty() {
        return Vec::new();
    }
    let ancestors: HashSet<_> = tree.ancestors(own.key.as_str()).iter().map(|it| &it.key).collect();
    let mut chosen = Vec::from_iter((0..corrections.len()).rev());
    chosen.sort_by_key(|index| !ancestors.contains(corrections[*index].0));
    let mut bytes = 0;
    chosen.retain(|index| {
        bytes += corrections[*index].1.len();
        bytes <= TOTAL_BYTES
    });
    chosen.sort_unstable();

    let mut lines = vec![
        "Each was said of the step that it names. Follow it wherever it bears on yours.".to_owned(),
    ];
    lines.extend(chosen.iter().map(|index| corrections[*index].1.clone()));
    let left_out = corrections.len() - chosen.len();
    if left_out > 0 {
        lines.push(format!("Left out for length: {left_out} more."));
    }
    lines
}

/// All that a person has said of `step` or done to it.
fn changes_to(step: &StrategyDecision, memory: &Memory) -> Vec<String> {
    let mut changes = Vec::new();
    if is_rejection_of_tests(step) {
        changes.push(head(&step.rationale, EACH_BYTES));
    }
    for (index, text) in step.guidance.iter().enumerate() {
        changes.push(head(text, EACH_BYTES) + &question(step, index, memory));
    }
    if step.by_hand.is_some() {
        changes.push("a person did it by hand".to_owned());
    } else if step.version > 0 && !step.shell.is_empty() {
        changes.push(head(&format!("it now runs {:?}", step.shell.join("; ")), EACH_BYTES));
    }
    changes
}

/// An answer such as "the second" means nothing without its question.
fn question(step: &StrategyDecision, index: usize, memory: &Memory) -> String {
    match memory.question(&step.key, index) {
        Some(question) => format!(" (in answer to: {})", head(question, EACH_BYTES)),
        None => String::new(),
    }
}
