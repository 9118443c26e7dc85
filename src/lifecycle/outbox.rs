//! What a plan owes to other plans. A message stays until its delivery is on record, so a crash loses none.

use std::sync::Arc;

use super::origin::NewPlan;
use crate::plan::id::PlanId;

/// A message to another plan. Each is harmless to repeat.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Message {
    /// Create this child. If it exists, have it carry on.
    StartChild(PlanId, Arc<NewPlan>),
    CancelChild(PlanId),
    UndoChild(PlanId),
    /// Tell the parent how this plan has ended.
    Report,
}
