//! A plan's decisions, with one change made to them.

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
