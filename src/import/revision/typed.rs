//! Revising a plan whose steps a host gave as values.
//!
//! A text cannot say a step's key or input, so those carry over. A finished step may have acted on
//! the world, so it stays exactly as it is.

use std::collections::{HashMap, HashSet};

use super::predecessors::predecessors;
use crate::{
    lifecycle::Plan,
    plan::{
        decision::{DecisionTree, Invariant, Role, Strategy, StrategyDecision},
        error::{Error, Result},
        id::StepKey,
    },
};

/// The planned steps of `plan`, as the strategy that was `read` from a text revises them.
pub(super) fn revised(plan: &Plan, mut read: Strategy) -> Result<Strategy> {
    let planned = plan.tree().decisions().iter().filter(|step| step.role == Role::Planned);
    let old: Vec<_> = planned.cloned().collect();
    let found = predecessors(&old, &read.decisions);
    let found: Vec<_> = found.into_iter().map(|place| Some(&old[place?])).collect();
    restore_keys(&mut read, &found, plan);

    let kept: HashSet<_> = found.iter().flatten().map(|step| &step.key).collect();
    let still_there = |keys: &[StepKey]| {
        Vec::from_iter(steps_among(plan.tree(), keys).into_iter().filter(|key| kept.contains(key)))
    };
    for (step, predecessor) in read.decisions.iter_mut().zip(found) {
        let Some(predecessor) = predecessor else { continue };
        let written = std::mem::replace(step, predecessor.clone());
        step.after = still_there(&predecessor.after);
        step.follows = still_there(&predecessor.follows);
        take_text(step, written, is_finished(plan, predecessor));
    }
    let invariants = std::mem::replace(&mut read.invariants, invariants_of(plan.tree()).to_vec());
    let strategy = read.with_invariants(invariants);

    let tree = DecisionTree::new(strategy.clone())?;
    match old.iter().find(|step| is_finished(plan, step) && !stands(step, plan.tree(), &tree)) {
        None => Ok(strategy),
        Some(step) => Err(Error::validation(format!(
            "the revision would drop or repeat step {} ({}), which is finished",
            step.key, step.title
        ))
        .with_hint("keep its title and add no invariant; to change it, correct or skip that step")),
    }
}

fn is_finished(plan: &Plan, step: &StrategyDecision) -> bool {
    !step.skipped && plan.step(step.key.as_str()).is_some_and(|it| it.result.is_some())
}

/// Gives each step the key of its predecessor, and all else a key that the plan does not use.
fn restore_keys(read: &mut Strategy, predecessors: &[Option<&StrategyDecision>], plan: &Plan) {
    let fresh = |key: &StepKey| match plan.tree().node(key.as_str()) {
        Some(_) => format!("{key}~{}", plan.version()).into(),
        None => key.clone(),
    };
    let mut keys = HashMap::new();
    for (step, predecessor) in read.decisions.iter_mut().zip(predecessors) {
        let key = predecessor.map_or_else(|| fresh(&step.key), |it| it.key.clone());
        keys.insert(step.key.clone(), key);
        step.lineage = Some(format!("{}~{}", step.key, plan.version()).into());
    }
    keys.extend(read.groups.iter().map(|group| (group.key.clone(), fresh(&group.key))));
    let in_steps = read.decisions.iter_mut().flat_map(|step| {
        let links = step.parent.iter_mut().chain(&mut step.within);
        links.chain(&mut step.after).chain(&mut step.follows).chain([&mut step.key])
    });
    let in_groups = read.groups.iter_mut().flat_map(|group| {
        group.members.iter_mut().chain(&mut group.within).chain([&mut group.key])
    });
    for name in in_steps.chain(in_groups) {
        if let Some(key) = keys.get(name) {
            name.clone_from(key);
        }
    }
}

/// Takes over whatever the `written` step says. A finished step gains no dependency.
fn take_text(step: &mut StrategyDecision, written: StrategyDecision, is_finished: bool) {
    step.title = written.title;
    step.sequence = written.sequence;
    step.parent = written.parent;
    step.within = written.within;
    step.agent = written.agent.or(step.agent.take());
    step.model = written.model.or(step.model.take());
    if !written.body.is_empty() {
        step.body = written.body;
    }
    if !written.shell.is_empty() {
        step.shell = written.shell;
    }
    if !written.checks.is_empty() {
        step.checks = written.checks;
    }
    if !is_finished {
        step.skipped |= written.skipped;
        step.after.extend(written.after);
        step.follows = written.follows;
        step.awaits = written.awaits.or(step.awaits.take());
    }
}

/// The keys of the steps that `keys` stand for, with groups spelt out.
fn steps_among(tree: &DecisionTree, keys: &[StepKey]) -> Vec<StepKey> {
    let nodes = keys.iter().filter_map(|key| tree.node(key.as_str()));
    let steps = tree.expand(nodes, |node| tree.step(node).is_none());
    steps.into_iter().filter_map(|node| Some(tree.step(node)?.key.clone())).collect()
}

fn invariants_of(tree: &DecisionTree) -> &[Invariant] {
    &tree.strategy().invariants
}

/// Whether `step` is given all the same in the `new` tree as in the `old`, so that its result stands.
fn stands(step: &StrategyDecision, old: &DecisionTree, new: &DecisionTree) -> bool {
    let Some(revised) = new.get(step.key.as_str()) else { return false };
    let given = |tree: &DecisionTree, step: &StrategyDecision| {
        let context = Vec::from_iter(tree.enclosing(step).map(|group| group.text.clone()));
        let needs = [&step.after, &step.follows].map(|keys| steps_among(tree, keys));
        (context, needs.map(HashSet::<_>::from_iter))
    };
    step.wording() == revised.wording()
        && given(old, step) == given(new, revised)
        && invariants_of(old) == invariants_of(new)
}
