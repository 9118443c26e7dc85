//! What a plan's log holds. The JSON of these types is the stored format.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{command::StepMove, origin::NewPlan, refusal::Refusal, request::Signal, state::Phase};
use crate::plan::{
    decision::{Change, DecisionTree, Delta},
    error::Error,
    id::{Digest, PlanId, StepKey},
    json::check_depth,
    record::{
        Approval, Correction, Failure, Goal, Head, Push, Review, Revision, Settings, Usage, Verdict,
    },
};

/// Something that happened to a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The first event of every log.
    Created(NewPlan),
    /// A phase started.
    Started(Phase),
    /// The plan's steps were decided.
    Decided(Arc<DecisionTree>),
    /// They were changed in this way, as when a repair is added.
    Replanned(Arc<Delta>),
    /// The strategist, or an attempt that was stopped, consumed this.
    Spent(Usage),
    /// Nothing can be done until this time. In Execute, the plan is queued meanwhile.
    Deferred(Timestamp),
    /// The gate tried the base.
    Preflighted(Verdict),
    /// A step moved.
    Step(StepKey, StepMove),
    /// The results were put together.
    Assembled(Head),
    /// The gate judged the head with this digest.
    Judged(Digest, Verdict),
    /// The reviewer read the plan's whole change, which the results with this digest add up to.
    Reviewed(Digest, Arc<Review>),
    /// Apply is about to write the head to the target.
    Intended,
    /// The target has moved to this revision.
    Retargeted(Revision),
    /// The steps now start from this revision.
    Rebased(Revision),
    /// The head is about to be pushed to a pull request's branch.
    Pushing(Push),
    /// The pull request at this address holds what was pushed.
    Published(String),
    /// A phase finished.
    Completed(Phase),
    /// A phase failed, or waits for a person.
    Halted(Phase, Arc<Failure>),
    /// The run was stopped, ready to carry on.
    Suspended,
    /// A person paused the plan. Nothing more starts until it is resumed.
    Paused,
    /// The plan was queued again.
    Resumed,
    /// Its owner died, and another took it up unasked.
    Recovered,
    /// The plan's goal or rules were changed.
    #[non_exhaustive]
    Configured {
        /// How far it is now asked to go.
        goal: Goal,
        /// Its rules from now on.
        settings: Box<Settings>,
        /// Whether it needs a passing verdict.
        gated: bool,
    },
    /// A person made this correction, which changed the decisions in this way.
    Corrected(Arc<Correction>, Change),
    /// A person approved this.
    Approved(Approval),
    /// A person turned down the strategy, the changed tests or Apply, for this reason.
    Rejected(Approval, String),
    /// The plan was called off.
    Cancelled,
    /// This signal came.
    Signalled(Arc<Signal>),
    /// The plan was let go of until this time, a signal or a child's report.
    Slept(Option<Timestamp>),
    /// The plan was queued, since its time had come.
    Woke,
    /// This child plan, at this version, said how it had ended. The step's move follows.
    Reported(PlanId, u64),
    /// All that the plan owed to its parent and its children was delivered.
    Delivered,
    /// The plan began to be undone: because of this failure, or else on request.
    UndoBegan(Option<Arc<Failure>>),
    /// The undo of this step moved.
    Undo(StepKey, StepMove),
    /// Every effect has been reversed.
    Undone,
}

impl Event {
    /// Refuses an event that could not be read back from its JSON. A cost that is no number is dropped.
    pub(super) fn make_readable(&mut self) -> Result<(), Refusal> {
        let invalid = |error: Error| Refusal::Invalid(error.to_string());
        match self {
            Self::Configured { settings, .. } => settings.validate().map_err(invalid)?,
            Self::Decided(tree) if tree.decisions().is_empty() => return Err(Refusal::NoDecisions),
            Self::Signalled(signal) => check_depth("the signal", &signal.value).map_err(invalid)?,
            Self::Step(_, step_move) | Self::Undo(_, step_move) => {
                make_readable(step_move).map_err(invalid)?;
            }
            Self::Halted(_, failure) if failure.usage.is_some_and(has_no_number) => {
                drop_cost(&mut Arc::make_mut(failure).usage);
            }
            Self::Spent(usage) if has_no_number(*usage) => usage.cost_usd = None,
            _ => {}
        }
        Ok(())
    }

    /// The step that it is about, if it is about one.
    pub fn step(&self) -> Option<&StepKey> {
        match self {
            Self::Step(key, _) | Self::Undo(key, _) => Some(key),
            Self::Corrected(correction, _) => correction.edit.step(),
            Self::Approved(approval) => approval.step.as_ref(),
            _ => None,
        }
    }

