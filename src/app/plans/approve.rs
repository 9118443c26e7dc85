//! Approving and rejecting what a plan waits with.

use tokio_util::sync::CancellationToken;

use super::{drive::Until, person::require_a_person, status::PlanStatus};
use crate::{
    Approval, ApprovalPoint, Digest, ErrorKind, Plan, Result,
    app::{App, notes::note, terminal::ApprovalReply},
};

impl App {
    /// Grants the approval and queues the plan. With a `subject`, only if that is still what it waits with.
    pub(crate) async fn approve(&self, name: &str, subject: Option<Digest>) -> Result<PlanStatus> {
        require_a_person()?;
        let id = self.find(name).await?;
        self.drive(id, self.engine.approve(id, subject), Until::Goal).await
    }

    pub(crate) async fn reject(
        &self,
        name: &str,
        subject: Option<Digest>,
        why: String,
    ) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        self.drive(id, self.engine.reject(id, subject, why), Until::Goal).await
    }

    /// Asks the person at the terminal, if the plan waits for one. Returns whether it has been answered.
    pub(super) async fn ask_for_approval(
        &self,
        status: &PlanStatus,
        stop: &CancellationToken,
    ) -> Result<bool> {
        let plan = &status.plan;
        let Some(terminal) = &self.terminal else { return Ok(false) };
        let Some(request) = &status.error else { return Ok(false) };
        let Some(approval) = plan.approval() else { return Ok(false) };
        let is_dispute = request.kind() == ErrorKind::Blocked
            && plan.error_details().is_some_and(|failure| failure.step == approval.step);
        let has_asked = request.kind() == ErrorKind::Approval || is_dispute;
        let is_open = has_asked && plan.rejection().is_none();
        if !is_open || !terminal.is_interactive() || require_a_person().is_err() {
            return Ok(false);
        }
        terminal.show_request(plan, &approval, request);
        let subject = Some(approval.subject.clone());
        let recorded = loop {
            match stop.run_until_cancelled(terminal.ask()).await {
                Some(ApprovalReply::Approve) => {
                    break self.engine.approve(plan.id(), subject).await;
                }
                Some(ApprovalReply::Reject { why }) => {
                    break self.engine.reject(plan.id(), subject, why).await;
                }
                Some(ApprovalReply::ShowDiff) => {
                    terminal.show_diff(&self.diff_to_approve(plan, &approval).await?);
                }
                Some(ApprovalReply::Later) | None => return Ok(false),
            }
        };
        match recorded {
            Ok(_) => Ok(true),
            Err(refusal) if refusal.kind() == ErrorKind::Plan => {
                note(format!("it was answered elsewhere: {refusal}"));
                Ok(true)
            }
            Err(error) => Err(error),
        }
    }

    async fn diff_to_approve(&self, plan: &Plan, approval: &Approval) -> Result<Vec<u8>> {
        if approval.point == ApprovalPoint::Tests {
            return self.engine.diff_of_tests(plan).await;
        }
        self.engine.diff(plan, approval.step.as_ref().map(|key| key.as_str())).await
    }
}
