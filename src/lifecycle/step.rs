//! A step's state machine, and all that is known of a step.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::state::StepState;
use crate::plan::record::{Changeset, Failure, StepResult, Usage};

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
    /// Why its last attempt failed.
    pub last_failure: Option<Arc<Failure>>,
    /// What all of its attempts have consumed.
    pub usage: Option<Usage>,
    /// How long it has been postponed, since it last finished or was resumed.
    pub(crate) postponed: Duration,
    /// Its `state` in full detail.
    pub(crate) stage: Stage,
}

impl StepProgress {
    /// What its last attempt changed, if that failed, or else what its result does.
    pub fn latest_changeset(&self) -> Option<&Changeset> {
        let failed = self.last_failure.as_ref().and_then(|failure| failure.changeset.as_ref());
        failed.or_else(|| self.result.as_ref()?.changeset.as_ref())
    }

    /// Follows the table. A trigger that has no row for this stage changes nothing.
    pub(super) fn fire(&mut self, trigger: Trigger) {
        self.stage = self.stage.after(trigger).unwrap_or(self.stage);
        self.state = self.stage.state();
    }
}

/// What a step does when it next runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Work {
    /// Its actor carries it out.
    Attempt,
    /// Its earlier result is looked at again, and may be kept or replayed with no actor.
    Review,
}

/// The states of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Pending(Work),
    Running(Work),
    /// It is running, but a result that it builds on has been taken back since it started.
    Stale(Work),
    Done,
    Failed(Work),
    Blocked(Work),
    Skipped(Work),
}

/// What can happen to a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Start,
    /// The attempt succeeded, or the review kept or replayed the result.
    Finish,
    /// The review found that the result no longer holds.
    Outdate,
    /// It was stopped or withdrawn, or it failed and has a retry left.
    Requeue,
    /// It failed, and has no retry left.
    GiveUp,
    Block,
    Resume,
    /// A result that it builds on was taken back.
    TakeBack,
    /// Its changeset conflicts with an earlier step's.
    Conflict,
    /// A correction changed it, or something that it builds on.
    Correct,
    Skip,
}

impl Default for Stage {
    fn default() -> Self {
        Self::Pending(Work::Attempt)
    }
}

impl Stage {
    /// The transition table.
    pub(super) fn after(self, trigger: Trigger) -> Option<Self> {
        use Stage::{Blocked, Done, Failed, Pending, Running, Skipped, Stale};
        use Work::{Attempt, Review};
        Some(match (self, trigger) {
            (Pending(work), Trigger::Start) => Running(work),

            (Running(_), Trigger::Finish) => Done,
            (Running(Review), Trigger::Outdate) => Pending(Attempt),
            (Running(work), Trigger::Requeue) => Pending(work),
            (Running(work), Trigger::GiveUp) => Failed(work),
            (Running(work), Trigger::Block) => Blocked(work),
            (Running(work), Trigger::TakeBack) => Stale(work),

            // Whatever came of it, a stale step waits for its dependencies again.
            (Stale(_), Trigger::Finish) | (Stale(Review), Trigger::Outdate) => Pending(Review),
            (Stale(work), Trigger::Requeue | Trigger::GiveUp | Trigger::Block) => Pending(work),

            (Done, Trigger::TakeBack | Trigger::Correct) => Pending(Review),
            (Done, Trigger::Conflict) => Pending(Attempt),
            (Done, Trigger::Skip) => Skipped(Review),

            (Failed(work) | Blocked(work), Trigger::Resume | Trigger::TakeBack) => Pending(work),
            (Failed(work) | Blocked(work) | Skipped(work), Trigger::Correct) => Pending(work),
            (Pending(work) | Failed(work) | Blocked(work), Trigger::Skip) => Skipped(work),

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
            Self::Skipped(_) => StepState::Skipped,
        }
    }

    /// Whether the step's earlier result is being reviewed, or will be when it next runs.
    pub(crate) fn is_for_review(self) -> bool {
        match self {
            Self::Done => false,
            Self::Pending(work)
            | Self::Running(work)
            | Self::Stale(work)
            | Self::Failed(work)
            | Self::Blocked(work)
            | Self::Skipped(work) => work == Work::Review,
        }
    }

    pub(crate) fn is_stale(self) -> bool {
        matches!(self, Self::Stale(_))
    }
}
