//! A step's state machine, and all that is known of a step.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use serde::Serialize;

use super::{draft::Draft, request::Signal, state::StepState};
use crate::plan::{
    error::{Error, ErrorKind},
    id::PlanId,
    record::{Changeset, Checkpoint, Failure, Handover, Review, StepResult, Usage},
    retry::Retry,
};

/// Where one step stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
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
    /// Why its last attempt failed.
    pub last_failure: Option<Arc<Failure>>,
    /// What all of its attempts have consumed.
    pub usage: Option<Usage>,
    /// Its timer and its signal, once it has begun to wait for them.
    pub wait: Option<Wait>,
    /// The latest plan that it has started.
    pub child: Option<Child>,
    /// Why it is skipped, if a reason is known.
    pub skip_reason: Option<String>,
    /// What an attempt last saved, until the step is done.
    pub checkpoint: Option<Arc<Checkpoint>>,
    /// Who carried out its latest attempt, if an agent did: `NAME` or `NAME:MODEL`, `command`, or a model's name.
    pub agent: Option<String>,
    /// Who has it in place of its own agent, until it is done or gets fresh retries.
    #[serde(skip)]
    pub(crate) handover: Option<Arc<Handover>>,
    /// Whether its result was made on other files, and replayed since.
    #[serde(skip)]
    pub(crate) is_replayed: bool,
    /// Whether only a rebase has put its result in doubt. That is then replayed, whatever else has run again.
    #[serde(skip)]
    pub(crate) is_rebased: bool,
    /// What it has asked when it was blocked, and a person has answered.
    #[serde(skip)]
    pub(crate) questions: Vec<Question>,
    /// What its next attempt goes on from.
    #[serde(skip)]
    pub(crate) draft: Option<Draft>,
    /// The review that last sent its work back, until the step is done or corrected.
    #[serde(skip)]
    pub(crate) objection: Option<Arc<Review>>,
    /// The index of its latest [effect](crate::Effect).
    #[serde(skip)]
    pub(crate) effect: Option<usize>,
    /// How long it has been postponed, since it last finished or was resumed.
    #[serde(skip)]
    pub(crate) postponed: Duration,
    /// Its `state` in full detail.
    #[serde(skip)]
    pub(crate) stage: Stage,
}

/// A step's wait for its timer and its signal. It is recorded once, and outlasts retries and corrections.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// When the timer ends, if there is one.
    pub due: Option<Timestamp>,
    /// When the step stops waiting for its signal, if it ever does.
    pub deadline: Option<Timestamp>,
    /// The signal that the step has taken.
    pub signal: Option<Arc<Signal>>,
    /// Whether the deadline came first.
    pub expired: bool,
    /// Whether the step has started since.
    pub is_over: bool,
}

/// A plan that a step has started.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Child {
    /// Its id.
    pub id: PlanId,
    /// Whether it may still run. It is closed once it has ended for good, or has been called off.
    pub is_open: bool,
    /// Its version in the last report that was taken.
    #[serde(skip)]
    pub(super) reported_at: u64,
    /// The step's result, but for the child's outputs.
    #[serde(skip)]
    pub(super) result: Arc<StepResult>,
}

/// What a step asked when it was blocked, once a person has answered.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Question {
    pub(crate) text: String,
    /// The answer's index in the step's guidance.
    pub(crate) answer: usize,
}

impl StepProgress {
    /// What its last attempt changed, if that gave no result, or else what its result does.
    pub fn latest_changeset(&self) -> Option<&Changeset> {
        let failed = self.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        let drafted = self.draft.as_ref().and_then(Draft::changeset);
        drafted.or(failed).or_else(|| self.result.as_ref()?.changeset.as_ref())
    }

