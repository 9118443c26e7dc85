//! Where each step stands, and which are ready. A move costs only as much as what it touches.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use petgraph::Direction::{Incoming, Outgoing};

use super::{StepMove, StepState};
use crate::plan::{
    decision::{DecisionTree, Node, StrategyDecision},
    error::ErrorKind,
    id::StepKey,
    record::{Changeset, Failure, StepResult, Usage},
    retry::Retry,
};

/// Where one step stands.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct StepProgress {
    /// Its state.
    pub state: StepState,
    /// How many attempts have started.
    pub attempts: u32,
    /// How many failures count against its retries.
    pub failures: u32,
    /// When its next retry is due.
    pub retry_at: Option<Timestamp>,
    /// Its latest result. Unless the step is done, this is an earlier one that nothing builds on.
    pub result: Option<Arc<StepResult>>,
    /// Why its last attempt did not stand.
    pub last_failure: Option<Arc<Failure>>,
    /// What all of its attempts have consumed.
    pub usage: Option<Usage>,
    /// How long it has been postponed, since it last finished or was resumed.
    pub(crate) postponed: Duration,
    /// Whether the earlier result is to be reviewed before the step is run again.
    pub(crate) may_stand: bool,
    /// Whether something that the running attempt builds on has been taken back.
    pub(crate) stale: bool,
}

