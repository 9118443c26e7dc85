//! What a person does to a plan that is under way: corrections and approvals.

use std::sync::Arc;

use uuid::Uuid;

use super::{Engine, drive::Opening, executor::LeasedPlan, service::LifecycleService};
use crate::{
    lifecycle::{Command, Phase, Plan, Refusal, Request, State, decide},
    plan::{
        error::{ErrorKind, Result},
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
    /// If the plan is running, in this process or another, this returns once the correction is on record, and
    /// that run carries on to its goal. The steps that the correction reaches are stopped, and the others
    /// are not disturbed. A [paused](Self::pause) plan takes the correction, and stays paused.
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
        self.to_the_end(async move {
            let own = engine.clone();
            let staged = correction.clone();
            let opening = move |leased: &mut LeasedPlan| {
                if leased.plan().has_taken(&staged) {
                    // The first call may have been cut short, so this one finishes its work.
                    return finish_correction(leased);
                }
                own.stage_correction(leased, staged)?;
                let plan = leased.plan();
                Ok(if plan.is_paused() { None } else { Some((plan.phase(), Phase::Execute)) })
            };
            if let Some(plan) = engine.drive_unless_held(id, opening).await? {
                return Ok(plan);
            }
            let plan = engine.send_correction(id, correction).await?;
            // The owner may have taken it just as it let go of the plan.
            Ok(engine.drive_unless_held(id, finish_correction).await?.unwrap_or(plan))
        })
        .await
    }

    /// As [`Self::correct`], but it only records the correction. A plan that is not running is left queued.
    pub async fn record_correction(&self, id: PlanId, correction: Correction) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move {
            let own = engine.clone();
            let staged = correction.clone();
            let opening =
                move |leased: &mut LeasedPlan| own.stage_correction(leased, staged).map(|()| None);
            match engine.drive_unless_held(id, opening).await? {
                Some(plan) => Ok(plan),
                None => engine.send_correction(id, correction).await,
            }
        })
        .await
    }

    /// Gives nothing if another owner has the plan.
    async fn drive_unless_held(&self, id: PlanId, opening: impl Opening) -> Result<Option<Plan>> {
        match self.0.service.claim(id).await {
            Err(held) if held.kind() == ErrorKind::Held => Ok(None),
            lease => self.drive_under(id, Some(lease?), opening).await.map(Some),
        }
    }

    /// Has the plan's owner make the correction, and gives the plan once that is on record.
    async fn send_correction(&self, id: PlanId, mut correction: Correction) -> Result<Plan> {
        let plan = self.plan(id).await?;
        if plan.has_taken(&correction) {
            return Ok(plan);
        }
        self.check_reach(&plan).await?;
        self.check_target_kind(&plan)?;
        let events = decide(&plan, plan.correct(correction.clone())?)?;
        self.refuse_staged_secrets(&plan, &events).await?;
        let mut corrected = plan.clone();
        for event in &events {
            corrected.apply(event);
        }
        self.0.components.check_actors(corrected.actors().difference(plan.actors()))?;
        self.0.components.check_commands(corrected.tree().strategy().commands())?;

        correction.foreseen_at = None;
        // The key is how this call finds its correction on the record.
        correction.idempotency_key.get_or_insert_with(|| Uuid::now_v7().to_string());
        let plan = self.send_and_wait(id, Request::Correct(Arc::new(correction.clone()))).await?;
        if plan.has_taken(&correction) {
            return Ok(plan);
        }
        decide(&plan, plan.correct(correction)?)?;
        Err(Refusal::NotWhatWasShown.into())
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

/// Runs what a correction that is on record has left to do.
fn finish_correction(leased: &mut LeasedPlan) -> Result<Option<(Phase, Phase)>> {
    if !is_under_way(leased.plan()) {
        return Ok(None);
    }
    leased.stage(Command::Resume)?;
    Ok(Some((leased.plan().phase(), Phase::Execute)))
}

/// Whether the plan has steps left, and nothing has stopped it.
fn is_under_way(plan: &Plan) -> bool {
    let is_going = matches!(plan.state(), State::Queued | State::Processing | State::Sleeping);
    is_going && plan.phase() != Phase::Apply && !plan.is_paused()
}
