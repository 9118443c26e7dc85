//! The order of a structured list's steps.

use std::{collections::HashMap, iter::successors};

use super::{
    entries::Entry,
    fields::{DEPENDENCIES, DEPENDENCY_ID, DEPENDENCY_KIND, PARALLEL},
    node::{Node, Value},
};
use crate::{
    import::{
        outline::Outline,
        report::{Location, Warnings},
    },
    plan::{decision::DecisionTree, error::Result, format::Format, id::StepKey},
};

/// beads has other kinds too, such as `related`, which give no order.
const BLOCKING_KINDS: [&str; 3] = ["blocks", "conditional-blocks", "waits-for"];

pub(super) fn link(
    outline: &mut Outline,
    entries: &[Entry],
    format: Format,
    warnings: &mut Warnings,
) -> Result<()> {
    let needs = resolve(outline, entries, warnings)?;
    let forward = declare(outline, &needs);
    // A list that names later tasks is not written in the order of the work.
    let is_graph = matches!(format, Format::TaskMaster | Format::Beads);
    if !is_graph && forward.iter().all(|count| *count == 0) {
        follow_the_file(outline, entries);
    }
    let strategy = &mut outline.strategy;
    if DecisionTree::new(strategy.clone()).is_ok() {
        return Ok(());
    }
    // Finished work cannot really be waiting for later work, so those edges are the ones to go.
    for (step, forward) in strategy.decisions.iter_mut().zip(forward) {
        if step.skipped && forward > 0 {
            step.after.truncate(step.after.len() - forward);
            let message =
                "it is done, so its dependencies on later steps are dropped to break a cycle";
            warnings.add(&Location::Task(step.key.to_string()), message);
        }
    }
    match DecisionTree::new(strategy.clone()) {
        Ok(_) => Ok(()),
        Err(cycle) => Err(cycle.with_hint("remove one of these from its task's dependencies")),
    }
}

/// Makes each step that has no field for dependencies follow those above it.
fn follow_the_file(outline: &mut Outline, entries: &[Entry]) {
    let mut declares = Vec::new();
    let mut parallel = Vec::new();
    for (entry, task) in entries.iter().zip(&outline.tasks) {
        let group = entry.node.text_of(PARALLEL).and_then(|number| number.parse().ok());
        parallel.push(group.filter(|number| *number > 0));
        if task.is_step {
            let mut with_parents = successors(Some(entry), |inner| Some(&entries[inner.parent?]));
            declares.push(with_parents.any(|entry| entry.node.field(DEPENDENCIES).is_some()));
        }
    }
    outline.follow(&parallel, |step| declares[step]);
}

/// The ids that a task depends on, as written.
fn written(task: &Node) -> Vec<String> {
    let Some((_, value)) = task.field(DEPENDENCIES) else { return Vec::new() };
    let id = |link: &Node| match link.text_of(DEPENDENCY_KIND) {
        Some(kind) if !BLOCKING_KINDS.contains(&kind) => None,
        _ => Some(link.text_of(DEPENDENCY_ID).map_or_else(|| link.rendered(), str::to_owned)),
    };
    let ids: Vec<String> = match &value.value {
        Value::List(links) => links.iter().filter_map(id).collect(),
        _ => value.rendered().split(',').map(|id| id.trim().to_owned()).collect(),
    };
    ids.into_iter().filter(|id| !id.is_empty() && id != "none").collect()
}

/// The tasks that each task depends on, less the dependencies that are dropped.
fn resolve(
    outline: &Outline,
    entries: &[Entry],
    warnings: &mut Warnings,
) -> Result<Vec<Vec<usize>>> {
    let mut siblings = HashMap::new();
    let mut by_title = HashMap::new();
    for (index, (entry, task)) in entries.iter().zip(&outline.tasks).enumerate() {
        if let Some(name) = entry.parent.zip(entry.own_id) {
            siblings.entry(name).or_insert(index);
        }
        if task.is_step && entry.id.is_none() {
            by_title.entry(outline.strategy.decisions[task.first].title.as_str()).or_insert(index);
        }
    }
    let encloses = |outer: usize, inner: usize| {
        successors(entries[inner].parent, |index| entries[*index].parent).any(|it| it == outer)
    };
    let mut all = Vec::new();
    for (index, (entry, task)) in entries.iter().zip(&outline.tasks).enumerate() {
        let mut needs = Vec::new();
        let steps = &outline.strategy.decisions[task.first..=task.last];
        let is_done = steps.iter().all(|step| step.skipped);
        for id in written(entry.node) {
            let sibling = entry.parent.and_then(|parent| siblings.get(&(parent, id.as_str())));
            let other = sibling.copied().or_else(|| outline.find(&id));
            let Some(other) = other.or_else(|| by_title.get(id.as_str()).copied()) else {
                let cause = format!("its dependency {id:.60} is not in the plan");
                if !is_done {
                    return Err(entry.location.error(cause, "correct or remove that dependency"));
                }
                warnings.add(&entry.location, format!("{cause}, and is dropped"));
                continue;
            };
            let dropped = |whom| format!("its dependency on {whom} is dropped");
            if other == index {
                warnings.add(&entry.location, dropped("itself"));
            } else if encloses(other, index) {
                warnings.add(&entry.location, dropped("its own parent"));
            } else if encloses(index, other) {
                warnings.add(&entry.location, dropped("its own subtask"));
            } else {
                needs.push(other);
            }
        }
        needs.sort_unstable();
        needs.dedup();
        all.push(needs);
    }
    Ok(all)
}

/// Fills in each step's `after`, and returns how many keys at its end point later in the file.
fn declare(outline: &mut Outline, needs: &[Vec<usize>]) -> Vec<usize> {
    let mut forward = Vec::new();
    // What each parent's subtasks inherit: one key for earlier tasks, and one for later ones.
    let mut inherited: HashMap<usize, [Option<StepKey>; 2]> = HashMap::new();
    for (index, needs) in needs.iter().enumerate() {
        let (earlier, later) = needs.split_at(needs.partition_point(|other| *other < index));
        let keys = |tasks: &[usize]| -> Vec<StepKey> {
            tasks.iter().map(|other| outline.tasks[*other].key.clone()).collect()
        };
        let mut earlier = keys(earlier);
        let mut later = keys(later);
        let task = &outline.tasks[index];
        if let Some([from_earlier, from_later]) = task.parent.and_then(|it| inherited.get(&it)) {
            earlier.extend(from_earlier.clone());
            later.extend(from_later.clone());
        }
        if task.is_step {
            forward.push(later.len());
            outline.strategy.decisions[task.first].after = [earlier, later].concat();
        } else {
            inherited.insert(index, [outline.join(earlier), outline.join(later)]);
        }
    }
    forward
}
