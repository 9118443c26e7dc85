//! How the moves of steps, of children and of the undo change a plan.

use std::sync::Arc;

use super::Plan;
use crate::{
    lifecycle::{
        command::StepMove,
        draft::Draft,
        event::Event,
        inputs::{Inputs, fingerprint_without_files},
        keys::KeyOfStep,
        origin::actors_of,
        outbox::Message,
        step::{Question, Stage, Trigger, Work},
    },
    plan::{
        decision::Node,
        id::{PlanId, StepKey},
        record::{Failure, Usage},
    },
};

impl Plan {
    /// The idempotency key of the step's attempts, for any fingerprint.
    pub(crate) fn key_of_step(&self, key: &StepKey) -> KeyOfStep {
        self.keys.of_step(self.id, key)
    }

    pub(super) fn move_step(&mut self, key: &StepKey, step_move: &StepMove) {
        Usage::add_to(&mut self.usage, step_move.usage());
        let Some(node) = self.schedule.step_node(key.as_str()) else { return };
        self.note_effect(node, step_move);
        if *step_move == StepMove::Started {
            self.note_agent(node);
        }
        if let StepMove::Finished(result) = step_move {
            self.actors.extend(actors_of(&self.origin.spec, &result.outcome.added));
            self.keeps_in_fold |= !result.outcome.added.is_empty();
        }
        self.schedule.apply(node, step_move);
    }

    /// The step `key` is about to gain guidance. If it is blocked, that guidance is an answer.
    pub(super) fn keep_question(&mut self, key: &StepKey) {
        let Some(node) = self.schedule.step_node(key.as_str()) else { return };
        let answer = self.schedule.tree.decisions()[node].guidance.len();
        let step = &mut self.schedule.steps[node];
        if let (Stage::Blocked(_), Some(failure)) = (step.stage, &step.last_failure) {
            step.questions.push(Question { text: failure.message.clone(), answer });
        }
    }

    fn note_agent(&mut self, node: Node) {
        let (step, progress) = self.step_at(node);
        // An attempt that only repeats the review leaves the work its author's.
        if let Some(Draft::Submitted(result)) = &progress.draft {
            let input = result.changeset.as_ref().map(|changeset| &changeset.input);
            if result.fingerprint
                == Inputs::of(self, &step.key).fingerprint(self.tree(), step, input)
            {
                return;
            }
        }
        self.schedule.steps[node].agent = self.next_agent(step, progress);
    }

    fn note_effect(&mut self, node: Node, step_move: &StepMove) {
        let step = &self.schedule.tree.decisions()[node];
        match step_move {
            StepMove::Started if step.undo.is_some() => {
                let fingerprint = fingerprint_without_files(self, node);
                let key = self.key_of_step(&step.key).with(&fingerprint);
                self.schedule.steps[node].effect = Some(self.effects.note(step, key, None));
            }
            StepMove::Started => self.schedule.steps[node].effect = None,
            StepMove::Delegated { child, result, .. } => {
                let key = self.key_of_step(&step.key).with(&result.fingerprint);
                self.effects.note(step, key, Some(*child));
                self.keys.note_run(&step.key, &result.fingerprint, Some(*child));
            }
            StepMove::Finished(result) => {
                self.keys.note_run(&step.key, &result.fingerprint, None);
                if let Some(index) = self.schedule.steps[node].effect {
                    self.effects.list[index].result = Some(Arc::clone(result));
                }
            }
            _ => {}
        }
    }

    /// Keeps each result that has come up for a recheck and plainly still holds.
    ///
    /// With no files there is nothing to try, so this takes no event, however many steps a correction reaches.
    pub(super) fn keep_unchanged_results(&mut self) {
        if !self.keeps_in_fold || self.first_base().is_some() {
            return self.schedule.newly_for_recheck.clear();
        }
        while let Some(node) = self.schedule.newly_for_recheck.pop() {
            let step = &self.schedule.steps[node];
            if step.stage != Stage::Pending(Work::Recheck) || !self.schedule.is_ready(node) {
                continue;
            }
            let fingerprint = fingerprint_without_files(self, node);
            if step.result.as_ref().is_some_and(|result| result.fingerprint == fingerprint) {
                self.schedule.apply(node, &StepMove::Rechecking);
                self.schedule.apply(node, &StepMove::Kept);
            }
        }
    }

