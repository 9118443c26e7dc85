//! A plan, and what can be asked of it.

mod fold;
mod fold_steps;
mod serialize;

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    approvals::Approvals,
    effects::{Effect, Effects},
    keys::Keys,
    origin::{NewPlan, Parent},
    outbox::Message,
    schedule::Schedule,
    state::{Phase, State, StepState},
    step::StepProgress,
};
use crate::plan::{
    decision::{DecisionTree, Node, Role, StrategyDecision},
    id::{Digest, PlanId, StepKey},
    record::{
        Changeset, Correction, Failure, Head, PlanSpec, PullRequest, Review, Revision, Settings,
        Settlement, StepResult, Usage, Verdict,
    },
    retry::RetryPolicy,
};

/// A plan as its log leaves it.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    id: PlanId,
    version: u64,
    origin: NewPlan,
    /// Whether it was created from steps. A revision replaces those in its spec with a text.
    had_steps: bool,
    phase: Phase,
    state: State,
    pub(super) schedule: Schedule,
    /// The branch that its files came from, whatever its target has become.
    source: Option<String>,
    moved_to: Option<Revision>,
    head: Option<Head>,
    verdict: Option<Verdict>,
    preflight: Option<Verdict>,
    /// The latest review of its whole change, and the digest of the results that it read.
    pub(super) last_review: Option<(Digest, Arc<Review>)>,
    /// How often its whole change has been reviewed.
    pub(crate) review_count: u32,
    pub(super) approvals: Approvals,
    settlement: Option<Settlement>,
    /// Whether the correction under way forbids replays.
    rerun_all: bool,
    /// The idempotency keys of its corrections.
    correction_keys: BTreeSet<String>,
    /// The version at which its decisions last changed.
    decided_at: u64,
    pull_request: Option<PullRequest>,
    paused: bool,
    applying: bool,
    interrupted: bool,
    /// How often it has been recovered since its last result, or since a person resumed it.
    pub(super) fruitless_recoveries: u32,
    error_details: Option<Arc<Failure>>,
    usage: Option<Usage>,
    /// Nothing can be done before this time: a strategist's rate limit ends, or a distant retry is due.
    pub(crate) deferred: Option<Timestamp>,
    /// Whether some step waits for its time, a signal or a child. Another step may be stuck meanwhile.
    asleep: bool,
    /// Whether it is queued because it was woken.
    pub(super) woken: bool,
    /// The version at which it last ended, errored or began to wait for a person.
    pub(super) stopped_at: u64,
    /// Whether it was only created or decided, and nobody has asked it to go further.
    resting: bool,
    /// Whether results that still hold are kept with no event. Logs of store format 1 have an event for each.
    keeps_in_fold: bool,
    pub(super) effects: Effects,
    keys: Keys,
    /// The actors that its steps and effects name.
    actors: BTreeSet<String>,
}

impl Plan {
    /// A plan whose log holds only its creation.
    pub fn new(id: PlanId, origin: NewPlan) -> Self {
        Self {
            id,
            version: 1,
            had_steps: origin.spec.steps.is_some(),
            actors: origin.actors(),
            resting: origin.parent.is_none(),
            source: origin.source.clone().or_else(|| origin.spec.settings.target.clone()),
            origin,
            phase: Phase::Strategize,
            state: State::Queued,
            schedule: Schedule::default(),
            moved_to: None,
            head: None,
            verdict: None,
            preflight: None,
            last_review: None,
            review_count: 0,
            approvals: Approvals::default(),
            settlement: None,
            rerun_all: false,
            correction_keys: BTreeSet::new(),
            decided_at: 0,
            pull_request: None,
            paused: false,
            applying: false,
            interrupted: false,
            fruitless_recoveries: 0,
            error_details: None,
            usage: None,
            deferred: None,
            asleep: false,
            woken: false,
            stopped_at: 0,
            keeps_in_fold: false,
            effects: Effects::default(),
            keys: Keys::default(),
        }
    }

    /// Its id.
    pub fn id(&self) -> PlanId {
        self.id
    }

    /// How many events its log holds.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// What was asked for, with the goal and settings now in force.
    pub fn spec(&self) -> &Arc<PlanSpec> {
        &self.origin.spec
    }

    /// The rules that it runs by.
    pub fn settings(&self) -> &Settings {
        &self.spec().settings
    }

    /// Its phase.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Its state within that phase.
    pub fn state(&self) -> State {
        self.state
    }

    /// Its decisions. There are none until Strategize has made them.
    pub fn tree(&self) -> &Arc<DecisionTree> {
        &self.schedule.tree
    }

    /// The key of its root decision.
    pub fn decision_root_id(&self) -> Option<&StepKey> {
        self.tree().decisions().first().map(|root| &root.key)
    }

