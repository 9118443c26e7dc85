//! How each move of a step changes the schedule.

use std::sync::Arc;

use petgraph::Direction::{Incoming, Outgoing};

use super::Schedule;
use crate::{
    lifecycle::{
        command::StepMove,
        draft::Draft,
        outbox::Message,
        request::Signal,
        state::StepState,
        step::{Child, StepProgress, Trigger, Wait},
    },
    plan::{
        decision::{DecisionTree, Node, StrategyDecision},
        error::Result,
        id::{PlanId, StepKey},
        record::{StepResult, Usage},
    },
};

/// What a new result does to the steps that its step has added.
enum Growth {
    None,
    InPlace,
    Rebuilt(Box<DecisionTree>),
}

impl Schedule {
    pub(in crate::lifecycle) fn apply(&mut self, node: Node, step_move: &StepMove) {
        let step = &mut self.steps[node];
        step.retry_at = None;
        Usage::add_to(&mut step.usage, step_move.usage());
        // A recheck is not counted as an attempt.
        let attempts = if step.stage.is_for_recheck() { 0 } else { 1 };
        let trigger = match step_move {
            StepMove::Started | StepMove::Rechecking => {
                step.attempts += attempts;
                if let Some(wait) = &mut step.wait {
                    wait.is_over = true;
                }
                Trigger::Start
            }
            StepMove::Withdrawn => {
                step.attempts = step.attempts.saturating_sub(attempts);
                Trigger::Requeue
            }
            StepMove::Interrupted => Trigger::Requeue,
            StepMove::Finished(result) | StepMove::Replayed(result) => {
                step.is_replayed = matches!(step_move, StepMove::Replayed(_));
                return self.finish(node, result, Trigger::Finish);
            }
            StepMove::Overruled(result) => return self.finish(node, result, Trigger::Overrule),
            StepMove::Submitted(result) => {
                step.draft = Some(Draft::Submitted(Arc::clone(result)));
                return;
            }
            StepMove::Stopped(changeset) => {
                step.draft = Some(Draft::Unfinished(changeset.clone()));
                return;
            }
            StepMove::Kept => {
                step.last_failure = None;
                step.is_rebased = false;
                Trigger::Finish
            }
            StepMove::Failed { failure, retry_at } => step.count_failure(failure, *retry_at),
            StepMove::Outdated(why) => {
                step.explain_rebase(why);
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
            StepMove::Bypassed(reason) => {
                step.skip_reason = Some(reason.clone());
                self.call_off_child(node);
                Trigger::Bypass
            }
            StepMove::Armed { due, deadline } => {
                step.wait = Some(Wait { due: *due, deadline: *deadline, ..Wait::default() });
                Trigger::Wait
            }
            StepMove::Received(delivery_key) => {
                step.wait.get_or_insert_default().signal = self.signals.take(delivery_key);
                Trigger::Wait
            }
            StepMove::Expired => {
                step.wait.get_or_insert_default().expired = true;
                Trigger::Wait
            }
            StepMove::Checkpointed(checkpoint) => {
                step.checkpoint = Some(Arc::clone(checkpoint));
                return;
            }
            StepMove::Delegated { child, plan, result } => {
                self.take_child(node, *child, result);
                self.outbox.push(Message::StartChild(*child, Arc::clone(plan)));
                Trigger::Delegate
            }
        };
        self.move_step(node, trigger);
    }

    /// Keeps a signal, and says whether a step was waiting for it.
    pub(in crate::lifecycle) fn take_signal(&mut self, signal: &Arc<Signal>) -> bool {
        self.signals.add(signal);
        let listeners = self.queue.listeners_for(&signal.name);
        let is_awaited = !listeners.is_empty();
        self.advance(listeners);
        is_awaited
    }

    /// Returns each running step to pending, at no cost to its retries.
    pub(in crate::lifecycle) fn stop_running(&mut self) {
        for node in 0..self.steps.len() {
            if self.running == 0 {
                return;
            }
            if self.steps[node].state == StepState::Running {
                self.move_step(node, Trigger::Requeue);
            }
        }
    }

    pub(in crate::lifecycle) fn renew_retries(&mut self) {
        for node in 0..self.steps.len() {
            let step = &mut self.steps[node];
            if matches!(step.state, StepState::Failed | StepState::Blocked) {
                step.renew_retries();
                self.move_step(node, Trigger::Resume);
            }
        }
    }

    /// The plan has a new base, so every result must be replayed there.
    pub(in crate::lifecycle) fn rebase(&mut self) {
        for (step, decision) in self.steps.iter_mut().zip(self.tree.decisions()) {
            step.is_rebased |= step.state == StepState::Done && !decision.role.is_derived();
        }
        for node in 0..self.steps.len() {
            self.take_back(node);
        }
        self.advance(self.settled.nodes().collect());
    }

    /// Refuses a result whose added steps do not fit in the plan.
    pub(in crate::lifecycle) fn check_result(&self, node: Node, result: &StepResult) -> Result<()> {
        let added = &result.outcome.added;
        match self.growth(node, added)? {
            Growth::InPlace => self.tree.check_growth(node, added, |node| self.settled[node]),
            Growth::None | Growth::Rebuilt(_) => Ok(()),
        }
    }

    fn growth(&self, node: Node, added: &[StrategyDecision]) -> Result<Growth> {
        let earlier = self.steps[node].result.as_ref().map_or(&[][..], |it| &it.outcome.added);
        Ok(if earlier == added {
            Growth::None
        } else if self.tree.has_added(node) {
            Growth::Rebuilt(Box::new(self.tree.regrown(node, earlier, added)?))
        } else if added.is_empty() {
            Growth::None
        } else {
            Growth::InPlace
        })
    }

    fn finish(&mut self, node: Node, result: &Arc<StepResult>, trigger: Trigger) {
        let added = &result.outcome.added;
        // `decide` has checked the result, so neither way of growing can fail.
        let growth = self.growth(node, added).unwrap_or(Growth::None);
        self.steps[node].finish(result);
        self.call_off_child(node);
        self.fire(node, trigger);
        match growth {
            Growth::None => {}
            Growth::InPlace => self.grow(node, added),
            Growth::Rebuilt(tree) => return self.adopt(Arc::new(*tree), false),
        }
        self.advance(vec![node]);
    }

    fn grow(&mut self, adder: Node, steps: &[StrategyDecision]) {
        let first = self.steps.len();
        let Ok(group) = Arc::make_mut(&mut self.tree).grow(adder, steps) else { return };
        let added = first..first + steps.len();
        for node in added.clone() {
            self.steps.push(StepProgress::default());
            self.priorities.push(self.settled.len());
            self.settled.push(node, false);
            if self.tree.decisions()[node].skipped {
                self.steps[node].fire(Trigger::Skip);
            }
        }
        self.settled.push(group, false);
        for node in added.chain([group]) {
            let unmet = self.tree.before(node).filter(|dependency| !self.settled[*dependency]);
            self.unmet.push(node, unmet.count());
        }
        for dependent in self.tree.after(group) {
            self.unmet[dependent] += 1;
        }
    }

    fn take_child(&mut self, node: Node, id: PlanId, result: &Arc<StepResult>) {
        let same = self.steps[node].child.as_ref().filter(|child| child.id == id);
        let reported_at = same.map_or(0, |child| child.reported_at);
        if same.is_none() {
            self.call_off_child(node);
        }
        let child = Child { id, is_open: true, reported_at, result: Arc::clone(result) };
        if let Some(earlier) = self.steps[node].child.replace(child) {
            self.children.remove(&earlier.id);
        }
        self.children.insert(id, node);
    }

    /// Closes the step's child, and returns its id if it was open.
    pub(in crate::lifecycle) fn close_child(&mut self, node: Node) -> Option<PlanId> {
        let id = self.steps[node].open_child()?;
        self.steps[node].child.as_mut()?.is_open = false;
        Some(id)
    }

    /// Has the step's child cancelled, if it may still run.
    pub(in crate::lifecycle) fn call_off_child(&mut self, node: Node) {
        let id = self.close_child(node);
        self.outbox.extend(id.map(Message::CancelChild));
    }

    /// Has `node` run again, after the steps whose changes it conflicts with.
    fn wait_for_conflicting(&mut self, node: Node, met: &[StepKey]) {
        self.fire(node, Trigger::Conflict);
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

    /// Unsettles `node` and all that built on it. Their results must be rechecked before they count again.
    fn take_back(&mut self, node: Node) {
        let mut open = vec![node];
        while let Some(node) = open.pop() {
            if let Some(step) = self.steps.get_mut(node) {
                step.failures = 0;
                step.handover = None;
                step.retry_at = None;
                self.fire(node, Trigger::TakeBack);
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
