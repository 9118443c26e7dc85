//! What the use cases need from the terminal that a command runs in.

use async_trait::async_trait;

use super::{live::PlanLogs, view::History};
use crate::{Approval, Error, Plan, PlanId, Recorded, StepKey};

pub(crate) use crate::actor::STRATEGIST_STEP;

/// Shows progress, and asks a person for approvals.
#[async_trait]
pub(crate) trait Terminal: Send + Sync {
    /// Shows whatever happens to `plan` from here on.
    fn follow(&self, plan: Plan, logs: Option<PlanLogs>);

    /// Shows what another process is already doing for that plan.
    fn show_running(&self, history: &History);

    /// Shows an event that another process has recorded.
    fn show_event(&self, id: PlanId, entry: &Recorded);

    /// Shows what a running step is doing.
    fn show_activity(&self, step: &StepKey, activity: &str);

    /// Removes the lines that show what is running.
    fn clear(&self);

    /// Whether a person can answer questions here.
    fn is_interactive(&self) -> bool;

    /// Shows what the plan waits with, ahead of [`Self::ask`].
    fn show_request(&self, plan: &Plan, approval: &Approval, request: &Error);

    fn show_diff(&self, patch: &[u8]);

    async fn ask(&self) -> ApprovalReply;
}

/// What a person says when asked for an approval.
pub(crate) enum ApprovalReply {
    Approve,
    Reject { why: String },
    ShowDiff,
    Later,
}
