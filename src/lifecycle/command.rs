//! What may be asked of a plan.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    origin::NewPlan,
    request::{ChildReport, Signal},
    state::Phase,
};
use crate::plan::{
    decision::DecisionTree,
    id::{Digest, PlanId, StepKey},
    record::{
        Changeset, Checkpoint, Correction, Failure, Goal, Head, Push, Review, Revision, Settings,
        StepResult, Usage, Verdict,
    },
};

/// A request to move a plan, which [`decide`](super::decide) grants or refuses.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// Start this phase.
    Start(Phase),
    /// Take these decisions as the plan's steps.
    Decide(Arc<DecisionTree>),
    /// Count what was consumed outside any attempt that ended: by the strategist, or before a stop.
    Spend(Usage),
    /// Note that nothing can be done until this time. In Execute, queue the plan meanwhile.
    Defer(Timestamp),
    /// Take this verdict on the base.
    Preflight(Verdict),
    /// Move one step.
    Step(StepKey, StepMove),
    /// Take this as all the results put together.
    Assemble(Head),
    /// Take this verdict on the head.
    Judge(Verdict),
    /// Take this review of the plan's whole change.
    Review(Arc<Review>),
    /// Note that Apply is about to write.
    Intend,
    /// Build the head again on this revision, to which the target has moved.
    Retarget(Revision),
    /// Have the steps start from this revision, and replay their results there.
    Rebase(Revision),
    /// Note that the head is about to be pushed to a pull request's branch.
    Push(Push),
    /// Note that the pull request at this address holds what was pushed.
    Publish(String),
    /// Finish the phase, and queue the next.
    Complete,
    /// Stop with this failure, errored or waiting.
    Halt(Arc<Failure>),
    /// Stop, ready to carry on. The attempts in flight cost no retry.
    Suspend,
    /// Start nothing more, and pause once the running attempts have ended.
    BeginPause,
    /// Have the plan wait until it is resumed. The attempts in flight cost no retry.
    Pause,
    /// Queue the plan again, with fresh retries for its failed and blocked steps.
    Resume,
    /// Queue a plan whose owner has died, unless that keeps happening with no new result.
    Recover,
    /// Change how far the plan goes, and its rules.
    Configure {
        /// How far it is now asked to go.
        goal: Goal,
        /// Its rules from now on.
        settings: Box<Settings>,
        /// Whether a gate judges plans with these rules.
        gated: bool,
    },
    /// Take these decisions, which this correction gives.
    Correct(Arc<Correction>, Arc<DecisionTree>),
    /// Approve what the plan waits with, provided that it is this subject, if one is given.
    Approve(Option<Digest>),
    /// Turn down, for this reason, what the plan waits with, on the same condition.
    Reject(Option<Digest>, String),
    /// Call the plan off.
    Cancel,
    /// Keep this signal for the steps that await it, unless its delivery key has been used.
    Signal(Arc<Signal>),
    /// Let go of the plan until this time, a signal or a child's report. If a step is stuck meanwhile, the plan shows that.
    Sleep(Option<Timestamp>),
    /// Queue a plan that is asleep. No retry is renewed.
    Wake,
    /// Resume the plan, if it has been errored since this version.
    Retry(u64),
    /// Take note of how a child plan has ended.
    Report(Arc<ChildReport>),
    /// Note that all that the plan owed to its parent and its children has been delivered.
    Delivered,
    /// Begin to undo the plan, or give an undo that has failed fresh retries.
    Undo,
    /// Move the undo of the latest effect that still stands.
    UndoStep(StepMove),
}

/// What happens to one step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepMove {
    /// An attempt begins.
    Started,
    /// The attempt's work has passed its checks, and goes to the reviewer.
    Submitted(Arc<StepResult>),
    /// The attempt succeeded. If its work was submitted, the usage here is the reviewer's alone.
    Finished(Arc<StepResult>),
    /// The attempt failed, or says that it is blocked.
    Failed {
        /// Why.
        failure: Arc<Failure>,
        /// When the next attempt is due, if there is to be one.
        retry_at: Option<Timestamp>,
    },
    /// The attempt is being stopped, and leaves these changes for the next one.
    Stopped(Changeset),
    /// The attempt or recheck was stopped to make way for a correction. It costs no retry.
    Interrupted,
    /// A person has accepted this result over its reviewer's findings.
    Overruled(Arc<StepResult>),
    /// The attempt or recheck never began, because the step's ancestors conflict with each other.
    Withdrawn,
    /// Something upstream has changed, so its earlier result is being looked at again.
    #[serde(rename = "reviewing")]
    Rechecking,
    /// The earlier result stands as it is.
    Kept,
    /// The earlier result stands, with its changeset replayed on a new input.
    Replayed(Arc<StepResult>),
    /// The earlier result no longer stands, for this reason, so the step runs again.
    Outdated(String),
    /// Its changeset clashes with those of earlier steps, so it runs again on top of them.
    Conflicted {
        /// The steps that it now waits for.
        met: Vec<StepKey>,
        /// The clash, as its next attempt is told of it.
        failure: Arc<Failure>,
    },
    /// It is skipped, for this reason: its condition does not hold, or all that it needs was skipped so.
    Bypassed(String),
    /// It begins to wait for its timer or its signal.
    Armed {
        /// When its timer ends, if it has one.
        due: Option<Timestamp>,
        /// When it stops waiting for its signal, if it ever does.
        deadline: Option<Timestamp>,
    },
    /// It takes the signal with this delivery key, which came before any deadline.
    Received(String),
    /// Its deadline came before any signal.
    Expired,
    /// The attempt has saved this for the next one.
    Checkpointed(Arc<Checkpoint>),
    /// The attempt has started a child plan, and the step will end as that does.
    Delegated {
        /// The child's id.
        child: PlanId,
        /// What the child is created with.
        plan: Arc<NewPlan>,
        /// The step's result, but for the child's outputs.
        result: Arc<StepResult>,
    },
}

impl StepMove {
    /// What the attempt has consumed since its last move.
    pub(crate) fn usage(&self) -> Option<Usage> {
        match self {
            Self::Submitted(result) | Self::Finished(result) | Self::Delegated { result, .. } => {
                result.outcome.usage
            }
            Self::Failed { failure, .. } => failure.usage,
            _ => None,
        }
    }
}