    /// Notes a failure, and says what follows from it. A stale attempt's failure is not held against the step.
    pub(super) fn count_failure(
        &mut self,
        failure: &Arc<Failure>,
        retry_at: Option<Timestamp>,
    ) -> Trigger {
        let is_blocked = failure.blocks_its_step();
        if !self.stage.is_stale() {
            self.last_failure = Some(Arc::clone(failure));
            self.retry_at = retry_at;
            self.keep_draft(failure);
            if failure.handover.is_some() {
                self.handover.clone_from(&failure.handover);
            }
            match failure.retry {
                Retry::Postponed(wait) => self.postponed = self.postponed.saturating_add(wait),
                _ if is_blocked => {}
                _ => self.failures += 1,
            }
        }
        match retry_at {
            Some(_) => Trigger::Requeue,
            None if is_blocked => Trigger::Block,
            None => Trigger::GiveUp,
        }
    }

    pub(super) fn renew_retries(&mut self) {
        self.failures = 0;
        self.handover = None;
        self.postponed = Duration::ZERO;
    }

    pub(super) fn finish(&mut self, result: &Arc<StepResult>) {
        self.result = Some(Arc::clone(result));
        self.is_rebased = false;
        self.last_failure = None;
        self.checkpoint = None;
        self.handover = None;
        self.draft = None;
        self.objection = None;
        self.postponed = Duration::ZERO;
    }

    /// If a rebase is what makes the step run again, its next attempt is told `why`.
    pub(super) fn explain_rebase(&mut self, why: &str) {
        if std::mem::take(&mut self.is_rebased) {
            let message = format!("the plan was moved to its target's new tip, and {why}");
            let error = Error::new(ErrorKind::Conflict, message)
                .with_hint("make the change again on the files as they now are");
            self.last_failure = Some(Arc::new(Failure::from(&error)));
        }
    }

    /// Its child, if that may still run.
    pub(crate) fn open_child(&self) -> Option<PlanId> {
        self.child.as_ref().filter(|child| child.is_open).map(|child| child.id)
    }

    /// Follows the table. A trigger that has no row for this stage changes nothing.
    pub(super) fn fire(&mut self, trigger: Trigger) {
        self.stage = self.stage.after(trigger).unwrap_or(self.stage);
        self.state = self.stage.state();
        if self.state != StepState::Skipped {
            self.skip_reason = None;
        }
    }
}

/// What a step does when it next runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Work {
    /// Its actor carries it out.
    Attempt,
    /// Its earlier result is looked at again, and may be kept or replayed with no actor.
    Recheck,
}

/// The states of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Pending(Work),
    /// It waits for its timer or its signal.
    Waiting,
    Running(Work),
    /// It is running, but a result that it builds on has been taken back or renumbered since it started.
    Stale(Work),
    /// It waits for its child plan.
    InChild,
    Done,
    Failed(Work),
    Blocked(Work),
    /// A person or the plan's text has left it out.
    Skipped(Work),
    /// A condition has left it out.
    Bypassed(Work),
    Undone,
}

/// What can happen to a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Start,
    /// The attempt succeeded, or the recheck kept or replayed the result.
    Finish,
    /// The recheck found that the result no longer holds.
    Outdate,
    /// It was stopped or withdrawn, or it failed and has a retry left.
    Requeue,
    /// It failed, and has no retry left.
    GiveUp,
    Block,
    /// A person has accepted the work that the reviewer objects to.
    Overrule,
    Resume,
    /// A result that it builds on was taken back.
    TakeBack,
    /// Its changeset conflicts with an earlier step's.
    Conflict,
    /// A correction changed it, or something that it builds on.
    Correct,
    Skip,
    /// Its condition does not hold.
    Bypass,
    Wait,
    /// The attempt has started a child plan.
    Delegate,
    /// Its child plan has more to say, as when a person has mended it.
    Rejoin,
    Undo,
}

impl Default for Stage {
    fn default() -> Self {
        Self::Pending(Work::Attempt)
    }
}

