//! The calls that move a plan forward.

use std::sync::Arc;

use super::{
    components::Components,
    executor::{LeasedPlan, PlanExecutor},
    follow::Patience,
    handle::Engine,
    refusals::AmendedFirst,
    service::LifecycleService,
    stopped::Stopped,
};
use crate::{
    changeset::context::ExecutionContext,
    lifecycle::{Command, Phase, Plan, State},
    plan::{
        error::Result,
        id::PlanId,
        record::{Goal, Settings},
    },
    store::Lease,
};

/// Stages whatever comes first in a run, and says which phases follow, if any.
pub(super) trait Opening:
    FnOnce(&mut LeasedPlan) -> Result<Option<(Phase, Phase)>> + Send + 'static
{
}

impl<F: FnOnce(&mut LeasedPlan) -> Result<Option<(Phase, Phase)>> + Send + 'static> Opening for F {}

/// What a call has asked of a plan.
struct Asked {
    last: Phase,
    to_undo: bool,
}

impl Engine {
    /// Carries any unfinished plan on to its goal: a new one, or one that was interrupted, errored
    /// or waiting. No recorded result is repeated, and a failed or blocked step gets fresh retries.
    ///
    /// It drives the plan's children too, and waits for a timer that is due within ten seconds. If
    /// only a later timer or a signal can move the plan, it returns it [sleeping](State::Sleeping).
    pub async fn run(&self, id: PlanId) -> Result<Plan> {
        self.run_with(id, |_, _| ()).await
    }

