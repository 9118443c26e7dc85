//! Which steps are ready to run. A move costs only as much as what it touches.
//!
//! A node of the graph is a step or a group. It is *settled* once its dependents may build on it.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use petgraph::Direction::{Incoming, Outgoing};

use super::{
    command::StepMove,
    state::StepState,
    step::{StepProgress, Trigger},
};
use crate::plan::{
    decision::{DecisionTree, Node},
    error::ErrorKind,
    id::StepKey,
    record::{Failure, StepResult, Usage},
    retry::Retry,
};

/// A step's place in the queue: when its retry is due, if it has one, and its rank in plan order.
type QueueKey = (Option<Timestamp>, usize);

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Schedule {
    pub(super) tree: Arc<DecisionTree>,
    pub(super) steps: Vec<StepProgress>,
    pub(super) running: usize,
    /// For each node, how many of its dependencies are not settled.
    unmet: Vec<usize>,
    settled: Vec<bool>,
    settled_count: usize,
    /// The pending steps whose dependencies are all settled.
    ready: BTreeSet<QueueKey>,
}

impl Schedule {
    /// A schedule for `tree`. Each result on the `earlier` one is kept, or else is up for review.
    pub(super) fn for_tree(mut tree: Arc<DecisionTree>, earlier: &Self) -> Self {
        carry_conflicts(&earlier.tree, &mut tree);
        let old_nodes = earlier.tree.nodes_by_lineage();
        let mut steps = Vec::with_capacity(tree.decisions().len());
        for (decision, is_affected) in tree.decisions().iter().zip(affected(&earlier.tree, &tree)) {
            let old_node = old_nodes.get(decision.lineage());
            let mut step = old_node.map(|node| earlier.steps[*node].clone()).unwrap_or_default();
            if is_affected {
                step.failures = 0;
                step.retry_at = None;
                step.postponed = Duration::ZERO;
                step.fire(if decision.skipped { Trigger::Skip } else { Trigger::Correct });
            }
            steps.push(step);
        }
        let nodes = tree.order().len();
        let mut schedule = Self {
            steps,
            unmet: (0..nodes).map(|node| tree.before(node).count()).collect(),
            settled: vec![false; nodes],
            tree,
            ..Self::default()
        };
        schedule.advance((0..nodes).collect());
        schedule
    }

    pub(super) fn step_node(&self, key: &str) -> Option<Node> {
        self.tree.node(key).filter(|node| *node < self.steps.len())
    }

    /// The result of a step that is done.
    pub(super) fn result(&self, node: Node) -> Option<&Arc<StepResult>> {
        self.steps.get(node).filter(|step| step.state == StepState::Done)?.result.as_ref()
    }

    /// Whether every step is done or skipped.
    pub(super) fn is_settled(&self) -> bool {
        self.settled_count == self.settled.len()
    }

    pub(super) fn is_ready(&self, node: Node) -> bool {
        self.ready.contains(&self.queue_key(node))
    }

    pub(super) fn ready_nodes(&self) -> impl Iterator<Item = Node> {
        self.ready.iter().map(|(_, rank)| self.tree.order()[*rank])
    }

    /// A retry that has come due, or else the first ready step in plan order.
    pub(super) fn first_ready(&self, now: Timestamp) -> Option<(&StepKey, &StepProgress)> {
        let due_retry = self.first_retry().filter(|(at, _)| *at <= Some(now));
        let first_try = self.ready.first().filter(|(at, _)| at.is_none());
        let (_, rank) = due_retry.or(first_try)?;
        let node = self.tree.order()[*rank];
        Some((&self.tree.step(node)?.key, &self.steps[node]))
    }

    /// When the next retry is due.
    pub(super) fn first_due(&self) -> Option<Timestamp> {
        self.first_retry()?.0
    }

    fn first_retry(&self) -> Option<&QueueKey> {
        self.ready.range((Some(Timestamp::MIN), 0)..).next()
    }

    fn queue_key(&self, node: Node) -> QueueKey {
        (self.steps[node].retry_at, self.tree.rank(node))
    }

    pub(super) fn apply(&mut self, key: &StepKey, step_move: &StepMove) {
        let Some(node) = self.step_node(key.as_str()) else { return };
        self.ready.remove(&self.queue_key(node));
        let step = &mut self.steps[node];
        step.retry_at = None;
        Usage::add_to(&mut step.usage, step_move.usage());
        // A review is not counted as an attempt.
        let attempts = if step.stage.is_for_review() { 0 } else { 1 };
        let trigger = match step_move {
            StepMove::Started | StepMove::Reviewing => {
                step.attempts += attempts;
                Trigger::Start
            }
            StepMove::Withdrawn => {
                step.attempts = step.attempts.saturating_sub(attempts);
                Trigger::Requeue
            }
            StepMove::Finished(result) | StepMove::Replayed(result) => {
                step.result = Some(Arc::clone(result));
                step.last_failure = None;
                step.postponed = Duration::ZERO;
                Trigger::Finish
            }
            StepMove::Kept => {
                step.last_failure = None;
                Trigger::Finish
            }
            StepMove::Failed { failure, retry_at } => count_failure(step, failure, *retry_at),
            StepMove::Outdated(_) => {
                if !step.stage.is_stale() {
                    Arc::make_mut(&mut self.tree).drop_conflicts(node, Incoming);
                    self.free_conflicting_dependents(node);
                }
                Trigger::Outdate
            }
            StepMove::Conflicted { met, failure } => {
                step.last_failure = Some(Arc::clone(failure));
                return self.wait_for_conflicting(node, met);
            }
        };
        self.move_step(node, trigger);
    }

