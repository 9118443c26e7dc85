//! Taking a plan to a pull request.

use std::sync::Arc;

use super::{
    executor::LeasedPlan,
    guard::{PhaseResult, guarded},
    handle::Engine,
    publisher::Publisher,
    refusals::refuse_unamended,
    service::LifecycleService,
};
use crate::{
    lifecycle::{Command, Phase, Plan, Refusal, State, decide},
    plan::{error::Result, id::PlanId, record::Goal},
};

impl Engine {
    /// Builds the plan's work on its target's tip, has the gate judge that, and has `publisher` offer it for review.
    ///
    /// It needs the same approvals as Apply. The plan does not end, so it can be corrected and
    /// published again. Its goal becomes [`Goal::Execute`], so that no worker lands it meanwhile.
    pub async fn publish(&self, id: PlanId, publisher: Arc<dyn Publisher>) -> Result<Plan> {
        let engine = self.clone();
        let plan = self.drive(id, move |leased| engine.finish_execute(leased)).await?;
        if let Some(tip) = self.moved_target(&plan).await? {
            self.drive(id, |leased| {
                leased.stage(Command::Start(Phase::Apply))?;
                leased.stage(Command::Retarget(tip))?;
                Ok(Some((Phase::Execute, Phase::Execute)))
            })
            .await?;
        }
        let engine = self.clone();
        self.to_the_end(async move {
            let lease = engine.0.service.claim(id).await?;
            let mut leased = engine.open(lease).await?;
            let outcome = engine.offer(&mut leased, &*publisher).await;
            leased.conclude(outcome).await?.into_result(false)
        })
        .await
    }

    /// Queues the plan for whatever is left of Execute. One that has stopped at a step is refused.
    fn finish_execute(&self, leased: &mut LeasedPlan) -> Result<Option<(Phase, Phase)>> {
        let plan = leased.plan();
        if plan.state().is_finished() {
            return Err(Refusal::Finished(plan.state()).into());
        }
        let is_under_way = matches!(plan.state(), State::Queued | State::Processing);
        if plan.phase() == Phase::Strategize || !(is_under_way || plan.is_settled()) {
            return Err(Refusal::Unfinished.into());
        }
        if plan.is_applying() {
            return Err(Refusal::Applying.into());
        }
        self.queue(leased, |goal, _| *goal = Goal::Execute)?;
        let is_judged = leased.plan().phase() == Phase::Apply;
        Ok(if is_judged { None } else { Some((Phase::Execute, Phase::Execute)) })
    }

    async fn offer(&self, leased: &mut LeasedPlan, publisher: &dyn Publisher) -> PhaseResult {
        leased.commit().await?;
        decide(leased.plan(), Command::Start(Phase::Apply))?;
        if let Some(request) = leased.plan().approval_request() {
            // The plan then waits, just as Apply would have left it.
            leased.stage(Command::Start(Phase::Apply))?;
            return Err(request.into());
        }
        refuse_unamended(self.context()?, leased.plan().id()).await?;
        let stop = leased.stop_token().clone();
        let push = guarded(&stop, publisher.prepare(leased.plan())).await?;
        leased.stage(Command::Push(push.clone()))?;
        leased.commit().await?;
        let url = guarded(&stop, publisher.publish(leased.plan(), &push)).await?;
        Ok(leased.stage(Command::Publish(url))?)
    }
}