    /// As [`Self::run`], once `change` has altered the plan's goal or settings, on the record.
    pub async fn run_with(
        &self,
        id: PlanId,
        change: impl FnOnce(&mut Goal, &mut Settings) + Send + 'static,
    ) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |leased| {
            let is_left = engine.queue(leased, change)?;
            Ok(if is_left { Some(remaining_phases(leased.plan())) } else { None })
        })
        .await
    }

    /// As [`Self::run_with`], but it only queues the plan, for a later call or another process to run.
    pub async fn requeue(
        &self,
        id: PlanId,
        change: impl FnOnce(&mut Goal, &mut Settings) + Send + 'static,
    ) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |leased| engine.queue(leased, change).map(|_| None)).await
    }

    /// Stages a resume with `change`, and says whether anything is left to run.
    pub(super) fn queue(
        &self,
        leased: &mut LeasedPlan,
        change: impl FnOnce(&mut Goal, &mut Settings),
    ) -> Result<bool> {
        let plan = leased.plan();
        let mut goal = plan.spec().goal;
        let mut settings = plan.settings().clone();
        change(&mut goal, &mut settings);
        // Success must not suggest that finished work went to another branch, or met other tests.
        if matches!(plan.state(), State::Complete | State::Applied)
            && settings.target == plan.settings().target
            && settings.test == plan.settings().test
        {
            return Ok(false);
        }
        self.check_target_kind(plan)?;
        leased.stage(Command::Resume)?;
        let plan = leased.plan();
        if goal != plan.spec().goal || settings != *plan.settings() {
            // An engine that lacks the plan's gate must not be a way round it.
            let gated = self.0.components.admit(&settings)?
                || (plan.is_gated() && settings.test == plan.settings().test);
            leased.stage(Command::Configure { goal, settings: Box::new(settings), gated })?;
        }
        Ok(true)
    }

    /// Decides the steps of a plan that is queued for Strategize.
    pub async fn strategize(&self, id: PlanId) -> Result<Plan> {
        self.drive(id, |_| Ok(Some((Phase::Strategize, Phase::Strategize)))).await
    }

    /// Carries out the steps of a plan that is queued for Execute, and has the gate judge them.
    pub async fn execute(&self, id: PlanId) -> Result<Plan> {
        self.drive(id, |_| Ok(Some((Phase::Execute, Phase::Execute)))).await
    }

    /// Lands a plan that has reached Apply. Applying an applied plan changes nothing, and is
    /// refused if its target has since lost the work.
    pub async fn apply(&self, id: PlanId) -> Result<Plan> {
        let engine = self.clone();
        self.drive(id, move |leased| {
            // The goal goes on the record, so that a later `run` knows that it was asked to go this far.
            let is_left = leased.plan().phase() != Phase::Apply
                || engine.queue(leased, |goal, _| *goal = Goal::Apply)?;
            Ok(if is_left { Some((Phase::Apply, Phase::Apply)) } else { None })
        })
        .await
    }

    /// Drives the plan from `opening`, on a task of its own, and sees it through any sleeps.
    pub(super) async fn drive(&self, id: PlanId, opening: impl Opening) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move { engine.drive_under(id, None, opening).await }).await
    }

    /// The same on this task, under a lease that is claimed here unless it is given.
    ///
    /// Its parts are boxed, so that this future is cheap to move.
    pub(super) async fn drive_under(
        &self,
        id: PlanId,
        lease: Option<Lease>,
        opening: impl Opening,
    ) -> Result<Plan> {
        let (stopped, asked) = Box::pin(self.hold(id, lease, opening)).await?;
        self.answer(stopped, asked).await
    }

    /// As [`Self::run`], for a new plan that is `leased` already.
    pub(super) async fn run_new(&self, leased: LeasedPlan) -> Result<Plan> {
        let opening = |leased: &mut LeasedPlan| Ok(Some(remaining_phases(leased.plan())));
        let (stopped, asked) = Box::pin(self.hold_leased(leased, opening)).await?;
        self.answer(stopped, asked).await
    }

    /// What a call returns, once its plan has been seen through any sleeps.
    async fn answer(&self, stopped: Stopped, asked: Option<Asked>) -> Result<Plan> {
        let Some(Asked { last, to_undo }) = asked else { return Ok(stopped.plan) };
        Box::pin(self.see_through(stopped, last, Patience::Brief)).await?.into_result(to_undo)
    }

    /// Drives the plan up to the phase `last`, if it is due. It renews no retries.
    ///
    /// One that a worker has claimed comes with its `lease`, and is let go of if its next retry is far off.
    pub(super) async fn carry_on(
        &self,
        id: PlanId,
        lease: Option<Lease>,
        last: Phase,
        accept: impl FnOnce(&Plan) -> Result<()> + Send + 'static,
    ) -> Result<Stopped> {
        let clock = self.components().clock;
        let opening = move |leased: &mut LeasedPlan| {
            accept(leased.plan())?;
            leased.may_park = lease.is_some();
            let plan = leased.plan();
            if plan.state() == State::Processing {
                leased.stage(Command::Recover)?;
            } else if plan.is_asleep() && plan.wakes_at().is_some_and(|due| due <= clock.now()) {
                leased.stage(Command::Wake)?;
            }
            if leased.plan().state() != State::Queued {
                return Ok(None);
            }
            let (first, goal) = remaining_phases(leased.plan());
            Ok(Some((first, goal.min(last))))
        };
        Ok(self.hold(id, lease, opening).await?.0)
    }

    /// Drives the plan under its lease, which is claimed here unless it is given.
    async fn hold(
        &self,
        id: PlanId,
        lease: Option<Lease>,
        opening: impl Opening,
    ) -> Result<(Stopped, Option<Asked>)> {
        let lease = match lease {
            Some(lease) => lease,
            None => self.0.service.claim(id).await?,
        };
        self.hold_leased(self.open(lease).await?, opening).await
    }

    async fn hold_leased(
        &self,
        mut leased: LeasedPlan,
        opening: impl Opening,
    ) -> Result<(Stopped, Option<Asked>)> {
        let mut asked = None;
        let outcome = async {
            self.check_reach(leased.plan()).await?;
            leased.commit().await?;
            let phases = opening(&mut leased)?;
            self.refuse_staged_secrets(leased.plan(), leased.staged()).await?;
            let Some((first, last)) = phases else {
                return Ok(self.refuse_if_dropped(leased.plan()).await?);
            };
            self.check_target_kind(leased.plan())?;
            asked = Some(Asked { last, to_undo: leased.plan().is_undoing() });
            self.executor(leased.plan())?.drive(&mut leased, first, last).await
        };
        let outcome = outcome.await;
        Ok((leased.conclude(outcome).await?, asked))
    }

    /// Loads the plan that `lease` is for, and stages what its inbox asks for.
    pub(super) async fn open(&self, lease: Lease) -> Result<LeasedPlan> {
        self.open_on(self.0.service.clone(), lease).await
    }

    pub(super) async fn open_on(
        &self,
        service: Arc<dyn LifecycleService>,
        lease: Lease,
    ) -> Result<LeasedPlan> {
        let mut leased = LeasedPlan::under(lease, service, &self.0.components).await?;
        leased.courier = Some(Arc::new(self.clone()));
        Ok(leased)
    }

    fn executor(&self, plan: &Plan) -> Result<PlanExecutor> {
        self.components().check_actors(plan.actors())?;
        let strategist = self.strategist_of(plan.spec())?;
        let mut components = Components { strategist, ..self.components().clone() };
        components.context = components.context.map(|shared| {
            Arc::new(ExecutionContext::new(
                Arc::clone(shared.sandbox()),
                Arc::clone(shared.changeset_store()),
            ))
        });
        if let Some((applier, context)) = components.applier.clone().zip(components.context.clone())
        {
            components.applier = Some(Arc::new(AmendedFirst { applier, context }));
        }
        Ok(PlanExecutor { service: self.0.service.clone(), components })
    }
}

/// The phase that a queued plan is in, and the last one that it was asked to run.
pub(super) fn remaining_phases(plan: &Plan) -> (Phase, Phase) {
    (plan.phase(), if plan.spec().goal == Goal::Apply { Phase::Apply } else { Phase::Execute })
}
