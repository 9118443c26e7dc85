//! Showing steps that other steps have added, at a cost in proportion to their number.

use crate::{DecisionTree, Plan, StepProgress, StrategyDecision, plan::decision::Node};

/// A loop adds each step under the last, so deeper steps are indented no further.
pub(super) const DEEPEST_INDENT: usize = 6;

/// The steps in file order, but with each added step under its adder.
pub(super) fn under_adders(plan: &Plan) -> Vec<(&StrategyDecision, &StepProgress)> {
    let tree = plan.tree();
    let planned = (0..tree.decisions().len()).filter(|node| tree.adder(*node).is_none());
    let mut open = Vec::from_iter(planned.rev());
    let mut steps = Vec::new();
    while let Some(node) = open.pop() {
        steps.push(plan.step_at(node));
        open.extend(tree.added_by(node).into_iter().rev());
    }
    steps
}

/// By how many levels to indent the step: one for each adder above it.
pub(crate) fn indent(tree: &DecisionTree, step: &StrategyDecision) -> usize {
    let adders = std::iter::successors(step.added_by(), |key| tree.get(key.as_str())?.added_by());
    adders.take(DEEPEST_INDENT).count()
}

/// The steps that `step` has added itself, in order.
pub(crate) fn added_by<'a>(
    tree: &'a DecisionTree,
    step: &StrategyDecision,
) -> Vec<&'a StrategyDecision> {
    let nodes = tree.node(step.key.as_str()).into_iter().flat_map(|node| tree.added_by(node));
    nodes.filter_map(|node| tree.step(node)).collect()
}

/// The steps that `step` waits for directly, without those that it waits for only because one of these added them.
///
/// With those, one fan-out behind another would list every pair of their steps.
pub(crate) fn named_dependencies<'a>(
    tree: &'a DecisionTree,
    step: &StrategyDecision,
) -> Vec<&'a StrategyDecision> {
    // The groups that hold added steps come after all those of the strategy.
    let last_group = tree.strategy().groups.last().and_then(|group| tree.node(group.key.as_str()));
    let is_named_group =
        |node: Node| tree.step(node).is_none() && last_group.is_some_and(|last| node <= last);
    let direct = tree.node(step.key.as_str()).into_iter().flat_map(|node| tree.before(node));
    tree.expand(direct, is_named_group).into_iter().filter_map(|node| tree.step(node)).collect()
}
