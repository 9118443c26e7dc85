//! Which running steps a correction reaches. Those must stop, and the others go on.

use std::{collections::BTreeSet, sync::Arc};

use super::{plan::Plan, schedule::carry_conflicts, state::StepState};
use crate::plan::{
    decision::{DecisionTree, StrategyDecision},
    id::{Digest, StepKey},
};

impl Plan {
    /// The running steps that the `corrected` decisions drop or change, or that build on such a step.
    ///
    /// A step that only gets a new key is not among them.
    pub(crate) fn running_steps_reached_by(&self, corrected: &Arc<DecisionTree>) -> Vec<StepKey> {
        let mut corrected = Arc::clone(corrected);
        carry_conflicts(self.tree(), &mut corrected);
        let nodes = corrected.nodes_by_lineage();
        let has_same_rules = corrected.strategy().invariants == self.tree().strategy().invariants;
        let mut reached = Vec::new();
        for (step, _) in self.steps().filter(|(_, step)| step.state == StepState::Running) {
            let successor = nodes.get(step.lineage()).and_then(|node| corrected.step(*node));
            let has_same_task = successor.is_some_and(|successor| {
                task_with_ancestors(&corrected, successor) == task_with_ancestors(self.tree(), step)
            });
            if !has_same_rules || !has_same_task {
                reached.push(step.key.clone());
            }
        }
        reached
    }
}

/// What `step` and each of its ancestors are asked to do.
fn task_with_ancestors(tree: &DecisionTree, step: &StrategyDecision) -> BTreeSet<Digest> {
    let task = |step: &StrategyDecision| {
        let context = Vec::from_iter(tree.enclosing(step).map(|group| &group.text));
        let wording = (step.wording(), context, &step.actor, &step.awaits);
        Digest::of(&(step.lineage(), step.version, step.skipped, wording))
    };
    tree.ancestors(step.key.as_str()).into_iter().chain([step]).map(task).collect()
}
