//! Showing where plans stand. Nothing here takes a lease, so it works while a plan runs.

use jiff::Timestamp;

use super::{hints::why_asleep, status::PlanStatus};
use crate::{
    Plan, PlanId, Result, State,
    app::{App, view::History},
};

fn only_a_signal_can_move(plan: &Plan) -> bool {
    plan.state() == State::Sleeping
        && plan.wakes_at().is_none()
        && plan.awaited_children().is_empty()
}

impl App {
    /// The plan as it is on record, with its decisions.
    pub(crate) async fn status(&self, name: &str) -> Result<PlanStatus> {
        self.load_status(self.find(name).await?).await
    }

    /// The plan's status, and each attempt that led there.
    pub(crate) async fn history(&self, id: PlanId) -> Result<(PlanStatus, History)> {
        let (plan, history) = History::of(id, &self.engine.log(id).await?)?;
        Ok((self.status_of(plan).await?, history))
    }

    /// A text that stays the same for as long as nothing about the plan changes.
    ///
    /// A running plan has none, since its output grows between one version and the next.
    pub(crate) async fn change_stamp(&self, id: PlanId) -> Result<Option<String>> {
        let row = self.engine.row(id).await?;
        let interrupted = row.is_interrupted(Timestamp::now());
        if row.is_driven(Timestamp::now()) {
            return Ok(None);
        }
        // A rollback is kept in git, and adds no version.
        let is_rolled_back = row.standing.state == State::Applied
            && self.load_status(id).await?.rolled_back.is_some();
        Ok(Some(format!("{id}-{}-{interrupted}-{is_rolled_back}", row.version)))
    }

    pub(in crate::app) async fn load_status(&self, id: PlanId) -> Result<PlanStatus> {
        self.status_of(self.engine.plan(id).await?).await
    }

    pub(super) async fn status_of(&self, plan: Plan) -> Result<PlanStatus> {
        let row = self.engine.row(plan.id()).await?;
        let now = Timestamp::now();
        let interrupted = row.is_interrupted(now);
        let is_driven = row.is_driven(now);
        let next = self.next_command(&plan, interrupted, is_driven);
        // The plan is shown even if git cannot say whether it was rolled back, or where its target is.
        let rolled_back = self.engine.rolled_back(&plan).await.unwrap_or_default();
        let moved_target = self.engine.moved_target(&plan).await.unwrap_or_default();
        let mut status = PlanStatus {
            plan,
            interrupted,
            is_driven,
            next,
            rolled_back,
            moved_target,
            error: None,
        };
        if let Some(failure) = status.plan.error_details() {
            status.error = Some(self.with_command(failure.into(), &status));
        } else if only_a_signal_can_move(&status.plan) {
            status.error = Some(self.with_command(why_asleep(&status.plan), &status));
        }
        Ok(status)
    }
}