impl Stage {
    /// The transition table.
    pub(super) fn after(self, trigger: Trigger) -> Option<Self> {
        use Stage::{
            Blocked, Bypassed, Done, Failed, InChild, Pending, Running, Skipped, Stale, Undone,
            Waiting,
        };
        use Work::{Attempt, Recheck};
        Some(match (self, trigger) {
            (Pending(work), Trigger::Start) => Running(work),

            (Running(_), Trigger::Finish) => Done,
            (Running(Recheck), Trigger::Outdate) => Pending(Attempt),
            (Running(work), Trigger::Requeue) => Pending(work),
            (Running(work), Trigger::GiveUp) => Failed(work),
            (Running(work), Trigger::Block) => Blocked(work),
            (Running(work), Trigger::TakeBack | Trigger::Correct) => Stale(work),

            // Whatever came of it, a stale step waits for its dependencies again.
            (Stale(_), Trigger::Finish) | (Stale(Recheck), Trigger::Outdate) => Pending(Recheck),
            (Stale(work), Trigger::Requeue | Trigger::GiveUp | Trigger::Block) => Pending(work),

            (Done, Trigger::TakeBack | Trigger::Correct) => Pending(Recheck),
            (Done, Trigger::Conflict) => Pending(Attempt),
            (Done, Trigger::Skip) => Skipped(Recheck),

            (Blocked(Attempt), Trigger::Overrule) => Done,
            (Failed(work) | Blocked(work), Trigger::Resume | Trigger::TakeBack) => Pending(work),
            (Failed(work) | Blocked(work) | Skipped(work), Trigger::Correct) => Pending(work),
            (Pending(work) | Failed(work) | Blocked(work), Trigger::Skip) => Skipped(work),

            (Pending(work), Trigger::Bypass) => Bypassed(work),
            (Bypassed(work), Trigger::TakeBack | Trigger::Correct) => Pending(work),
            (Bypassed(work), Trigger::Skip) => Skipped(work),

            (Pending(Attempt), Trigger::Wait) => Waiting,
            (Waiting, Trigger::Start) => Running(Attempt),
            (Waiting | InChild, Trigger::TakeBack | Trigger::Correct) => Pending(Attempt),
            (Waiting | InChild, Trigger::Skip) => Skipped(Attempt),

            (Running(Attempt), Trigger::Delegate) => InChild,
            (Failed(Attempt) | Blocked(Attempt), Trigger::Rejoin) => InChild,
            (InChild, Trigger::Finish) => Done,
            (InChild, Trigger::GiveUp) => Failed(Attempt),
            (InChild, Trigger::Block) => Blocked(Attempt),

            (Pending(_) | InChild | Done | Failed(_) | Blocked(_), Trigger::Undo) => Undone,

            _ => return None,
        })
    }

    /// The state that hosts are shown.
    fn state(self) -> StepState {
        match self {
            Self::Pending(_) => StepState::Pending,
            Self::Running(_) | Self::Stale(_) => StepState::Running,
            Self::Done => StepState::Done,
            Self::Failed(_) => StepState::Failed,
            Self::Blocked(_) => StepState::Blocked,
            Self::Skipped(_) | Self::Bypassed(_) => StepState::Skipped,
            Self::Waiting | Self::InChild => StepState::Waiting,
            Self::Undone => StepState::Undone,
        }
    }

    /// Whether the step's earlier result is being rechecked, or will be when it next runs.
    pub(crate) fn is_for_recheck(self) -> bool {
        match self {
            Self::Waiting | Self::InChild | Self::Done | Self::Undone => false,
            Self::Pending(work)
            | Self::Running(work)
            | Self::Stale(work)
            | Self::Failed(work)
            | Self::Blocked(work)
            | Self::Skipped(work)
            | Self::Bypassed(work) => work == Work::Recheck,
        }
    }

    pub(crate) fn is_stale(self) -> bool {
        matches!(self, Self::Stale(_))
    }
}
