//! What a person does to a plan that is under way: corrections and approvals.

use super::{Engine, executor::LeasedPlan};
use crate::{
    lifecycle::{Command, Phase, Plan, State},
    plan::{
        error::Result,
        id::{Digest, PlanId},
        record::Correction,
    },
};

impl Engine {
    /// Makes a correction, brings what it reaches up to date, and has the gate judge the whole. It never applies.
    ///
    /// It works on any plan that is not applied, cancelled or undone. [`Plan::foresee`] says beforehand what
    /// it would do, and [`Impact::of`](crate::Impact::of) afterwards what it did.
    ///
    /// ```
    /// use planloom::{Correction, Engine, ExecuteStubActor, MemoryStore, PlanSpec};
    ///
    /// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
    /// let engine = Engine::builder(MemoryStore::default()).actor("stub", ExecuteStubActor).build();
    /// let id = engine.create(PlanSpec::from_text("stub", "- Pick\n- Pack")).await?.id();
    /// engine.run(id).await?;
    /// let plan = engine.correct(id, Correction::of("2").with("use the small box")).await?;
    /// assert_eq!(Vec::from_iter(plan.steps().map(|(_, step)| step.attempts)), [1, 2]);
    /// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub async fn correct(&self, id: PlanId, correction: Correction) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |leased| {
            if !leased.plan().has_taken(&correction) {
                engine.stage_correction(leased, correction)?;
            } else if is_under_way(leased.plan()) {
                // The first call was cut short, so this one finishes its work.
                leased.stage(Command::Resume)?;
            } else {
                return Ok(None);
            }
            Ok(Some((leased.plan().phase(), Phase::Execute)))
        })
        .await
    }

    /// As [`Self::correct`], but it only records the correction, and leaves the plan queued.
    pub async fn record_correction(&self, id: PlanId, correction: Correction) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |leased| engine.stage_correction(leased, correction).map(|()| None))
            .await
    }

    fn stage_correction(&self, leased: &mut LeasedPlan, correction: Correction) -> Result<()> {
        if leased.plan().has_taken(&correction) {
            return Ok(());
        }
        self.check_target_kind(leased.plan())?;
        let named_before = leased.plan().actors().clone();
        leased.stage(leased.plan().correct(correction)?)?;
        self.0.components.check_actors(leased.plan().actors().difference(&named_before))?;
        self.0.components.check_commands(leased.plan().tree().strategy().commands())
    }

    /// Grants the plan's [`approval`](Plan::approval), and queues it.
    ///
    /// Pass the `subject` that the person was shown, so that it is refused if the plan has changed since.
    /// With a subject it is also safe to repeat.
    pub async fn approve(&self, id: PlanId, subject: Option<Digest>) -> Result<Plan> {
        self.drive(id, |leased| leased.stage(Command::Approve(subject)).map(|()| None)).await
    }

    /// Turns that approval down. A step is queued to run again, and is told `why`. A strategy or an
    /// Apply waits until the plan is corrected or cancelled.
    pub async fn reject(
        &self,
        id: PlanId,
        subject: Option<Digest>,
        why: impl Into<String>,
    ) -> Result<Plan> {
        let reject = Command::Reject(subject, why.into());
        self.drive(id, |leased| leased.stage(reject).map(|()| None)).await
    }
}

/// Whether the plan has steps left, and nothing has stopped it.
fn is_under_way(plan: &Plan) -> bool {
    let is_going = matches!(plan.state(), State::Queued | State::Processing | State::Sleeping);
    is_going && plan.phase() != Phase::Apply
}