    /// A stable name for listeners, such as `execute_started`. `execute_step` is a step's result.
    pub fn name(&self) -> &'static str {
        let by_phase = |phase: &Phase, names: [&'static str; 3]| names[*phase as usize];
        match self {
            Self::Created(_) => "created",
            Self::Started(phase) => {
                by_phase(phase, ["strategize_started", "execute_started", "apply_started"])
            }
            Self::Completed(phase) => {
                by_phase(phase, ["strategize_complete", "execute_complete", "apply_complete"])
            }
            Self::Halted(_, failure) if failure.kind.needs_a_person() => "waiting",
            Self::Halted(phase, _) => {
                by_phase(phase, ["strategize_failed", "execute_failed", "apply_failed"])
            }
            Self::Decided(_) | Self::Replanned(_) => "strategize_decisions",
            Self::Step(_, StepMove::Started) => "step_started",
            Self::Step(_, StepMove::Submitted(_)) => "step_submitted",
            Self::Step(_, StepMove::Finished(_) | StepMove::Overruled(_)) => "execute_step",
            Self::Step(_, StepMove::Stopped(_)) => "step_stopped",
            Self::Step(_, StepMove::Interrupted) => "step_interrupted",
            Self::Step(_, StepMove::Failed { .. }) => "step_failed",
            Self::Step(_, StepMove::Withdrawn) => "step_withdrawn",
            Self::Step(_, StepMove::Rechecking) => "step_reviewing",
            Self::Step(_, StepMove::Kept) => "step_kept",
            Self::Step(_, StepMove::Replayed(_)) => "step_replayed",
            Self::Step(_, StepMove::Outdated(_)) => "step_outdated",
            Self::Step(_, StepMove::Conflicted { .. }) => "step_conflicted",
            Self::Step(_, StepMove::Bypassed(_)) => "step_skipped",
            Self::Step(_, StepMove::Armed { .. }) => "step_waiting",
            Self::Step(_, StepMove::Received(_)) => "step_signalled",
            Self::Step(_, StepMove::Expired) => "step_deadline_passed",
            Self::Step(_, StepMove::Delegated { .. }) => "child_started",
            Self::Step(_, StepMove::Checkpointed(_)) | Self::Undo(_, StepMove::Checkpointed(_)) => {
                "checkpointed"
            }
            Self::Signalled(_) => "signalled",
            Self::Slept(_) => "slept",
            Self::Woke => "woke",
            Self::Reported(..) => "child_reported",
            Self::Delivered => "delivered",
            Self::UndoBegan(_) => "undo_began",
            Self::Undo(_, StepMove::Finished(_)) => "step_undone",
            Self::Undo(_, StepMove::Failed { .. }) => "undo_failed",
            Self::Undo(..) => "undo_started",
            Self::Undone => "undone",
            Self::Spent(_) => "spent",
            Self::Deferred(_) => "deferred",
            Self::Preflighted(_) => "preflighted",
            Self::Assembled(_) => "assembled",
            Self::Judged(..) => "judged",
            Self::Reviewed(..) => "reviewed",
            Self::Intended => "apply_intended",
            Self::Retargeted(_) => "retargeted",
            Self::Rebased(_) => "rebased",
            Self::Pushing(_) => "pushing",
            Self::Published(_) => "published",
            Self::Paused => "paused",
            Self::Suspended => "suspended",
            Self::Recovered => "recovered",
            Self::Resumed => "resumed",
            Self::Configured { .. } => "configured",
            Self::Corrected(..) => "corrected",
            Self::Approved(_) => "approved",
            Self::Rejected(..) => "rejected",
            Self::Cancelled => "cancelled",
        }
    }
}

fn make_readable(step_move: &mut StepMove) -> Result<(), Error> {
    if let StepMove::Delegated { plan, .. } = step_move {
        plan.validate()?;
    }
    match step_move {
        StepMove::Submitted(result)
        | StepMove::Finished(result)
        | StepMove::Replayed(result)
        | StepMove::Delegated { result, .. } => {
            check_depth("a step's output", &result.outcome.output)?;
            for step in &result.outcome.added {
                step.validate()?;
            }
            if result.outcome.usage.is_some_and(has_no_number) {
                drop_cost(&mut Arc::make_mut(result).outcome.usage);
            }
        }
        StepMove::Failed { failure, .. } | StepMove::Conflicted { failure, .. }
            if failure.usage.is_some_and(has_no_number) =>
        {
            drop_cost(&mut Arc::make_mut(failure).usage);
        }
        StepMove::Checkpointed(checkpoint) => check_depth("a checkpoint", &checkpoint.value)?,
        _ => {}
    }
    Ok(())
}

/// JSON has no way to write a cost that is infinite or not a number.
fn has_no_number(usage: Usage) -> bool {
    usage.cost_usd.is_some_and(|cost| !cost.is_finite())
}

fn drop_cost(usage: &mut Option<Usage>) {
    if let Some(usage) = usage {
        usage.cost_usd = None;
    }
}

/// An event that is on record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recorded {
    /// Its place in the plan's log, from 1.
    pub seq: u64,
    /// When it was recorded.
    pub at: Timestamp,
    /// What happened.
    pub event: Event,
}

impl Recorded {
    /// The events of one append, which followed event number `after`.
    pub fn batch(
        after: u64,
        at: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> impl Iterator<Item = Self> {
        events.into_iter().zip(after + 1..).map(move |(event, seq)| Self { seq, at, event })
    }
}
