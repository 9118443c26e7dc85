//! A plan's decisions, with one change made to them.

use std::collections::HashSet;

use super::{plan::Plan, refusal::Refusal};
use crate::plan::{
    decision::{DecisionTree, Role, Strategy, StrategyDecision},
    error::{Error, Result},
    id::StepKey,
};

impl Plan {
    /// Its decisions, with the step `key` to run again because a person has rejected its result.
    pub(crate) fn with_step_rejected(&self, key: &StepKey, why: &str) -> Result<DecisionTree> {
        let guidance = format!("A person rejected the last result: {why}");
        self.with_step(key, |step| step.supersede(Some(guidance), None))
    }

    /// Its decisions, with `change` made to the step `key`.
    pub(crate) fn with_step(
        &self,
        key: &StepKey,
        change: impl FnOnce(&mut StrategyDecision),
    ) -> Result<DecisionTree> {
        let node = self.schedule.step_node(key.as_str());
        let mut strategy = self.tree().strategy().clone();
        let step =
            &mut strategy.decisions[node.ok_or_else(|| Refusal::UnknownStep(key.clone()))?];
        change(step);
        let is_built_in = step.role.is_derived() || step.role == Role::Amendment;
        if is_built_in && !step.skipped && step.by_hand.is_none() {
            return Err(Error::validation(format!("no actor carries out step {key}"))
                .with_hint("correct one of the plan's own steps, or amend or skip this one"));
        }
        DecisionTree::new(strategy)
    }

    /// `planned`, followed by the steps that planloom has added.
    pub(crate) fn with_added_steps(&self, planned: Strategy) -> Result<DecisionTree> {
        followed_by(planned, self.tree().decisions().iter().filter(|it| it.role != Role::Planned))
    }

    /// Its decisions, with `steps` in the place of the step `key`.
    pub(crate) fn with_step_replaced(
        &self,
        key: &StepKey,
        steps: &[StrategyDecision],
    ) -> Result<DecisionTree> {
        let tree = self.tree();
        let old = tree.get(key.as_str()).ok_or_else(|| Refusal::UnknownStep(key.clone()))?;
        let Some(first) = steps.first() else {
            return Err(Error::validation(format!("there is no step to replace step {key} with"))
                .with_hint("to leave it out, skip it"));
        };
        let new_keys: Vec<_> = steps.iter().map(|step| step.key.clone()).collect();
        let is_key_kept = new_keys.contains(key);
        let mut dropped = HashSet::new();
        if !is_key_kept {
            dropped.insert(key);
        }
        let mut decisions = Vec::new();
        for step in tree.decisions() {
            if step.key == *key {
                decisions.extend(steps.iter().map(|new| in_place_of(old, new, &new_keys)));
            } else if step.added_by().is_some_and(|adder| dropped.contains(adder)) {
                dropped.insert(&step.key);
            } else if !is_key_kept && step.when.iter().any(|condition| condition.step == *key) {
                let message = format!("step {} has a condition on step {key}", step.key);
                return Err(Error::validation(message)
                    .with_hint(format!("give one of the new steps the key {key}")));
            } else {
                let mut step = step.clone();
                if !step.added && step.parent.as_ref() == Some(key) {
                    step.parent = Some(first.key.clone());
                }
                // A step that the old one has added waits for it alone, if its key is kept.
                if step.added_by() != Some(key) {
                    replace_key(&mut step.after, key, &new_keys);
                    replace_key(&mut step.follows, key, &new_keys);
                }
                decisions.push(step);
            }
        }
        let mut strategy = tree.with_only(decisions);
        for group in &mut strategy.groups {
            replace_key(&mut group.members, key, &new_keys);
        }
        DecisionTree::new(strategy)
    }
}

/// `planned`, and then each of `added`, which waits for all before it.
pub(super) fn followed_by<'a>(
    planned: Strategy,
    added: impl Iterator<Item = &'a StrategyDecision>,
) -> Result<DecisionTree> {
    added.cloned().try_fold(DecisionTree::new(planned)?, |tree, step| {
        let key = step.key.to_string();
        let keys = [key.clone()].into_iter().chain((2..).map(|number| format!("{key}-{number}")));
        DecisionTree::new(tree.with_last(keys, step))
    })
}

/// `new`, as one of the steps with `new_keys` that replace `old`.
fn in_place_of(
    old: &StrategyDecision,
    new: &StrategyDecision,
    new_keys: &[StepKey],
) -> StrategyDecision {
    let mut step = StrategyDecision {
        parent: old.parent.clone(),
        added: old.added,
        within: old.within.clone(),
        ..new.clone()
    };
    if old.parent.is_none() && new_keys.first() != Some(&step.key) {
        step.parent = new_keys.first().cloned();
    }
    if step.key == old.key {
        step.lineage.clone_from(&old.lineage);
        step.version = old.version;
    }
    if !step.after.iter().any(|key| new_keys.contains(key)) {
        step.after.extend(old.after.iter().filter(|key| !new.after.contains(key)).cloned());
        step.follows.clone_from(&old.follows);
    }
    step
}

fn replace_key(keys: &mut Vec<StepKey>, old: &StepKey, new: &[StepKey]) {
    if let Some(index) = keys.iter().position(|key| key == old) {
        keys.splice(index..=index, new.iter().cloned());
    }
}
