//! What may be asked of a plan.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Phase;
use crate::plan::{
    decision::DecisionTree,
    id::{Digest, StepKey},
    record::{Correction, Failure, Goal, Head, Revision, Settings, StepResult, Usage, Verdict},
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
    /// Note that Apply is about to write.
    Intend,
    /// Build the head again on this revision, to which the target has moved.
    Retarget(Revision),
    /// Finish the phase, and queue the next.
    Complete,
    /// Stop with this failure, errored or waiting.
    Halt(Arc<Failure>),
    /// Stop, ready to carry on. The attempts in flight cost no retry.
    Suspend,
    /// Queue the plan again, with fresh retries for its failed and blocked steps.
    Resume,
    /// Queue a plan whose owner has died, unless that keeps happening with no new result.
    Recover,
    /// Change how far the plan goes, and its rules.
    #[non_exhaustive]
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
}

/// What happens to one step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepMove {
    /// An attempt begins.
    Started,
    /// The attempt succeeded.
    Finished(Arc<StepResult>),
    /// The attempt failed, or says that it is blocked.
    #[non_exhaustive]
    Failed {
        /// Why.
        failure: Arc<Failure>,
        /// When the next attempt is due, if there is to be one.
        retry_at: Option<Timestamp>,
    },
    /// The attempt or review never began, because the step's ancestors conflict with each other.
    Withdrawn,
    /// Something upstream has changed, so its earlier result is being looked at again.
    Reviewing,
    /// The earlier result stands as it is.
    Kept,
    /// The earlier result stands, with its changeset replayed on a new input.
    Replayed(Arc<StepResult>),
    /// The earlier result no longer stands, for this reason, so the step runs again.
    Outdated(String),
    /// Its changeset clashes with those of earlier steps, so it runs again on top of them.
    #[non_exhaustive]
    Conflicted {
        /// The steps that it now waits for.
        met: Vec<StepKey>,
        /// The clash, as its next attempt is told of it.
        failure: Arc<Failure>,
    },
}

impl StepMove {
    /// What the attempt that this move ends has consumed.
    pub(crate) fn usage(&self) -> Option<Usage> {
        match self {
            Self::Finished(result) => result.outcome.usage,
            Self::Failed { failure, .. } => failure.usage,
            _ => None,
        }
    }
}
