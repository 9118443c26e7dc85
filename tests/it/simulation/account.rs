//! What really became of one plan, kept apart from the engine's own record, and the promises on each event.

use std::collections::{BTreeMap, BTreeSet};

use planloom::{ApprovalPoint, Digest, Event, PlanId, Revision, StepKey, StepMove, Timestamp};
use serde_json::Value;

/// A head, its base, and a setting that it is judged by.
pub type Work = (Digest, Option<Revision>, bool);

/// Whether a promise is kept, and what it is.
pub type Promise = (bool, &'static str);

#[derive(Default)]
pub struct Account {
    pub log: Vec<Event>,
    /// The latest lease's epoch, and when it runs out unless it was given up.
    pub epoch: u64,
    pub expires_at: Option<Timestamp>,
    /// How many starts of each step are on record.
    pub starts: BTreeMap<StepKey, u32>,
    /// How many attempts of each step were really made.
    pub attempts: BTreeMap<StepKey, u32>,
    /// Every output that each step has had on record.
    pub outputs: BTreeMap<StepKey, Vec<Value>>,
    /// The steps that have ever been left out.
    pub skipped: BTreeSet<StepKey>,
    /// The steps that have finished, and those that have begun a wait, since the last correction.
    pub finished: BTreeSet<StepKey>,
    pub armed: BTreeSet<StepKey>,
    pub is_corrected: bool,
    pub timers: BTreeMap<StepKey, Timestamp>,
    pub deadlines: BTreeMap<StepKey, Timestamp>,
    /// The signals on record, with the time of each, by delivery key.
    pub signals: BTreeMap<String, Timestamp>,
    /// The signals whose senders were told that they are durable: the name, and when.
    pub acknowledged: Vec<(String, Timestamp)>,
    pub children: BTreeSet<PlanId>,
    /// The idempotency keys of the real attempts that have an undo, and those that a real undo was given.
    pub effects: BTreeSet<String>,
    pub undone_effects: BTreeSet<String>,
    /// The declared dependencies of each attempted step that has an undo and is not undone yet.
    pub to_undo: BTreeMap<StepKey, Vec<StepKey>>,
    pub is_undoing: bool,
    /// The approval points that the plan has, and has yet to pass.
    pub unapproved: BTreeSet<ApprovalPoint>,
    pub passed: Vec<Work>,
    /// Where the target is, once somebody else has moved it.
    pub tip: Option<Revision>,
    pub landed: Option<Work>,
}

impl Account {
    /// Takes in `event`, which was recorded at the time `at`, and gives the promises that it bears on.
    pub fn enter(&mut self, event: &Event, at: Timestamp) -> Vec<Promise> {
        self.log.push(event.clone());
        match event {
            Event::Created(plan) => self.unapproved.clone_from(&plan.spec.settings.approve),
            Event::Approved(approval) => _ = self.unapproved.remove(&approval.point),
            Event::Corrected(correction, _) => {
                self.finished.clear();
                self.armed.clear();
                self.is_corrected = true;
                self.skipped.extend(correction.edit.step().cloned());
            }
            Event::Step(key, step_move) => return self.enter_move(key, step_move, at),
            Event::Signalled(signal) => {
                let is_new = self.signals.insert(signal.delivery_key.clone(), signal.at).is_none();
                return vec![(is_new, "a delivery key counts once")];
            }
            Event::UndoBegan(_) => {
                self.is_undoing = true;
                return vec![(self.landed.is_none(), "a plan that has landed is not undone")];
            }
            Event::Undo(key, StepMove::Finished(_)) => {
                self.to_undo.remove(key);
                let is_last = self.to_undo.values().all(|needs| !needs.contains(key));
                return vec![(is_last, "dependents are undone first")];
            }
            Event::Intended => {
                let is_approved = !self.unapproved.contains(&ApprovalPoint::Apply);
                return vec![(is_approved, "Apply waits for its approval")];
            }
            Event::Cancelled => {
                return vec![(self.landed.is_none(), "a cancelled plan has not landed")];
            }
            _ if event.name() == "apply_complete" => {
                return vec![(self.landed.is_some(), "an applied plan has landed")];
            }
            _ => {}
        }
        Vec::new()
    }

    fn enter_move(&mut self, key: &StepKey, step_move: &StepMove, at: Timestamp) -> Vec<Promise> {
        let deadline = self.deadlines.get(key).copied().unwrap_or(Timestamp::MAX);
        match step_move {
            StepMove::Started => {
                *self.starts.entry(key.clone()).or_default() += 1;
                let is_due = self.timers.remove(key).is_none_or(|due| due <= at);
                vec![
                    (!self.finished.contains(key), "a step with a result is not started again"),
                    (is_due || !self.armed.contains(key), "a step waits for its timer"),
                    (!self.is_undoing, "no step starts once the undo has begun"),
                    (
                        !self.unapproved.contains(&ApprovalPoint::Strategy),
                        "steps wait for approval",
                    ),
                ]
            }
            StepMove::Finished(result) => {
                self.outputs.entry(key.clone()).or_default().push(result.outcome.output.clone());
                vec![(self.finished.insert(key.clone()), "a step finishes once")]
            }
            StepMove::Bypassed(_) => {
                self.skipped.insert(key.clone());
                Vec::new()
            }
            StepMove::Armed { due, deadline } => {
                self.timers.insert(key.clone(), due.unwrap_or_default());
                self.deadlines.insert(key.clone(), deadline.unwrap_or(Timestamp::MAX));
                vec![(self.armed.insert(key.clone()), "a due time is recorded once")]
            }
            StepMove::Received(delivery_key) => {
                let is_timely = self.signals.get(delivery_key).is_some_and(|at| *at <= deadline);
                vec![(is_timely, "a step takes a signal that came before its deadline")]
            }
            StepMove::Expired => {
                let mut acknowledged = self.acknowledged.iter();
                let has_signal =
                    acknowledged.any(|(name, at)| key == name.as_str() && *at < deadline);
                vec![
                    (deadline <= at, "a deadline does not pass early"),
                    (!has_signal, "a signal that was durable in time beats the deadline"),
                ]
            }
            StepMove::Delegated { child, .. } => {
                self.children.insert(*child);
                Vec::new()
            }
            _ => Vec::new(),
        }
    }
}
