//! A plan's decisions, with new steps in the place of one.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;

use super::{plan::Plan, refusal::Refusal, step::StepProgress};
use crate::plan::{
    decision::{Condition, DecisionTree, StrategyDecision},
    error::{Error, Result},
    id::StepKey,
};

impl Plan {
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
                let guards = guards_to_keep(old, self.step(key.as_str()), steps);
                decisions.extend(steps.iter().map(|new| in_place_of(old, &guards, new, &new_keys)));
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

/// What holds a step back, besides its dependencies.
#[derive(Default)]
struct Guards {
    when: Vec<Condition>,
    delay: Option<Duration>,
    not_before: Option<Timestamp>,
    awaits: Option<String>,
    deadline: Option<Duration>,
}

/// The conditions, timer and signal of `old` that still apply, less any that the `new` steps set themselves.
fn guards_to_keep(
    old: &StrategyDecision,
    progress: Option<&StepProgress>,
    new: &[StrategyDecision],
) -> Guards {
    let mut guards = Guards { when: old.when.clone(), ..Guards::default() };
    let own_conditions = Vec::from_iter(new.iter().flat_map(|step| &step.when));
    guards.when.retain(|kept| own_conditions.iter().all(|own| own.step != kept.step));

    let wait = progress.and_then(|progress| progress.wait.as_ref());
    if new.iter().all(|step| step.delay.is_none() && step.not_before.is_none()) {
        match wait {
            Some(wait) if wait.is_over => {}
            // The timer is running, and does not start again.
            Some(wait) => guards.not_before = wait.due,
            None => {
                guards.delay = old.delay;
                guards.not_before = old.not_before;
            }
        }
    }
    let has_expired = wait.is_some_and(|wait| wait.expired);
    if !has_expired && new.iter().all(|step| step.awaits.is_none()) {
        guards.awaits.clone_from(&old.awaits);
        guards.deadline = old.deadline;
    }
    guards
}

/// `new`, as one of the steps with `new_keys` that replace `old`.
fn in_place_of(
    old: &StrategyDecision,
    guards: &Guards,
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
        step.when.extend(guards.when.iter().cloned());
        step.delay = step.delay.or(guards.delay);
        step.not_before = step.not_before.or(guards.not_before);
        step.awaits = step.awaits.or(guards.awaits.clone());
        step.deadline = step.deadline.or(guards.deadline);
    }
    step
}

fn replace_key(keys: &mut Vec<StepKey>, old: &StepKey, new: &[StepKey]) {
    if let Some(index) = keys.iter().position(|key| key == old) {
        keys.splice(index..=index, new.iter().cloned());
    }
}
