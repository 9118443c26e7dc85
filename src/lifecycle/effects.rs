//! What a plan may have done to the world, and how far that has been reversed.

use std::{collections::HashMap, sync::Arc};

use serde::Serialize;

use super::{
    command::StepMove,
    state::StepState,
    step::{StepProgress, Trigger},
};
use crate::plan::{
    decision::{DecisionTree, StrategyDecision},
    id::PlanId,
    record::{Failure, StepResult, Usage},
};

/// Something that an undo must reverse: the attempts of a step under one idempotency key, or a child plan.
///
/// It stays when its step is corrected or dropped. A step that ran again under a new key has two.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The step, as it was at the time.
    pub step: Arc<StrategyDecision>,
    /// The idempotency key of its attempts.
    pub key: String,
    /// The child plan, if that is what the effect is.
    pub child: Option<PlanId>,
    /// The result of those attempts, if one was recorded.
    pub result: Option<Arc<StepResult>>,
    /// How far its undo has come.
    pub undo: StepProgress,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Effects {
    /// In the order in which they began, until an undo sorts them. The undo goes from the end.
    pub(super) list: Vec<Effect>,
    indices: HashMap<(String, Option<PlanId>), usize>,
    pub(super) undo: Option<Undo>,
    /// The version in the last report of the child that is being undone.
    pub(super) child_reported_at: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Undo {
    pub(super) cause: Option<Arc<Failure>>,
    /// How many effects are yet to be reversed.
    left: usize,
}

impl Effects {
    /// Notes an effect, unless it is there already. Returns its index.
    pub(super) fn note(
        &mut self,
        step: &StrategyDecision,
        key: String,
        child: Option<PlanId>,
    ) -> usize {
        *self.indices.entry((key.clone(), child)).or_insert_with(|| {
            let step = Arc::new(step.clone());
            self.list.push(Effect { step, key, child, result: None, undo: Default::default() });
            self.list.len() - 1
        })
    }

    pub(super) fn begin_undo(&mut self, cause: Option<Arc<Failure>>, tree: &DecisionTree) {
        if self.undo.is_none() {
            self.sort_by_dependencies(tree);
            self.undo = Some(Undo { cause, left: self.list.len() });
        }
    }

    /// A corrected step runs again after its dependents have, so their effects are moved behind its new one.
    fn sort_by_dependencies(&mut self, tree: &DecisionTree) {
        let turns = self.turns(tree);
        let mut numbered = Vec::from_iter(std::mem::take(&mut self.list).into_iter().enumerate());
        numbered.sort_by_key(|(index, _)| (turns[*index], turns[*index] != *index));
        self.list = numbered.into_iter().map(|(_, effect)| effect).collect();
    }

    /// For each effect, its own index or that of the last effect of any ancestor, whichever is later.
    fn turns(&self, tree: &DecisionTree) -> Vec<usize> {
        let indexed = self.list.iter().enumerate();
        // The index of the last effect of each step and of its ancestors.
        let mut latest: HashMap<_, _> = indexed.map(|(index, it)| (&it.step.key, index)).collect();
        let mut inherited = tree.per_node(|_| 0);
        for &node in tree.order() {
            let mut passed_on = inherited[node];
            if let Some(step) = tree.step(node) {
                passed_on = passed_on.max(latest.get(&step.key).copied().unwrap_or(0));
                latest.insert(&step.key, passed_on);
            }
            for dependent in tree.after(node) {
                inherited[dependent] = inherited[dependent].max(passed_on);
            }
        }
        let mut turns = Vec::new();
        for (index, Effect { step, .. }) in self.list.iter().enumerate() {
            if let Some(node) = tree.node(step.key.as_str()) {
                turns.push(index.max(inherited[node]));
                continue;
            }
            // A step that was dropped has only the dependencies that it names.
            let dependencies = step.after.iter().chain(step.added_by());
            let turn = dependencies.filter_map(|key| latest.get(key)).fold(index, |a, b| a.max(*b));
            latest.entry(&step.key).and_modify(|last| *last = turn.max(*last));
            turns.push(turn);
        }
        turns
    }

    /// The effect whose turn it is to be reversed.
    pub(super) fn current(&self) -> Option<&Effect> {
        self.list.get(self.current_index()?)
    }

    pub(super) fn current_index(&self) -> Option<usize> {
        self.undo.as_ref()?.left.checked_sub(1)
    }

    fn current_undo(&mut self) -> Option<&mut StepProgress> {
        let index = self.current_index()?;
        Some(&mut self.list[index].undo)
    }

    pub(super) fn apply(&mut self, step_move: &StepMove) {
        let is_child = self.current().is_some_and(|effect| effect.child.is_some());
        let Some(undo) = self.current_undo() else { return };
        undo.retry_at = None;
        Usage::add_to(&mut undo.usage, step_move.usage());
        match step_move {
            StepMove::Started => {
                undo.attempts += 1;
                undo.fire(Trigger::Start);
                if is_child {
                    undo.fire(Trigger::Delegate);
                }
                self.child_reported_at = 0;
            }
            StepMove::Checkpointed(checkpoint) => undo.checkpoint = Some(Arc::clone(checkpoint)),
            StepMove::Failed { failure, retry_at } => {
                let trigger = undo.count_failure(failure, *retry_at);
                undo.fire(trigger);
            }
            StepMove::Finished(result) => {
                undo.finish(result);
                undo.fire(Trigger::Finish);
                if let Some(undo) = &mut self.undo {
                    undo.left -= 1;
                }
            }
            _ => {}
        }
    }

    /// Moves the current undo by the step's table, if there is one.
    pub(super) fn fire(&mut self, trigger: Trigger) {
        if let Some(undo) = self.current_undo() {
            undo.fire(trigger);
        }
    }

    pub(super) fn renew_retries(&mut self) {
        if let Some(undo) = self.current_undo()
            && matches!(undo.state, StepState::Failed | StepState::Blocked)
        {
            undo.renew_retries();
            undo.fire(Trigger::Resume);
        }
    }
}
