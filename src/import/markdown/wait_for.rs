//! `wait-for:` lines, which hold a task back until a signal comes.

use std::{collections::HashSet, ops::RangeInclusive};

use super::{
    notation::{Keyword, Notation},
    syntax,
};
use crate::{
    import::{outline::Placed, report::Location},
    plan::{
        decision::{DecisionTree, Node, Strategy},
        error::Result,
    },
};

/// No signal with a longer name could be sent.
const MAX_NAME_BYTES: usize = 1024;

/// The signal that one task waits for.
pub(super) struct WaitFor {
    name: String,
    line: usize,
}

impl WaitFor {
    /// Takes the task's `wait-for:` line out of its notation.
    pub fn take_from(notation: &mut Notation) -> Result<Option<Self>> {
        match notation.take(Keyword::WaitFor).as_slice() {
            [] => Ok(None),
            [(line, value)] => Ok(Some(Self { name: read_name(value, *line)?, line: *line })),
            [(first, _), (second, _), ..] => Err(Location::Line(*second).error(
                format!("this task already has a `wait-for:`, on line {first}"),
                "keep one, and give the other signal a step of its own",
            )),
        }
    }
}

fn read_name(value: &str, line: usize) -> Result<String> {
    let refuse = |fault: &str| {
        let hint =
            "name one signal, as in `wait-for: deployed`; a name with spaces goes in backticks";
        Err(Location::Line(line).error(format!("`wait-for:` {fault}"), hint))
    };
    let value = value.trim();
    let span = syntax::code_span(value);
    let name = span.unwrap_or(value).trim();
    if name.trim_matches('`').trim().is_empty() {
        return refuse("names no signal");
    }
    if span.is_none() && name.contains(|c: char| c.is_whitespace() || c == ',' || c == '`') {
        return refuse("is followed by more than one name");
    }
    if name.len() > MAX_NAME_BYTES {
        return refuse(&format!("has a name of more than {MAX_NAME_BYTES} bytes"));
    }
    Ok(name.to_owned())
}

/// Gives each task's signal to the steps that the task starts with. `waits` has an entry for each of `tasks`.
///
/// Its other steps come after those, so one signal releases the whole task.
pub(super) fn apply(
    waits: Vec<Option<WaitFor>>,
    tasks: &[Placed],
    tree: &DecisionTree,
    strategy: &mut Strategy,
) -> Result<()> {
    for (task, wait) in tasks.iter().zip(waits) {
        let Some(WaitFor { name, line }) = wait else { continue };
        for node in first_steps(tree, task.first..=task.last) {
            let step = &mut strategy.decisions[node];
            if let Some(other) = step.awaits.as_ref().filter(|other| **other != name) {
                return Err(Location::Line(line).error(
                    format!("step {} already waits for its parent's signal {other:?}", step.key),
                    "a step waits for one signal, so put another step ahead of this one",
                ));
            }
            step.awaits = Some(name.clone());
        }
    }
    Ok(())
}

/// Those of `steps` that wait for no open one among them, directly or not.
fn first_steps(tree: &DecisionTree, steps: RangeInclusive<Node>) -> Vec<Node> {
    let ranks = steps.clone().map(|node| tree.rank(node));
    let Some((start, end)) = ranks.clone().min().zip(ranks.max()) else { return Vec::new() };
    let mut first = Vec::new();
    let mut held_back = HashSet::new();
    for &node in &tree.order()[start..=end] {
        if tree.before(node).any(|earlier| held_back.contains(&earlier)) {
            held_back.insert(node);
        } else if steps.contains(&node) {
            first.push(node);
            // A ticked step waits for nothing, so it holds nothing back.
            if !tree.decisions()[node].skipped {
                held_back.insert(node);
            }
        }
    }
    first
}
