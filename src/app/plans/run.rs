//! Running a plan, in whole or a phase at a time, and pausing or cancelling it.

use futures_util::TryFutureExt;

use super::{create::PlanDraft, drive::Until, plan_file::PlanFile, status::PlanStatus};
use crate::{
    Error, Phase, PlanId, Refusal, Result,
    app::{
        App, agents,
        config::{Layers, Options},
        notes::note,
        sandbox,
    },
};

/// What is to change as a plan is resumed.
#[derive(Default)]
pub(crate) struct ResumeRequest {
    /// It is refused unless it is the plan's own.
    pub tag: Option<String>,
    /// Whether the plan first moves to its target's tip.
    pub rebase: bool,
    pub flags: Options,
}

impl App {
    /// Creates a plan and takes it to its goal, here or in the background.
    pub(crate) async fn run(&self, file: &PlanFile, flags: Options) -> Result<PlanStatus> {
        let layers = self.layers(flags)?;
        let detach = layers.detach();
        let draft = PlanDraft { reserved: !detach, ..PlanDraft::of_file(file, &layers)? };
        let id = self.record_plan(draft, layers).await?.id();
        if detach {
            return self.run_in_background(id, Until::Goal).await;
        }
        self.drive(id, self.engine.run(id), Until::Goal).await
    }

    /// Carries an unfinished plan on, with `flags` changing its settings.
    pub(crate) async fn resume(
        &self,
        name: &str,
        ResumeRequest { tag, rebase, flags }: ResumeRequest,
    ) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        let plan = self.engine.plan(id).await?;
        let layers = Layers::from(flags);
        if tag.is_some() && tag != plan.spec().tag {
            return Err(Error::validation("a plan's tag is fixed when it is created")
                .with_hint("run the file again with that tag"));
        }
        let adds_strategist = layers.strategist() && plan.spec().strategist.is_none();
        if adds_strategist || !layers.context().is_empty() {
            let message = "a plan's strategist and context are fixed when it is created";
            return Err(Error::validation(message).with_hint("run the file again with them"));
        }
        sandbox::require_changed(self.repository()?, &plan, layers.clone()).await?;
        agents::reintroduce(&plan, layers.clone())?;
        let detach = layers.detach();
        let change = |goal: &mut _, settings: &mut _| layers.apply(goal, settings);
        if !detach && !rebase {
            return self.drive(id, self.engine.run_with(id, change), Until::Goal).await;
        }
        let queue = async {
            if let Some(reason) = plan.why_no_rebase()
                && rebase
            {
                return Err(Refusal::CannotRebase(reason).into());
            }
            // The settings come first, since they may name another target.
            let queued = self.engine.requeue(id, change).await?;
            if rebase { self.engine.rebase(id).await } else { Ok(queued) }
        };
        if !detach {
            return self.drive(id, queue.and_then(|_| self.engine.run(id)), Until::Goal).await;
        }
        match queue.await {
            Ok(_) => self.run_in_background(id, Until::Goal).await,
            Err(refusal) => self.conclude(id, Err(refusal)).await,
        }
    }

    pub(crate) async fn strategize(&self, name: &str) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        self.drive(id, self.engine.strategize(id), Until::Goal).await
    }

    pub(crate) async fn execute(&self, name: &str) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        self.drive(id, self.engine.execute(id), Until::Executed).await
    }

    /// Lands the plan on its branch, or on the branch `into`.
    pub(crate) async fn apply(&self, name: &str, into: Option<String>) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        // A plan that has not reached Apply is refused, and keeps its target.
        if into.is_none() || self.engine.plan(id).await?.phase() != Phase::Apply {
            return self.drive(id, self.engine.apply(id), Until::Goal).await;
        }
        let layers = Layers::from(Options { into, apply: Some(true), ..Options::default() });
        let call = self.engine.run_with(id, |goal, settings| layers.apply(goal, settings));
        self.drive(id, call, Until::Goal).await
    }

    /// It needs no repository, so that a plan can be ended once its own is gone.
    pub(crate) async fn cancel(&self, name: &str) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        self.show_progress(id).await?;
        self.conclude(id, self.engine.cancel(id).await).await
    }

    /// Has the plan start no more attempts. With `now`, those that are running are stopped too.
    pub(crate) async fn pause(&self, name: &str, now: bool) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        let paused =
            if now { self.engine.pause_now(id).await } else { self.engine.pause(id).await };
        self.conclude(id, paused).await
    }

    pub(super) async fn run_in_background(&self, id: PlanId, until: Until) -> Result<PlanStatus> {
        if let Some(log) = self.resume_detached(id, until).await? {
            note(format!("it goes on in the background, with its progress in {}", log.display()));
        }
        self.conclude(id, self.engine.plan(id).await).await
    }
}
