//! The commands that create a plan or move it.

use tokio_util::sync::CancellationToken;

use super::{args::PlanFile, place::Place, signals::on_stop};
use crate::{
    app::{
        config::{Layers, Options},
        console::note,
        site::{Account, Draft, agents},
    },
    engine::Engine,
    lifecycle::{Phase, Plan},
    plan::{
        error::{Error, Result},
        id::PlanId,
        record::PlanSpec,
    },
};

impl Place<'_> {
    pub(super) async fn new_plan(&self, file: &PlanFile, options: Options) -> Result<()> {
        let plan = self.create_from(file, self.layers(options)?, false).await?;
        self.report(plan.id(), Ok(plan)).await
    }

    pub(super) async fn run(&self, file: &PlanFile, options: Options) -> Result<()> {
        let layers = self.layers(options)?;
        let detach = layers.detach();
        let id = self.create_from(file, layers, !detach).await?.id();
        if detach {
            return self.in_background(id).await;
        }
        self.drive(&id.to_string(), async |engine, id| engine.run(id).await).await
    }

    pub(super) async fn resume(
        &self,
        name: &str,
        tag: Option<String>,
        options: Options,
    ) -> Result<()> {
        let (id, layers) = (self.find(name).await?, Layers::from(options));
        let plan = self.engine.plan(id).await?;
        if tag.is_some() && tag != plan.spec().tag {
            return Err(Error::validation("a plan's tag is fixed when it is created")
                .with_hint("run the file again with that tag"));
        }
        if (layers.strategist() && plan.spec().strategist.is_none()) || !layers.context().is_empty()
        {
            return Err(Error::validation(
                "a plan's strategist and context are fixed when it is created",
            )
            .with_hint("run the file again with them"));
        }
        agents::reintroduce(&plan, layers.clone())?;
        let detach = layers.detach();
        let change = |goal: &mut _, settings: &mut _| layers.apply(goal, settings);
        if !detach {
            return self
                .drive(&id.to_string(), async |engine, id| engine.run_with(id, change).await)
                .await;
        }
        match self.engine.requeue(id, change).await {
            Ok(_) => self.in_background(id).await,
            refused => self.report(id, refused).await,
        }
    }

    pub(super) async fn apply(&self, name: &str, into: Option<String>) -> Result<()> {
        let apply = async |engine: &Engine, id| {
            // Short of Apply the plan is refused, with its target as it was.
            if into.is_none() || engine.plan(id).await?.phase() != Phase::Apply {
                return engine.apply(id).await;
            }
            let layers = Layers::from(Options { into, apply: Some(true), ..Options::default() });
            engine.run_with(id, |goal, settings| layers.apply(goal, settings)).await
        };
        self.drive(name, apply).await
    }

    /// It needs no repository, so that a plan can be ended once its own is gone.
    pub(super) async fn cancel(&self, name: &str) -> Result<()> {
        let id = self.find(name).await?;
        self.progress.follow(self.engine.plan(id).await?);
        let cancelled = self.engine.cancel(id).await;
        self.progress.clear();
        self.report(id, cancelled).await
    }

    /// Moves the plan by `call`, showing its progress, and reports where that leaves it.
    pub(super) async fn drive(
        &self,
        name: &str,
        call: impl AsyncFnOnce(&Engine, PlanId) -> Result<Plan>,
    ) -> Result<()> {
        let again = async |engine: &Engine, id| engine.run(id).await;
        self.tell(self.carry(self.find(name).await?, call, again).await?, None)
    }

    /// As [`Self::drive`], for a call that runs one phase, and so goes on from an approval by itself.
    pub(super) async fn drive_phase(
        &self,
        name: &str,
        call: impl AsyncFn(&Engine, PlanId) -> Result<Plan>,
    ) -> Result<()> {
        self.tell(self.carry(self.find(name).await?, &call, &call).await?, None)
    }

    /// Moves the plan by `call`, and by `again` after each approval that a person gives in place.
    pub(super) async fn carry(
        &self,
        id: PlanId,
        call: impl AsyncFnOnce(&Engine, PlanId) -> Result<Plan>,
        again: impl AsyncFn(&Engine, PlanId) -> Result<Plan>,
    ) -> Result<Account> {
        self.repository()?;
        let (engine, stop) = (self.engine.clone(), CancellationToken::new());
        let stopped = stop.clone();
        on_stop(move || {
            engine.interrupt();
            stopped.cancel();
        })?;
        self.progress.follow(self.engine.plan(id).await?);
        let mut outcome = call(&self.engine, id).await;
        loop {
            self.progress.clear();
            let account = self.conclude(id, outcome).await?;
            if !self.ask(&account, &stop).await? {
                return Ok(account);
            }
            let plan = self.engine.plan(id).await?;
            outcome = match plan.error_details() {
                Some(rejection) => Err(rejection.into()),
                None => {
                    self.progress.follow(plan);
                    again(&self.engine, id).await
                }
            };
        }
    }

    async fn create_from(&self, file: &PlanFile, layers: Layers, reserved: bool) -> Result<Plan> {
        let text = file.text()?;
        let read = if layers.strategist() {
            file.goal(&text)?
        } else {
            file.steps(&text, "--strategist")?
        };
        let spec = PlanSpec {
            tag: file.tag.clone(),
            format: file.format,
            ..PlanSpec::from_text("", text)
        };
        self.create(Draft { spec, read, file: Some(&file.file), reserved }, layers).await
    }

    /// Has a process in the background drive the plan, and reports where it then stands.
    async fn in_background(&self, id: PlanId) -> Result<()> {
        if let Some(log) = self.hand_over(id).await? {
            note(format!("it goes on in the background, with its progress in {}", log.display()));
        }
        self.report(id, self.engine.plan(id).await).await
    }
}
