//! Why a command is refused.

use super::{Phase, State};
use crate::plan::{
    error::{Error, ErrorKind},
    id::StepKey,
};

/// Why [`decide`](super::decide) refused a command. It is the source of the [`Error`] that a caller gets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Nothing is left to run.
    #[error("the plan is {0}")]
    Finished(State),
    /// The command belongs to another phase.
    #[error("the plan is not in {needed:?} phase: it is in {actual:?}")]
    #[non_exhaustive]
    WrongPhase {
        /// The command's phase.
        needed: Phase,
        /// The plan's.
        actual: Phase,
    },
    /// Only a queued plan starts a phase.
    #[error("the plan is not queued: it is {0}")]
    NotQueued(State),
    /// The phase has not been started.
    #[error("the plan is not processing: it is {0}")]
    NotProcessing(State),
    /// No steps have been decided.
    #[error("the plan has no decision tree")]
    NoDecisions,
    /// No person is being waited for.
    #[error("the plan is not waiting for an approval")]
    NothingToApprove,
    /// What the plan waits with is not what the person was shown.
    #[error("the plan has changed since that was shown")]
    NotWhatWasShown,
    /// It was turned down, and only a correction lifts that.
    #[error("the plan was rejected, and waits to be corrected or cancelled")]
    Rejected,
    /// A person has yet to approve it.
    #[error("the plan needs an approval first")]
    Unapproved,
    /// The new settings lack an approval point that the plan has.
    #[error("an approval point cannot be removed")]
    ApprovalIsFixed,
    /// A rejection must say why.
    #[error("the reason is empty")]
    NoReason,
    /// The plan is at its limit of steps.
    #[error("the plan has too many steps to gain a repair")]
    NoRoomForRepair,
    /// No step has this key.
    #[error("the plan has no step {0}")]
    UnknownStep(StepKey),
    /// The step's state, its dependencies or the limit on jobs forbids the move.
    #[error("step {0} cannot make that move now")]
    StepOutOfTurn(StepKey),
    /// Some steps have no result, or the results have not been put together.
    #[error("the plan's steps are not finished")]
    Unfinished,
    /// The head has no passing verdict.
    #[error("the plan has not passed its gate")]
    NotPassed,
    /// The reviewer has not read the whole change, or objects to it.
    #[error("the plan has not passed its review")]
    NotReviewed,
    /// The plan has no reviewer, its change is not ready for one, or it has been read already.
    #[error("the plan is not waiting for a review")]
    NothingToReview,
    /// The head's files are those of its base.
    #[error("the plan changed nothing")]
    NoChange,
    /// Apply may have written part of the work, so it must be finished.
    #[error("Apply has begun to write, and can only be finished")]
    Applying,
    /// The plan has no files, or its steps cannot start from another revision, for this reason.
    #[error("the plan cannot be rebased: {0}")]
    CannotRebase(&'static str),
    /// The plan is being undone, and goes forward no more.
    #[error("the plan is being undone")]
    Undoing,
    /// Nobody has asked for the plan to be undone, or the move is not the next one.
    #[error("the undo cannot make that move now")]
    UndoOutOfTurn,
    /// The plan waits for no timer, signal or child plan.
    #[error("the plan is not asleep")]
    NotAsleep,
    /// The steps that a result would add do not fit in the plan, for this reason.
    #[error("the steps cannot be added: {0}")]
    CannotAdd(String),
    /// The log could not be read again if it held this.
    #[error("{0}")]
    Invalid(String),
    /// The results on record were made under the other mode.
    #[error("a plan cannot be made read-only, or cease to be, once it is created")]
    ReadOnlyIsFixed,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let kind = match refusal {
            Refusal::UnknownStep(_) => ErrorKind::NotFound,
            Refusal::NoChange => ErrorKind::NoChange,
            Refusal::ReadOnlyIsFixed
            | Refusal::ApprovalIsFixed
            | Refusal::NoReason
            | Refusal::CannotAdd(_)
            | Refusal::Invalid(_) => ErrorKind::Validation,
            _ => ErrorKind::Plan,
        };
        Self::new(kind, refusal.to_string()).with_source(refusal.into())
    }
}
