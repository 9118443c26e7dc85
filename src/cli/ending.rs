//! How a command ends: where the plan stands, and the next thing to type.

use super::{place::Place, rollback::rollback_line};
use crate::{
    app::{
        site::Account,
        view::{checks, impact_lines, last_lines, summary},
        wire,
    },
    lifecycle::{Impact, Plan},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
        record::Judgement,
    },
};

impl Place<'_> {
    /// Prints the plan that a command has moved, and passes on the command's error.
    pub(super) async fn report(&self, id: PlanId, outcome: Result<Plan>) -> Result<()> {
        self.tell(self.conclude(id, outcome).await?, None)
    }

    /// The same, for an account that is made already, and with what a correction did.
    pub(super) fn tell(&self, account: Account, impact: Option<&Impact>) -> Result<()> {
        let Account { plan, interrupted, next, rolled_back, error } = &account;
        let mut lines = Vec::new();
        if !error.as_ref().is_some_and(|error| is_refusal(error.kind())) {
            lines.push(String::new());
            lines.extend(summary(plan, *interrupted));
            lines.extend(impact.into_iter().flat_map(impact_lines));
            lines.extend(rolled_back.as_deref().map(rollback_line));
            lines.extend(evidence(plan));
        }
        if error.is_none() {
            lines.push(format!("Next: {next}"));
        }
        self.console.conclude(|| wire::with_impact(account.document(), impact), lines);
        account.error.map_or(Ok(()), Err)
    }
}

/// Whether a call that fails so has changed nothing.
pub(super) fn is_refusal(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Plan | ErrorKind::Held | ErrorKind::Validation | ErrorKind::NotFound)
}

/// What the step or the gate that stopped the plan had to say.
pub(super) fn evidence(plan: &Plan) -> Vec<String> {
    let verdict = plan.latest_verdict().filter(|verdict| verdict.judgement() != Judgement::Passed);
    let mut lines = verdict.map(checks).unwrap_or_default();
    let output = verdict
        .map(|verdict| &verdict.output)
        .or(plan.error_details().map(|failure| &failure.output));
    lines.extend(output.into_iter().flat_map(|output| last_lines(output)));
    lines
}
