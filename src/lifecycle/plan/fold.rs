//! How each event changes a plan.

use std::sync::Arc;

use super::Plan;
use crate::{
    lifecycle::{Event, Phase, State, StepMove, outbox::Message, step::Trigger},
    plan::{
        decision::{Change, DecisionTree, Delta},
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::{
            Correction, Edit, Failure, Goal, Judgement, PullRequest, Push, Revision, Settings,
            Usage,
        },
    },
};

impl Plan {
    /// Folds a whole log.
    pub fn replay<'a>(id: PlanId, log: impl IntoIterator<Item = &'a Event>) -> Result<Self> {
        let mut log = log.into_iter();
        let Some(Event::Created(origin)) = log.next() else {
            return Err(Error::new(
                ErrorKind::Store,
                format!("the log of plan {id} has lost its start"),
            ));
        };
        let mut plan = Self::new(id, origin.clone());
        for event in log {
            plan.apply(event);
        }
        Ok(plan)
    }

    /// Folds in one event that [`decide`](crate::decide) gave.
    pub fn apply(&mut self, event: &Event) {
        self.version += 1;
        if self.is_progress(event) {
            self.fruitless_recoveries = 0;
        }
        self.resting = match event {
            Event::Completed(Phase::Strategize) => self.parent().is_none(),
            Event::Signalled(_) => self.resting,
            _ => false,
        };
        let owed_before = self.schedule.outbox.len();
        match event {
            Event::Created(_) => {}
            Event::Started(_) => self.enter(State::Processing),
            Event::Decided(tree) => self.adopt_whole(tree),
            Event::Replanned(delta) => self.adopt_delta(delta),
            Event::Corrected(correction, change) => self.take_correction(correction, change),
            Event::Step(key, step_move) => {
                if matches!(step_move, StepMove::Finished(_)) {
                    self.close_finished_child(key);
                }
                self.move_step(key, step_move);
                if matches!(step_move, StepMove::Conflicted { .. }) {
                    self.drop_head();
                }
            }
            Event::Spent(usage) => Usage::add_to(&mut self.usage, Some(*usage)),
            Event::Deferred(until) => {
                if self.phase == Phase::Execute {
                    self.enter(State::Queued);
                }
                self.deferred = Some(*until);
            }
            Event::Assembled(head) => {
                self.head = Some(head.clone());
                self.verdict = None;
                self.rerun_all = false;
            }
            Event::Judged(_, verdict) => self.verdict = Some(verdict.clone()),
            Event::Reviewed(subject, review) => {
                self.last_review = Some((subject.clone(), Arc::clone(review)));
                self.review_count += 1;
            }
            Event::Preflighted(verdict) => self.preflight = Some(verdict.clone()),
            Event::Intended => self.applying = true,
            Event::Retargeted(tip) => {
                self.moved_to = Some(tip.clone());
                self.drop_head();
            }
            Event::Rebased(tip) => self.rebase(tip),
            Event::Pushing(push) => self.note_push(push),
            Event::Published(url) => {
                if let Some(pull_request) = &mut self.pull_request {
                    pull_request.url = Some(url.clone());
                    pull_request.is_current = true;
                    pull_request.commits = Vec::from_iter(pull_request.commits.pop());
                }
            }
            Event::Paused => self.paused = true,
            Event::Completed(phase) => self.complete(*phase),
            Event::Halted(_, failure) => {
                self.enter(if failure.kind.needs_a_person() {
                    State::Waiting
                } else {
                    State::Errored
                });
                self.error_details = Some(Arc::clone(failure));
            }
            Event::Suspended => {
                self.enter(State::Queued);
                self.interrupted = true;
            }
            Event::Recovered => {
                self.enter(State::Queued);
                self.fruitless_recoveries += 1;
            }
            Event::Resumed => {
                self.paused = false;
                self.enter(State::Queued);
                if self.is_undoing() {
                    self.effects.renew_retries();
                } else {
                    self.schedule.renew_retries();
                }
                if self.target_has_moved() && self.phase == Phase::Execute {
                    // The target may have been mended since, and the head is then rebuilt on its new tip.
                    self.drop_head();
                }
                for verdict in [&mut self.verdict, &mut self.preflight] {
                    // Running the tests again cannot stand in for an approval.
                    verdict.take_if(|it| {
                        it.judgement() != Judgement::Passed && it.tests_to_approve().is_none()
                    });
                }
            }
            Event::Configured { goal, settings, gated } => self.configure(*goal, settings, *gated),
            Event::Approved(_) => self.enter(State::Queued),
            Event::Rejected(approval, _) if self.repairs_on_rejecting(approval) => {
                self.enter(State::Queued)
            }
            Event::Rejected(..) => self.enter(State::Waiting),
            Event::Cancelled => {
                self.enter(State::Cancelled);
                self.call_off_children();
            }
            Event::Signalled(signal) => {
                if self.schedule.take_signal(signal) && self.asleep {
                    self.wake();
                }
            }
            Event::Slept(until) => {
                if self.state == State::Processing {
                    self.enter(State::Sleeping);
                }
                self.asleep = true;
                self.deferred = *until;
            }
            Event::Woke => self.wake(),
            Event::Reported(child, version) => {
                self.take_report(*child, *version);
                let is_stuck_at_a_step = self.error_details().is_some_and(|why| why.step.is_some());
                if self.asleep || self.deferred.is_some() || is_stuck_at_a_step {
                    self.wake();
                }
            }
            Event::Delivered => self.schedule.outbox.clear(),
            Event::UndoBegan(cause) => {
                self.paused = false;
                self.enter(State::Queued);
                self.drop_head();
                self.begin_undo(cause.clone());
            }
            Event::Undo(key, step_move) => self.move_undo(key, step_move),
            Event::Undone => self.enter(State::Undone),
        }
        self.stay_paused();
        self.note_cancelled_children(owed_before);
        self.keep_unchanged_results();
        let has_stopped = matches!(
            event,
            Event::Completed(Phase::Execute | Phase::Apply)
                | Event::Halted(..)
                | Event::Cancelled
                | Event::Undone
        );
        if has_stopped {
            self.stopped_at = self.version;
            if self.parent().is_some() {
                self.schedule.outbox.push(Message::Report);
            }
        }
        self.track_approvals(event);
        if let Some(verdict) = &mut self.verdict
            && verdict
                .tests_to_approve()
                .is_some_and(|it| Some(it) == self.approvals.granted_tests.as_ref())
        {
            verdict.approve_tests();
        }
        if matches!(event, Event::Rejected(..)) && self.rejection().is_some() {
            self.error_details = self.approval_request().map(|why| Arc::new((&why).into()));
        }
    }

    /// Whatever would queue a paused plan leaves it waiting instead.
    fn stay_paused(&mut self) {
        if self.state.is_finished() {
            self.paused = false;
        }
        if self.paused && self.state == State::Queued {
            self.enter(State::Waiting);
            self.error_details = Some(Arc::new(Failure::paused()));
        }
    }

    fn rebase(&mut self, tip: &Revision) {
        self.origin.base = Some(tip.clone());
        self.moved_to = None;
        self.preflight = None;
        self.decided_at = self.version;
        self.schedule.rebase();
        self.drop_head();
    }

    fn note_push(&mut self, push: &Push) {
        self.pull_request.take_if(|earlier| earlier.branch != push.branch);
        let new = || PullRequest { branch: push.branch.clone(), ..PullRequest::default() };
        let pull_request = self.pull_request.get_or_insert_with(new);
        pull_request.commits.push(push.commit.clone());
        pull_request.by_others.extend(push.by_others.clone());
    }

    fn adopt_whole(&mut self, tree: &Arc<DecisionTree>) {
        self.decided_at = self.version;
        self.schedule.adopt(Arc::clone(tree), true);
        self.list_actors();
        self.drop_head();
    }

    fn adopt_delta(&mut self, delta: &Delta) {
        // `decide` made the delta from a sound tree, so it gives one.
        let Ok(tree) = delta.applied_to(self.tree()) else { return };
        self.schedule.adopt(Arc::new(tree), false);
        self.decided_at = self.version;
        self.keeps_in_fold = true;
        self.list_actors();
        self.drop_head();
    }

    fn take_correction(&mut self, correction: &Correction, change: &Change) {
        if !correction.is_live {
            self.enter(State::Queued);
        }
        if let Edit::Correct { step, guidance: Some(_), .. } = &correction.edit {
            self.keep_question(step);
        }
        match change {
            Change::Delta(delta) => self.adopt_delta(delta),
            Change::Whole(tree) => self.adopt_whole(tree),
        }
        if matches!(correction.edit, Edit::Correct { .. } | Edit::Revise(_)) {
            // The task has changed, so the rounds start again.
            self.last_review.take_if(|(_, review)| review.objects());
        }
        self.rerun_all |= correction.rerun_all;
        self.correction_keys.extend(correction.idempotency_key.clone());
        self.preflight.take_if(|verdict| verdict.judgement() != Judgement::Passed);
        match &correction.edit {
            Edit::Revise(definition) => {
                let spec = Arc::make_mut(&mut self.origin.spec);
                spec.definition.clone_from(definition);
                spec.steps = None;
                spec.strategist = None;
                spec.format = correction.format.or(spec.format);
            }
            Edit::Skip(key) => {
                if let Some(node) = self.schedule.step_node(key.as_str()) {
                    self.schedule.steps[node].skip_reason.clone_from(&correction.reason);
                }
            }
            Edit::Settle(settlement) => self.settlement = Some(settlement.clone()),
            _ => {}
        }
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.interrupted = false;
        self.error_details = None;
        self.deferred = None;
        self.asleep = false;
        self.woken = false;
        self.schedule.stop_running();
        self.effects.fire(Trigger::Requeue);
    }

    fn wake(&mut self) {
        self.enter(State::Queued);
        self.woken = true;
    }

    fn complete(&mut self, phase: Phase) {
        let (phase, state) = match phase {
            Phase::Strategize => (Phase::Execute, State::Queued),
            Phase::Execute if self.applies() => (Phase::Apply, State::Queued),
            Phase::Execute => (phase, State::Complete),
            Phase::Apply => (phase, State::Applied),
        };
        self.phase = phase;
        self.applying = false;
        self.enter(state);
    }

    /// The verdict goes with the head that it judged, and a plan with no head is not in Apply.
    fn drop_head(&mut self) {
        self.head = None;
        self.verdict = None;
        self.applying = false;
        if let Some(pull_request) = &mut self.pull_request {
            pull_request.is_current = false;
        }
        if self.phase == Phase::Apply {
            self.phase = Phase::Execute;
            self.state = State::Queued;
        }
    }

    fn configure(&mut self, goal: Goal, settings: &Settings, gated: bool) {
        let judged_by = |rules: &Settings| {
            (
                rules.test.clone(),
                rules.setup.clone(),
                rules.keep.clone(),
                rules.sandbox.clone(),
                rules.invariants.clone(),
                rules.squash,
                rules.commit_subject.clone(),
                rules.allow_empty,
                rules.review.is_some(),
            )
        };
        if judged_by(settings) != judged_by(self.settings()) || gated != self.is_gated() {
            self.drop_head();
        }
        if settings.test != self.settings().test {
            self.preflight = None;
        }
        let spec = Arc::make_mut(&mut self.origin.spec);
        spec.goal = goal;
        spec.settings = settings.clone();
        self.origin.gated = gated;
    }
}
