//! What lands judged work on its target.

use std::any::Any;

use async_trait::async_trait;

use super::candidate::Candidate;
use crate::plan::{
    error::{Error, ErrorKind, Result},
    record::Revision,
};

/// What came of an [`Applier`]'s try.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Landing {
    /// The work is on the target.
    Landed,
    /// The target is now at this revision, and nothing was written. The work is rebuilt there and judged again.
    Moved(Revision),
}

/// The right to land on a target. It passes to another plan when this is dropped.
pub type Turn = Box<dyn Any + Send + Sync>;

/// The record of an Apply that is about to write. Once it is made, the plan can only go forward.
#[async_trait]
pub trait Intent: Send {
    /// Whether an earlier try recorded it, and so may have written part of the work.
    fn is_recorded(&self) -> bool;

    /// Records it durably. Call this after the last check, and before the first write.
    async fn record(&mut self) -> Result<()>;
}

/// Lands a plan's work on its target.
#[async_trait]
pub trait Applier: Send + Sync {
    /// Waits until no other plan is landing on the same target. By default plans do not take turns.
    ///
    /// The turn is held while the work is judged on a target that has moved, so that it cannot move again.
    async fn take_turn(&self, candidate: &Candidate) -> Result<Turn> {
        let _ = candidate;
        Ok(Box::new(()))
    }

    /// Lands `candidate`. After a crash this is called again, so a repeat must be harmless.
    ///
    /// An error of the kind [`Conflict`](ErrorKind::Conflict) leaves the plan waiting for a person.
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing>;

    /// Whether the target still holds `candidate`, which has landed.
    async fn is_in_place(&self, candidate: &Candidate) -> Result<bool> {
        let _ = candidate;
        Ok(true)
    }

    /// Undoes `candidate`, which has landed. A repeat must be harmless. By default it refuses.
    async fn rollback(&self, candidate: &Candidate) -> Result<()> {
        let _ = candidate;
        Err(Error::new(ErrorKind::Plan, "this Applier cannot roll a plan back")
            .with_hint("undo its work by hand"))
    }

    /// The name of whatever undid `candidate`, if anything has.
    async fn rolled_back(&self, candidate: &Candidate) -> Result<Option<String>> {
        let _ = candidate;
        Ok(None)
    }
}
