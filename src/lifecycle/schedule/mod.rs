//! Which steps are ready to run. A move costs only as much as what it touches.
//!
//! A node of the graph is a step or a group. It is *settled* once its dependents may build on it.

mod moves;
mod rebuild;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;
use petgraph::Direction::Incoming;

pub(super) use self::rebuild::carry_conflicts;
use super::{
    command::StepMove,
    outbox::Message,
    queue::{Queue, Slot},
    request::Signal,
    signals::Signals,
    state::StepState,
    step::{Stage, StepProgress, Trigger, Work},
};
use crate::plan::{
    decision::{DecisionTree, Edge, Node, PerNode, StrategyDecision},
    id::PlanId,
    record::StepResult,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Schedule {
    pub(super) tree: Arc<DecisionTree>,
    pub(super) steps: Vec<StepProgress>,
    /// How many steps are running, waiting and failed.
    pub(super) running: usize,
    pub(super) waiting: usize,
    pub(super) failed: usize,
    /// The steps that have yet to start, and whose dependencies are all settled.
    pub(super) queue: Queue,
    pub(super) signals: Signals,
    /// The step of each child plan.
    pub(super) children: HashMap<PlanId, Node>,
    pub(super) outbox: Vec<Message>,
    /// The steps that the event being folded has queued for a recheck.
    pub(super) newly_for_recheck: Vec<Node>,
    /// How often the nodes have been numbered anew.
    pub(super) generation: u64,
    /// For each node, how many of its dependencies are not settled.
    unmet: PerNode<usize>,
    settled: PerNode<bool>,
    settled_count: usize,
    /// For each step, its rank in plan order. Steps that were added since come last.
    priorities: Vec<usize>,
}

impl Schedule {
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

    /// Whether the step needs nothing more than its time to come, and a free job.
    pub(super) fn is_ready(&self, node: Node) -> bool {
        matches!(self.queue.slot(node), Some(Slot::Run(_)))
    }

    /// The move that a queued step needs at the time `now` before it can run, if any.
    pub(super) fn preparation(&self, node: Node, now: Timestamp) -> Option<StepMove> {
        self.queue.slot(node)?;
        self.needed_move(node, now)
    }

    fn needed_move(&self, node: Node, now: Timestamp) -> Option<StepMove> {
        if let Some(reason) = self.reason_to_bypass(node) {
            return Some(StepMove::Bypassed(reason));
        }
        let step = &self.tree.decisions()[node];
        let progress = &self.steps[node];
        if step.waits().is_none() || progress.stage.is_for_recheck() {
            return None;
        }
        let Some(wait) = &progress.wait else {
            let after = |start: Timestamp, span| start.checked_add(span).unwrap_or(Timestamp::MAX);
            let due = step.delay.map(|delay| after(now, delay)).max(step.not_before);
            let deadline = step.deadline.map(|limit| after(due.unwrap_or(now).max(now), limit));
            return Some(StepMove::Armed { due, deadline });
        };
        let name = self.awaited_signal(node)?;
        match self.signals.next(name, || self.signals_taken_before(node, name)) {
            Some(signal) if wait.deadline.is_none_or(|deadline| signal.at <= deadline) => {
                Some(StepMove::Received(signal.delivery_key.clone()))
            }
            Some(_late) => Some(StepMove::Expired),
            None if wait.deadline.is_some_and(|deadline| deadline <= now) => {
                Some(StepMove::Expired)
            }
            None => None,
        }
    }

    /// The name of the signal that the step waits for, if none has come that it could take.
    pub(super) fn missing_signal(&self, node: Node) -> Option<&String> {
        match self.queue.slot(node)? {
            Slot::Listen(name, _) => Some(name),
            _ => None,
        }
    }

    /// The name of the signal that the step has begun to wait for, until that or the deadline has come.
    fn awaited_signal(&self, node: Node) -> Option<&String> {
        let wait = self.steps[node].wait.as_ref()?;
        if wait.signal.is_some() || wait.expired {
            return None;
        }
        self.tree.decisions()[node].awaits.as_ref()
    }

    /// The signals named `name` that the nearest steps before `node` have taken.
    fn signals_taken_before(&self, node: Node, name: &str) -> Vec<&Signal> {
        let taken = |node: Node| {
            let signal = self.steps.get(node)?.wait.as_ref()?.signal.as_deref();
            signal.filter(|signal| signal.name == name)
        };
        let nearest = self.tree.expand(self.tree.before(node), |node| taken(node).is_none());
        nearest.into_iter().filter_map(taken).collect()
    }

    fn reason_to_bypass(&self, node: Node) -> Option<String> {
        let step = &self.tree.decisions()[node];
        if let Some(adder) = self.tree.adder(node)
            && self.result(adder).is_none()
        {
            return Some("the step that added it was skipped".to_owned());
        }
        if self.are_dependencies_bypassed(node) {
            return Some("every step that it needs was skipped".to_owned());
        }
        self.failed_condition(step)
    }

    fn failed_condition(&self, step: &StrategyDecision) -> Option<String> {
        step.when.iter().find_map(|condition| {
            let result = self.step_node(condition.step.as_str()).and_then(|it| self.result(it));
            condition.failure(result.map(|result| &result.outcome.output))
        })
    }

    /// Whether the step declares dependencies, and conditions have left them all out.
    fn are_dependencies_bypassed(&self, node: Node) -> bool {
        let declared = |node| {
            let edges = self.tree.edges(node, Incoming);
            edges.filter(|(_, edge)| *edge == Edge::Declared).map(|(node, _)| node)
        };
        let mut open: Vec<_> = declared(node).collect();
        let mut skipped = HashSet::new();
        let mut has_any = false;
        while let Some(node) = open.pop() {
            match self.steps.get(node).map(|step| step.stage) {
                Some(Stage::Bypassed(_)) => has_any = true,
                // To skip a step does not open the branch that it is in.
                Some(Stage::Skipped(_)) => {
                    if self.failed_condition(&self.tree.decisions()[node]).is_some() {
                        has_any = true;
                    } else if declared(node).next().is_none() {
                        return false;
                    } else if skipped.insert(node) {
                        open.extend(declared(node));
                    }
                }
                Some(_) => return false,
                None => {
                    let has_run = |it: Node| self.result(it).is_some();
                    if self.tree.before(node).any(has_run) {
                        return false;
                    }
                    open.extend(self.tree.before(node));
                }
            }
        }
        has_any
    }

    /// Moves the step by its table, and keeps the counts and the queue up to date.
    pub(super) fn fire(&mut self, node: Node, trigger: Trigger) {
        self.queue.remove(node);
        if let Some(count) = self.count_of(node) {
            *count -= 1;
        }
        self.steps[node].fire(trigger);
        self.count_in(node);
    }

    fn count_in(&mut self, node: Node) {
        if let Some(count) = self.count_of(node) {
            *count += 1;
        }
    }

    fn count_of(&mut self, node: Node) -> Option<&mut usize> {
        match self.steps[node].state {
            StepState::Running => Some(&mut self.running),
            StepState::Waiting => Some(&mut self.waiting),
            StepState::Failed => Some(&mut self.failed),
            _ => None,
        }
    }

    pub(super) fn move_step(&mut self, node: Node, trigger: Trigger) {
        self.fire(node, trigger);
        self.advance(vec![node]);
    }

    /// Of these nodes, those with nothing unmet are queued, or settle and free their dependents in turn.
    fn advance(&mut self, mut open: Vec<Node>) {
        while let Some(node) = open.pop() {
            if self.unmet[node] > 0 || self.settled[node] {
                continue;
            }
            // A group has no stage, and settles with its members.
            match self.steps.get(node).map(|step| step.stage) {
                Some(Stage::Pending(_) | Stage::Waiting) => self.enqueue(node),
                Some(Stage::Done | Stage::Skipped(_) | Stage::Bypassed(_)) | None => {
                    self.settled[node] = true;
                    self.settled_count += 1;
                    for dependent in self.tree.after(node) {
                        self.unmet[dependent] -= 1;
                        open.push(dependent);
                    }
                }
                Some(_) => {}
            }
        }
    }

    fn enqueue(&mut self, node: Node) {
        let step = &self.steps[node];
        let wait = step.wait.as_ref().filter(|wait| !wait.is_over);
        let needed_move = self.needed_move(node, Timestamp::MIN);
        let is_waiting = wait.is_some() && !matches!(needed_move, Some(StepMove::Bypassed(_)));
        let slot = match (needed_move, wait, self.awaited_signal(node)) {
            (Some(_), ..) => Slot::Prepare,
            (None, Some(wait), Some(name)) => Slot::Listen(name.clone(), wait.deadline),
            (None, Some(wait), None) => Slot::Run(wait.due),
            (None, None, _) => Slot::Run(step.retry_at),
        };
        if step.stage == Stage::Pending(Work::Recheck) {
            self.newly_for_recheck.push(node);
        } else if is_waiting {
            self.fire(node, Trigger::Wait);
        }
        self.queue.insert(node, self.priorities[node], slot);
    }
}