    /// Works out again which actors are named, once steps may have been dropped.
    pub(super) fn list_actors(&mut self) {
        self.actors = actors_of(&self.origin.spec, self.schedule.tree.decisions());
        self.actors.extend(self.effects.list.iter().filter_map(|it| it.step.undo.clone()));
    }

    pub(super) fn take_report(&mut self, child: PlanId, version: u64) {
        if self.is_undoing() {
            self.effects.child_reported_at = version;
            return self.effects.fire(Trigger::Rejoin);
        }
        let Some(&node) = self.schedule.children.get(&child) else { return };
        if let Some(child) = &mut self.schedule.steps[node].child {
            child.reported_at = version;
        }
        self.schedule.steps[node].renew_retries();
        self.schedule.fire(node, Trigger::Rejoin);
    }

    /// The child of the step `key` has ended for good, so it need not be called off.
    pub(super) fn close_finished_child(&mut self, key: &StepKey) {
        if let Some(node) = self.schedule.step_node(key.as_str())
            && self.schedule.steps[node].stage == Stage::InChild
        {
            self.schedule.close_child(node);
        }
    }

    /// Notes the children that the outbox cancels, from its message number `first` on.
    pub(super) fn note_cancelled_children(&mut self, first: usize) {
        for message in self.schedule.outbox.iter().skip(first) {
            if let Message::CancelChild(child) = message {
                self.keys.note_cancelled(*child);
            }
        }
    }

    /// Whether the event shows that the plan is getting somewhere, so that earlier crashes no longer count.
    pub(super) fn is_progress(&self, event: &Event) -> bool {
        match event {
            Event::Step(key, StepMove::Checkpointed(new)) => {
                self.step(key.as_str()).is_some_and(|step| step.checkpoint.as_ref() != Some(new))
            }
            Event::Undo(_, StepMove::Checkpointed(new)) => {
                self.effects.current().is_some_and(|it| it.undo.checkpoint.as_ref() != Some(new))
            }
            Event::Step(_, StepMove::Submitted(_) | StepMove::Finished(_))
            | Event::Judged(..)
            | Event::Reviewed(..)
            | Event::Completed(_)
            | Event::Resumed
            | Event::Undo(_, StepMove::Finished(_)) => true,
            _ => false,
        }
    }

    pub(super) fn call_off_children(&mut self) {
        for node in 0..self.schedule.steps.len() {
            self.schedule.call_off_child(node);
        }
    }

    pub(super) fn begin_undo(&mut self, cause: Option<Arc<Failure>>) {
        self.effects.begin_undo(cause, &self.schedule.tree);
        self.effects.renew_retries();
        // An undo that was cancelled has missed any report, so it asks its child again.
        self.effects.fire(Trigger::Correct);
        // Nothing has built on a child that is still open, so its undo need not wait its turn.
        for node in 0..self.schedule.steps.len() {
            let child = self.schedule.close_child(node);
            self.schedule.outbox.extend(child.map(Message::UndoChild));
        }
    }

    pub(super) fn move_undo(&mut self, key: &StepKey, step_move: &StepMove) {
        Usage::add_to(&mut self.usage, step_move.usage());
        let child = self.effects.current().and_then(|effect| effect.child);
        match (step_move, self.schedule.step_node(key.as_str())) {
            (StepMove::Started, _) => self.schedule.outbox.extend(child.map(Message::UndoChild)),
            (StepMove::Finished(_), Some(node)) => self.schedule.fire(node, Trigger::Undo),
            _ => {}
        }
        self.effects.apply(step_move);
    }
}