impl StepProgress {
    /// What its last attempt changed, if that failed, or else what its result does.
    pub fn latest_changeset(&self) -> Option<&Changeset> {
        let failed = self.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        failed.or_else(|| self.result.as_ref()?.changeset.as_ref())
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Board {
    pub(super) tree: Arc<DecisionTree>,
    pub(super) steps: Vec<StepProgress>,
    pub(super) running: usize,
    /// For each node, how many of its edges come from nodes that are not settled.
    unmet: Vec<usize>,
    /// For each node, whether its dependents may build on it.
    settled: Vec<bool>,
    settled_count: usize,
    /// Pending steps with nothing unmet, by when they are due and then by rank.
    ready: BTreeSet<(Option<Timestamp>, usize)>,
}

impl Board {
    /// A board for `tree`. Of the results on the `earlier` one, those that a change could reach are up for review.
    pub(super) fn for_tree(mut tree: Arc<DecisionTree>, earlier: &Self) -> Self {
        let (mut new_nodes, old_nodes) = (None, earlier.tree.nodes_by_lineage());
        for (met, later) in earlier.tree.conflicts() {
            let nodes = new_nodes.get_or_insert_with(|| tree.nodes_by_lineage());
            if let Some((&met, &later)) = nodes.get(met.lineage()).zip(nodes.get(later.lineage()))
                && tree.precedes(met, later)
                && [met, later].iter().all(|node| !tree.decisions()[*node].skipped)
            {
                Arc::make_mut(&mut tree).add_conflict(met, later);
            }
        }
        let nodes = tree.order().len();
        let mut reached =
            vec![tree.strategy().invariants != earlier.tree.strategy().invariants; nodes];
        for node in tree.order().iter().copied() {
            let same = tree.same_in(&earlier.tree, node);
            let context_changed = tree.step(node).is_some_and(|step| {
                let texts = |tree| DecisionTree::enclosing(tree, step).map(|group| &group.text);
                !texts(&tree).eq(texts(&earlier.tree))
            });
            reached[node] |= context_changed
                || same.is_none_or(|old| {
                    earlier.tree.before(old).count() != tree.before(node).count()
                })
                || tree.before(node).any(|dependency| reached[dependency]);
        }
        let carry_over = |(decision, reached): (&StrategyDecision, bool)| {
            let old = old_nodes.get(decision.lineage()).map(|node| earlier.steps[*node].clone());
            let old = old.unwrap_or_default();
            if !reached {
                return old;
            }
            let state = if decision.skipped { StepState::Skipped } else { StepState::Pending };
            let may_stand = old.may_stand || old.state == StepState::Done;
            StepProgress {
                state,
                may_stand,
                failures: 0,
                retry_at: None,
                postponed: Duration::ZERO,
                ..old
            }
        };
        let mut board = Self {
            steps: tree.decisions().iter().zip(reached).map(carry_over).collect(),
            unmet: (0..nodes).map(|node| tree.before(node).count()).collect(),
            settled: vec![false; nodes],
            tree,
            ..Self::default()
        };
        board.advance((0..nodes).collect());
        board
    }

    pub(super) fn step_node(&self, key: &str) -> Option<Node> {
        self.tree.node(key).filter(|node| *node < self.steps.len())
    }

    /// The result of a step that is done.
    pub(super) fn result(&self, node: Node) -> Option<&Arc<StepResult>> {
        self.steps.get(node).filter(|step| step.state == StepState::Done)?.result.as_ref()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.settled_count == self.settled.len()
    }

    pub(super) fn is_ready(&self, node: Node) -> bool {
        self.ready.contains(&self.ticket(node))
    }

    pub(super) fn ready_nodes(&self) -> impl Iterator<Item = Node> {
        self.ready.iter().map(|(_, rank)| self.tree.order()[*rank])
    }

    /// A retry that has come due, or else the first ready step in plan order.
    pub(super) fn first_ready(&self, now: Timestamp) -> Option<(&StepKey, &StepProgress)> {
        let due = self.first_retry().filter(|(at, _)| *at <= Some(now));
        let (_, rank) = due.or(self.ready.first().filter(|(at, _)| at.is_none()))?;
        let node = self.tree.order()[*rank];
        Some((&self.tree.step(node)?.key, &self.steps[node]))
    }

    pub(super) fn first_due(&self) -> Option<Timestamp> {
        self.first_retry()?.0
    }

    fn first_retry(&self) -> Option<&(Option<Timestamp>, usize)> {
        self.ready.range((Some(Timestamp::MIN), 0)..).next()
    }

    fn ticket(&self, node: Node) -> (Option<Timestamp>, usize) {
        (self.steps[node].retry_at, self.tree.rank(node))
    }

    pub(super) fn apply(&mut self, key: &StepKey, step_move: &StepMove) {
        let Some(node) = self.step_node(key.as_str()) else { return };
        self.ready.remove(&self.ticket(node));
        let step = &mut self.steps[node];
        step.retry_at = None;
        Usage::tally(&mut step.usage, step_move.usage());
        match step_move {
            StepMove::Started | StepMove::Reviewing => {
                step.attempts += u32::from(!step.may_stand);
                self.set_state(node, StepState::Running);
            }
            StepMove::Withdrawn => {
                step.attempts = step.attempts.saturating_sub(u32::from(!step.may_stand));
                self.end(node, StepState::Pending);
            }
            StepMove::Finished(result) | StepMove::Replayed(result) => {
                (step.result, step.last_failure) = (Some(Arc::clone(result)), None);
                step.postponed = Duration::ZERO;
                step.may_stand = step.stale;
                self.end(node, StepState::Done);
            }
            StepMove::Kept => {
                step.last_failure = None;
                step.may_stand = step.stale;
                self.end(node, StepState::Done);
            }
            StepMove::Failed { failure, retry_at } => self.fail(node, failure, *retry_at),
            StepMove::Outdated(_) if step.stale => self.end(node, StepState::Pending),
            StepMove::Outdated(_) => {
                Arc::make_mut(&mut self.tree).drop_conflicts(node, Incoming);
                self.supersede(node);
                self.end(node, StepState::Pending);
            }
            StepMove::Conflicted { met, failure } => {
                step.last_failure = Some(Arc::clone(failure));
                self.take_back(node);
                self.supersede(node);
                for earlier in
                    met.iter().filter_map(|key| self.step_node(key.as_str())).collect::<Vec<_>>()
                {
                    Arc::make_mut(&mut self.tree).add_conflict(earlier, node);
                    self.unmet[node] += usize::from(!self.settled[earlier]);
                }
                self.advance(vec![node]);
            }
        }
    }

    /// Returns each running step to pending, at no cost to its retries.
    pub(super) fn stop_running(&mut self) {
        for node in 0..self.steps.len() {
            if self.steps[node].state == StepState::Running {
                self.end(node, StepState::Pending);
            }
        }
    }

    pub(super) fn renew_retries(&mut self) {
        for node in 0..self.steps.len() {
            if matches!(self.steps[node].state, StepState::Failed | StepState::Blocked) {
                (self.steps[node].failures, self.steps[node].postponed) = (0, Duration::ZERO);
                self.end(node, StepState::Pending);
            }
        }
    }

    fn set_state(&mut self, node: Node, state: StepState) {
        let old = std::mem::replace(&mut self.steps[node].state, state);
        self.running = self.running + usize::from(state == StepState::Running)
            - usize::from(old == StepState::Running);
    }

    /// Whatever came of a stale attempt, the step waits for its dependencies again.
    fn end(&mut self, node: Node, state: StepState) {
        let stale = std::mem::take(&mut self.steps[node].stale);
        self.set_state(node, if stale { StepState::Pending } else { state });
        self.advance(vec![node]);
    }

    fn fail(&mut self, node: Node, failure: &Arc<Failure>, retry_at: Option<Timestamp>) {
        let step = &mut self.steps[node];
        let blocked = failure.kind == ErrorKind::Blocked;
        if !step.stale {
            (step.last_failure, step.retry_at) = (Some(Arc::clone(failure)), retry_at);
            match failure.retry {
                Retry::Postponed(wait) => step.postponed = step.postponed.saturating_add(wait),
                _ => step.failures += u32::from(!blocked),
            }
        }
        let given_up = if blocked { StepState::Blocked } else { StepState::Failed };
        self.end(node, if retry_at.is_some() { StepState::Pending } else { given_up });
    }

    /// Of these nodes, those with nothing unmet become ready, or settle and free their dependents in turn.
    fn advance(&mut self, mut open: Vec<Node>) {
        while let Some(node) = open.pop() {
            match self.steps.get(node).map(|step| step.state) {
                _ if self.unmet[node] > 0 || self.settled[node] => {}
                Some(StepState::Pending) => _ = self.ready.insert(self.ticket(node)),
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

    /// Nothing may build on `node` any more, nor on what built on it, until each has been reviewed.
    fn take_back(&mut self, node: Node) {
        let mut open = vec![node];
        while let Some(node) = open.pop() {
            if node < self.steps.len() {
                self.reopen(node);
            }
            if std::mem::take(&mut self.settled[node]) {
                self.settled_count -= 1;
                for dependent in self.tree.after(node) {
                    self.unmet[dependent] += 1;
                    open.push(dependent);
                }
            }
        }
    }

    fn reopen(&mut self, node: Node) {
        self.ready.remove(&self.ticket(node));
        let step = &mut self.steps[node];
        (step.failures, step.retry_at) = (0, None);
        match step.state {
            StepState::Running => step.stale = true,
            StepState::Done => (step.state, step.may_stand) = (StepState::Pending, true),
            StepState::Failed | StepState::Blocked => step.state = StepState::Pending,
            StepState::Pending | StepState::Skipped => {}
        }
    }

    /// The step will run again, so the edges that others gained by clashing with its result lapse.
    fn supersede(&mut self, node: Node) {
        self.steps[node].may_stand = false;
        let freed = Arc::make_mut(&mut self.tree).drop_conflicts(node, Outgoing);
        freed.iter().for_each(|dependent| self.unmet[*dependent] -= 1);
        self.advance(freed);
    }
}
