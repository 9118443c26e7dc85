//! Carrying a schedule over to new decisions.

use std::sync::Arc;

use super::Schedule;
use crate::{
    lifecycle::{
        outbox::Message,
        step::{StepProgress, Trigger},
    },
    plan::decision::{DecisionTree, Node, PerNode, StrategyDecision},
};

impl Schedule {
    /// Takes `tree` as its decisions. Each result is kept, or else is up for a recheck.
    ///
    /// If the event holds the `whole` tree, a step that has only changed its place is rechecked too,
    /// since such logs go on with that recheck.
    pub(in crate::lifecycle) fn adopt(&mut self, mut tree: Arc<DecisionTree>, whole: bool) {
        let Self { tree: old_tree, steps: mut old_steps, signals, mut outbox, generation, .. } =
            std::mem::take(self);
        carry_conflicts(&old_tree, &mut tree);
        let old_nodes = old_tree.nodes_by_lineage();
        let affected = affected(&old_tree, &tree, whole);
        let mut steps = Vec::with_capacity(tree.decisions().len());
        let mut corrected = Vec::new();
        for (node, decision) in tree.decisions().iter().enumerate() {
            let mut step = StepProgress::default();
            let old_node = old_nodes.get(decision.lineage()).copied();
            if let Some(old) = old_node.map(|old_node| &old_steps[old_node])
                && has_lost_its_steps(old, &tree, node)
            {
                step.attempts = old.attempts;
                step.usage = old.usage;
            } else if let Some(old_node) = old_node {
                step = std::mem::take(&mut old_steps[old_node]);
                let old = &old_tree.decisions()[old_node];
                if decision.waits() != old.waits() {
                    step.wait = None;
                }
                if decision.version != old.version {
                    corrected.push(node);
                    step.objection = None;
                }
                // The work was done for another task.
                if decision.wording() != old.wording() {
                    step.draft = None;
                    step.objection = None;
                }
                // Such a step will not come back to its child.
                if (decision.skipped || decision.version != old.version)
                    && let Some(child) = step.child.as_mut().filter(|child| child.is_open)
                {
                    child.is_open = false;
                    outbox.push(Message::CancelChild(child.id));
                }
            }
            if affected[node] {
                step.renew_retries();
                step.retry_at = None;
                step.is_rebased = false;
                step.fire(if decision.skipped { Trigger::Skip } else { Trigger::Correct });
            }
            steps.push(step);
        }
        let of_dropped_steps = old_steps.iter().filter_map(StepProgress::open_child);
        outbox.extend(of_dropped_steps.map(Message::CancelChild));
        let children = steps.iter().enumerate();
        *self = Self {
            children: children
                .filter_map(|(node, step)| Some((step.child.as_ref()?.id, node)))
                .collect(),
            priorities: (0..steps.len()).map(|node| tree.rank(node)).collect(),
            unmet: tree.per_node(|node| tree.before(node).count()),
            settled: tree.per_node(|_| false),
            steps,
            tree,
            signals,
            outbox,
            generation: generation + 1,
            ..Self::default()
        };
        for node in 0..self.steps.len() {
            self.count_in(node);
        }
        for node in corrected {
            self.take_newer_signal(node);
        }
        self.advance(self.settled.nodes().collect());
    }

    /// A corrected step that has had its signal takes the newest of that name, if no step has that one.
    fn take_newer_signal(&mut self, node: Node) {
        let Some(name) = &self.tree.decisions()[node].awaits else { return };
        let Some(newest) = self.signals.newest(name).cloned() else { return };
        let mut waits = self.steps.iter().filter_map(|step| step.wait.as_ref());
        if waits.any(|wait| wait.signal.as_ref() == Some(&newest)) {
            return;
        }
        if let Some(wait) = self.steps[node].wait.as_mut().filter(|wait| wait.is_over) {
            wait.signal = self.signals.take(&newest.delivery_key);
            wait.expired = false;
        }
    }
}

/// Whether the step's result added steps that `tree` no longer holds. It must then run again, to add them.
fn has_lost_its_steps(step: &StepProgress, tree: &DecisionTree, node: Node) -> bool {
    let has_added = step.result.as_ref().is_some_and(|result| !result.outcome.added.is_empty());
    has_added && !tree.has_added(node)
}

/// Gives `new` the edges that conflicts added to `old`, where both steps remain and keep their order.
pub(in crate::lifecycle) fn carry_conflicts(old: &DecisionTree, new: &mut Arc<DecisionTree>) {
    let mut nodes = None;
    for (earlier, later) in old.conflicts() {
        let nodes = nodes.get_or_insert_with(|| new.nodes_by_lineage());
        if let Some((&earlier, &later)) =
            nodes.get(earlier.lineage()).zip(nodes.get(later.lineage()))
            && new.precedes(earlier, later)
            && !new.decisions()[earlier].skipped
            && !new.decisions()[later].skipped
        {
            Arc::make_mut(new).add_conflict(earlier, later);
        }
    }
}

/// For each node of `new`, whether it differs from `old`, or builds on one that does.
fn affected(old: &DecisionTree, new: &DecisionTree, places_count: bool) -> PerNode<bool> {
    let is_same =
        if places_count { StrategyDecision::eq } else { StrategyDecision::is_same_anywhere };
    let have_invariants_changed = new.strategy().invariants != old.strategy().invariants;
    let mut affected = new.per_node(|_| have_invariants_changed);
    for node in new.order().iter().copied() {
        let is_unchanged = new
            .same_in(old, node, is_same)
            .is_some_and(|same| old.before(same).count() == new.before(node).count());
        let has_new_context = new.step(node).is_some_and(|step| {
            let texts = |tree| DecisionTree::enclosing(tree, step).map(|group| &group.text);
            !texts(new).eq(texts(old))
        });
        let builds_on_affected = new.before(node).any(|dependency| affected[dependency]);
        affected[node] |= !is_unchanged || has_new_context || builds_on_affected;
    }
    affected
}
