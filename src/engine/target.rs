//! Where a plan's target now stands, and moving the plan there.

use super::{executor::current_tip, handle::Engine};
use crate::{
    lifecycle::{Command, Plan, Refusal},
    plan::{error::Result, id::PlanId, record::Revision},
};

impl Engine {
    /// The tip of the plan's target, if the plan is unfinished and its work is not built on that.
    pub async fn moved_target(&self, plan: &Plan) -> Result<Option<Revision>> {
        let has_branch = plan.applies() && plan.spec().target_kind.is_history();
        if !has_branch || plan.state().is_finished() || plan.is_applying() || plan.base().is_none()
        {
            return Ok(None);
        }
        self.check_reach(plan).await?;
        let tip = current_tip(self.context()?.changeset_store().as_ref(), plan).await?;
        Ok(if tip.as_ref() == plan.base() { None } else { tip })
    }

    /// Moves the plan's base to the tip of its target, and queues the plan as a resume does.
    ///
    /// When it next runs, each finished step is replayed there. A step runs again only if its
    /// change conflicts or its checks fail, and it is then shown its earlier diff.
    pub async fn rebase(&self, id: PlanId) -> Result<Plan> {
        let plan = self.plan(id).await?;
        if let Some(reason) = plan.why_no_rebase() {
            return Err(Refusal::CannotRebase(reason).into());
        }
        self.check_reach(&plan).await?;
        let changesets = self.context()?.changeset_store();
        let Some(tip) = current_tip(changesets.as_ref(), &plan).await? else { return Ok(plan) };
        // The base must outlive its branch.
        changesets.commit(id, &tip, &[]).await?;
        self.drive(id, move |leased| {
            leased.stage(Command::Resume)?;
            leased.stage(Command::Rebase(tip)).map(|()| None)
        })
        .await
    }
}