    /// Its steps, in file order.
    pub fn steps(&self) -> impl Iterator<Item = (&StrategyDecision, &StepProgress)> {
        self.tree().decisions().iter().zip(&self.schedule.steps)
    }

    /// Where one step stands.
    pub fn step(&self, key: &str) -> Option<&StepProgress> {
        self.schedule.step_node(key).map(|node| &self.schedule.steps[node])
    }

    pub(crate) fn step_at(&self, node: Node) -> (&StrategyDecision, &StepProgress) {
        (&self.tree().decisions()[node], &self.schedule.steps[node])
    }

    /// The output of a step that is done.
    pub fn output(&self, key: &str) -> Option<&Value> {
        let done = self.step(key).filter(|step| step.state == StepState::Done)?;
        done.result.as_ref().map(|result| &result.outcome.output)
    }

    /// The steps that are done, with their results, in plan order.
    pub fn results(&self) -> impl Iterator<Item = (&StrategyDecision, &Arc<StepResult>)> {
        self.tree()
            .order()
            .iter()
            .filter_map(|node| self.tree().step(*node).zip(self.schedule.result(*node)))
    }

    /// The changesets of those results.
    pub fn changesets(&self) -> Vec<(StepKey, Changeset)> {
        self.results()
            .filter_map(|(step, result)| Some((step.key.clone(), result.changeset.clone()?)))
            .collect()
    }

    /// The retry policy of `step`, and of its undo.
    pub(crate) fn retry_policy(&self, step: &StrategyDecision) -> RetryPolicy {
        let policy = step.retry.unwrap_or(self.settings().retry);
        RetryPolicy { retries: step.retries.unwrap_or(policy.retries), ..policy }
    }

    /// The steps whose dependencies are met and that have yet to start.
    pub fn ready_steps(&self) -> impl Iterator<Item = &StrategyDecision> {
        self.schedule.queue.nodes().filter_map(|node| self.tree().step(node))
    }

    /// The steps that wait for a signal, each with the signal's name.
    pub fn awaited_signals(&self) -> Vec<(&StepKey, &str)> {
        if self.state.is_finished() || self.is_undoing() {
            return Vec::new();
        }
        let awaited = |node| {
            let name = self.schedule.missing_signal(node)?;
            Some((&self.tree().step(node)?.key, name.as_str()))
        };
        self.schedule.queue.nodes().filter_map(awaited).collect()
    }

    /// Whether the step `key` waits for a signal that has not come.
    pub fn lacks_signal(&self, key: &str) -> bool {
        self.schedule
            .step_node(key)
            .is_some_and(|node| self.schedule.missing_signal(node).is_some())
    }

    /// Whether it was let go of until a timer, a signal or a child. If a step is stuck too, its state shows that.
    pub fn is_asleep(&self) -> bool {
        self.asleep
    }

    /// Whether a person has paused it. It is still processing while its last attempts finish.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether no attempt and no undo is running.
    pub(super) fn is_idle(&self) -> bool {
        let undo = self.effects.current().map(|effect| effect.undo.state);
        self.schedule.running == 0 && undo != Some(StepState::Running)
    }

    /// Whether every step is done or skipped.
    pub(crate) fn is_settled(&self) -> bool {
        self.schedule.is_settled()
    }

    /// Whether a person who saw it at `version` still knows what a correction would do.
    pub(crate) fn is_as_seen_at(&self, version: u64) -> bool {
        if self.state == State::Processing {
            return (self.decided_at..=self.version).contains(&version);
        }
        version == self.version
    }

    /// Its pull request, once it has begun to [publish](crate::Engine::publish) one.
    pub fn pull_request(&self) -> Option<&PullRequest> {
        self.pull_request.as_ref()
    }

    /// When its next timer, deadline or retry is due, if nobody drives it until then.
    pub fn wakes_at(&self) -> Option<Timestamp> {
        self.deferred
    }

    /// The plan that started it, if it is a [child](crate::Outcome::child).
    pub fn parent(&self) -> Option<&Parent> {
        self.origin.parent.as_ref()
    }

    /// The child plans that it waits for.
    pub fn awaited_children(&self) -> Vec<PlanId> {
        if self.is_undoing() {
            let effect = self.effects.current().filter(|it| it.undo.state == StepState::Waiting);
            return Vec::from_iter(effect.and_then(|effect| effect.child));
        }
        let waiting = self.schedule.steps.iter().filter(|step| step.state == StepState::Waiting);
        waiting.filter_map(StepProgress::open_child).collect()
    }

    /// What an undo would reverse, or has reversed, oldest first.
    pub fn effects(&self) -> &[Effect] {
        &self.effects.list
    }

    /// Whether its undo has begun. It then never goes forward again.
    pub fn is_undoing(&self) -> bool {
        self.effects.undo.is_some()
    }

    /// The failure that began its undo, if one did.
    pub fn undo_cause(&self) -> Option<&Failure> {
        self.effects.undo.as_ref()?.cause.as_deref()
    }