    /// Returns each running step to pending, at no cost to its retries.
    pub(super) fn stop_running(&mut self) {
        for node in 0..self.steps.len() {
            if self.steps[node].state == StepState::Running {
                self.move_step(node, Trigger::Requeue);
            }
        }
    }

    pub(super) fn renew_retries(&mut self) {
        for node in 0..self.steps.len() {
            let step = &mut self.steps[node];
            if matches!(step.state, StepState::Failed | StepState::Blocked) {
                step.failures = 0;
                step.postponed = Duration::ZERO;
                self.move_step(node, Trigger::Resume);
            }
        }
    }

    fn move_step(&mut self, node: Node, trigger: Trigger) {
        let step = &mut self.steps[node];
        if step.state == StepState::Running {
            self.running -= 1;
        }
        step.fire(trigger);
        if step.state == StepState::Running {
            self.running += 1;
        } else {
            self.advance(vec![node]);
        }
    }

    /// Of these nodes, those with nothing unmet become ready, or settle and free their dependents in turn.
    fn advance(&mut self, mut open: Vec<Node>) {
        while let Some(node) = open.pop() {
            if self.unmet[node] > 0 || self.settled[node] {
                continue;
            }
            // A group has no state, and settles with its members.
            match self.steps.get(node).map(|step| step.state) {
                Some(StepState::Pending) => _ = self.ready.insert(self.queue_key(node)),
                Some(StepState::Running | StepState::Failed | StepState::Blocked) => {}
                Some(StepState::Done | StepState::Skipped) | None => {
                    self.settled[node] = true;
                    self.settled_count += 1;
                    for dependent in self.tree.after(node) {
                        self.unmet[dependent] -= 1;
                        open.push(dependent);
                    }
                }
            }
        }
    }

    /// Has `node` run again, after the steps whose changes it conflicts with.
    fn wait_for_conflicting(&mut self, node: Node, met: &[StepKey]) {
        self.steps[node].fire(Trigger::Conflict);
        self.take_back(node);
        self.free_conflicting_dependents(node);
        for key in met {
            let Some(earlier) = self.step_node(key.as_str()) else { continue };
            Arc::make_mut(&mut self.tree).add_conflict(earlier, node);
            if !self.settled[earlier] {
                self.unmet[node] += 1;
            }
        }
        self.advance(vec![node]);
    }

    /// Unsettles `node` and all that built on it. Their results must be reviewed before they count again.
    fn take_back(&mut self, node: Node) {
        let mut open = vec![node];
        while let Some(node) = open.pop() {
            if node < self.steps.len() {
                self.ready.remove(&self.queue_key(node));
                let step = &mut self.steps[node];
                step.failures = 0;
                step.retry_at = None;
                step.fire(Trigger::TakeBack);
            }
            if self.settled[node] {
                self.settled[node] = false;
                self.settled_count -= 1;
                for dependent in self.tree.after(node) {
                    self.unmet[dependent] += 1;
                    open.push(dependent);
                }
            }
        }
    }

    /// `node` will run again, so steps that conflicted with its old result need not wait for it.
    fn free_conflicting_dependents(&mut self, node: Node) {
        let freed = Arc::make_mut(&mut self.tree).drop_conflicts(node, Outgoing);
        for dependent in &freed {
            self.unmet[*dependent] -= 1;
        }
        self.advance(freed);
    }
}

/// Notes a failure on `step`, and says what follows from it. A stale attempt's failure is not held against it.
fn count_failure(
    step: &mut StepProgress,
    failure: &Arc<Failure>,
    retry_at: Option<Timestamp>,
) -> Trigger {
    let is_blocked = failure.kind == ErrorKind::Blocked;
    if !step.stage.is_stale() {
        step.last_failure = Some(Arc::clone(failure));
        step.retry_at = retry_at;
        match failure.retry {
            Retry::Postponed(wait) => step.postponed = step.postponed.saturating_add(wait),
            _ if is_blocked => {}
            _ => step.failures += 1,
        }
    }
    match retry_at {
        Some(_) => Trigger::Requeue,
        None if is_blocked => Trigger::Block,
        None => Trigger::GiveUp,
    }
}

/// Gives `new` the edges that conflicts added to `old`, where both steps remain and keep their order.
fn carry_conflicts(old: &DecisionTree, new: &mut Arc<DecisionTree>) {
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
fn affected(old: &DecisionTree, new: &DecisionTree) -> Vec<bool> {
    let have_invariants_changed = new.strategy().invariants != old.strategy().invariants;
    let mut affected = vec![have_invariants_changed; new.order().len()];
    for node in new.order().iter().copied() {
        let is_unchanged = new
            .same_in(old, node)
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