    /// The effect whose turn it is to be reversed, and its index.
    pub(crate) fn effect_to_undo(&self) -> Option<(usize, &Effect)> {
        self.effects.current_index().zip(self.effects.current())
    }

    /// What it owes to its parent and its children.
    pub(crate) fn outbox(&self) -> &[Message] {
        &self.schedule.outbox
    }

    /// Whether a signal with this delivery key has come.
    pub fn has_signal(&self, delivery_key: &str) -> bool {
        self.schedule.signals.has(delivery_key)
    }

    /// Whether it has taken a correction with the same idempotency key.
    pub(crate) fn has_taken(&self, correction: &Correction) -> bool {
        correction.idempotency_key.as_ref().is_some_and(|key| self.correction_keys.contains(key))
    }

    /// Whether some step, or the undo, waits for a timer, a signal or a child.
    pub(crate) fn has_waiting_steps(&self) -> bool {
        match self.effects.current() {
            Some(effect) => effect.undo.state == StepState::Waiting,
            None => self.schedule.waiting > 0,
        }
    }

    /// Whether a step has failed or is blocked.
    pub(crate) fn has_stuck_steps(&self) -> bool {
        let is_stuck =
            |it: &StepProgress| matches!(it.state, StepState::Failed | StepState::Blocked);
        match self.effects.current() {
            Some(effect) => is_stuck(&effect.undo),
            None => self.schedule.steps.iter().any(is_stuck),
        }
    }

    /// Whether a failed attempt is to be made again later.
    pub(crate) fn has_retry_pending(&self) -> bool {
        let undo = self.effects.current().map(|effect| &effect.undo);
        self.schedule.steps.iter().chain(undo).any(|step| step.retry_at.is_some())
    }

    pub(crate) fn is_resting(&self) -> bool {
        self.resting
    }

    pub(crate) fn actors(&self) -> &BTreeSet<String> {
        &self.actors
    }

    /// What an engine must have to drive it.
    pub(crate) fn needs(&self) -> Vec<String> {
        self.origin.needs(&self.actors)
    }

    /// The revision that its head is built on: the one it started from, unless the target has moved.
    pub fn base(&self) -> Option<&Revision> {
        self.moved_to.as_ref().or(self.first_base())
    }

    /// The revision that its steps start from, wherever the target has moved since.
    pub(crate) fn first_base(&self) -> Option<&Revision> {
        self.origin.base.as_ref()
    }

    /// The branch that its files came from, whatever its target has become.
    pub(crate) fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// Names the place where its files are kept.
    pub(crate) fn home(&self) -> Option<&str> {
        self.origin.home.as_deref()
    }

    /// Whether its head must be built on another revision than its steps started from.
    pub(crate) fn target_has_moved(&self) -> bool {
        self.moved_to.is_some() || self.spec().target_kind.is_live()
    }

    /// Its results put together, once every step has one.
    pub fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    /// The gate's verdict on that head.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// That verdict, or else the one on the base that stopped the plan.
    #[cfg(any(test, feature = "cli"))]
    pub(crate) fn latest_verdict(&self) -> Option<&Verdict> {
        let has_stopped_it = |verdict: &&Verdict| verdict.to_error().is_some();
        self.verdict().or(self.preflight.as_ref().filter(has_stopped_it))
    }

    /// Whether an agent is about to work on a base that the gate has not tried.
    pub(crate) fn needs_preflight(&self) -> bool {
        let awaits_agent = |(step, progress): (&StrategyDecision, &StepProgress)| {
            step.needs_agent() && step.role == Role::Planned && progress.state == StepState::Pending
        };
        self.is_gated()
            && self.settings().preflight
            && self.preflight.is_none()
            && self.steps().any(awaits_agent)
    }

    /// Whether it needs a passing verdict.
    pub fn is_gated(&self) -> bool {
        self.origin.gated
    }

    /// What its strategist and all of its attempts have consumed, the failed ones included.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// Why it is errored or waiting.
    pub fn error_details(&self) -> Option<&Failure> {
        self.error_details.as_deref()
    }

    /// How a person has fitted the work to its moved target, if one has.
    pub(crate) fn settlement(&self) -> Option<&Settlement> {
        self.settlement.as_ref()
    }

    /// Whether its steps hold more than a text could say.
    pub(crate) fn is_typed(&self) -> bool {
        self.had_steps || !self.tree().decisions().iter().all(StrategyDecision::fits_in_text)
    }

    pub(crate) fn may_replay(&self) -> bool {
        !self.rerun_all
    }

    pub(crate) fn applies(&self) -> bool {
        self.origin.applies
    }

    /// Whether Apply has recorded its intent, and not yet finished.
    pub(crate) fn is_applying(&self) -> bool {
        self.applying
    }

    pub(crate) fn was_suspended(&self) -> bool {
        self.interrupted
    }
}
