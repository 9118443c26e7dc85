//! The commands that create a plan or move it.

use tokio_util::sync::CancellationToken;

use super::{agents, args::PlanFile, context, place::Place, plan_file, signals::on_stop};
use crate::{
    domain::{
        decision::StrategyDecision,
        error::{Error, Result},
        id::PlanId,
        record::{Goal, PlanSpec},
    },
    facade::engine::Engine,
    hosts::console::note,
    hosts::{
        config::{Layers, Options},
        site::Account,
    },
    parts::actor::RuntimeActor,
    rules::{lifecycle::Plan, view::listed},
};

impl Place<'_> {
    pub(super) async fn new_plan(&self, file: &PlanFile, options: Options) -> Result<()> {
        let plan =
            self.create(file, Layers::load(self.repository()?.root(), options)?, false).await?;
        self.report(plan.id(), Ok(plan)).await
    }

    pub(super) async fn run(&self, file: &PlanFile, options: Options) -> Result<()> {
        let layers = Layers::load(self.repository()?.root(), options)?;
        let detach = layers.detach();
        let id = self.create(file, layers, !detach).await?.id();
        if detach {
            return self.hand_over(id).await;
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
            Ok(_) => self.hand_over(id).await,
            refused => self.report(id, refused).await,
        }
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

    async fn create(&self, file: &PlanFile, layers: Layers, reserved: bool) -> Result<Plan> {
        let repository = self.repository()?;
        let (text, read) = plan_file::read(file)?;
        let mut spec =
            PlanSpec { tag: file.tag.clone(), ..PlanSpec::from_text(RuntimeActor::NAME, text) };
        let path = file.file.canonicalize().ok().filter(|path| path.is_file());
        let inside =
            path.as_ref().and_then(|path| path.strip_prefix(repository.root()).ok()?.to_str());
        spec.plan_file = inside.map(str::to_owned);
        spec.documents = context::gather(path.as_deref(), read.format, &layers.context())?;
        spec.strategist = layers.strategist().then(|| RuntimeActor::NAME.to_owned());
        layers.apply(&mut spec.goal, &mut spec.settings);
        require_agent(&read.strategy.decisions, &spec)?;
        agents::introduce(&mut spec.settings, &read.strategy.decisions)?;
        if spec.settings.read_only && (spec.settings.test.is_some() || spec.goal == Goal::Apply) {
            note("warning: a read-only plan changes nothing, so nothing is tested or applied");
        }
        let plan = self.engine.create_plan(spec, reserved).await?;
        note(format!("created plan {}", plan.id()));

        if plan.settings().step_check.is_none() && repository.has_pre_commit_hook().await? {
            note(
                "note: the repository's pre-commit hook is skipped; to run a command after every step, use --step-check CMD",
            );
        }
        // planloom has read these two itself, so nothing is missed there.
        let read_here =
            [file.file.canonicalize().unwrap_or_default(), repository.root().join("planloom.toml")];
        let mut unseen = repository.uncommitted().await?;
        if let Some(path) = plan
            .spec()
            .plan_file
            .as_ref()
            .filter(|path| read.can_be_ticked() && unseen.contains(path))
        {
            note(format!(
                "note: {path} is not committed as it is now, so its finished steps will not be ticked"
            ));
        }
        if !read.can_be_ticked()
            && plan.spec().plan_file.is_some()
            && plan.spec().strategist.is_none()
        {
            note("note: the plan has no boxes to tick, so a second run would do its steps again");
        }
        unseen.retain(|path| !read_here.contains(&repository.root().join(path)));
        if !unseen.is_empty() {
            note(format!(
                "warning: the steps will not see your uncommitted work in {}",
                listed(&unseen)
            ));
        }
        Ok(plan)
    }
}

/// Agents cost money, so none is picked silently.
pub(super) fn require_agent<'a>(
    steps: impl IntoIterator<Item = &'a StrategyDecision>,
    spec: &PlanSpec,
) -> Result<()> {
    let needing = steps.into_iter().filter(|step| {
        !step.skipped && step.needs_agent() && step.agent.is_none() && step.model.is_none()
    });
    let needing: Vec<_> = needing.map(|step| &step.key).collect();
    if needing.is_empty() || spec.has_agent() {
        return Ok(());
    }
    let mut found = vec!["claude", "codex", "gemini"];
    found.retain(|name| agents::is_installed(name));
    let found = if found.is_empty() { "none".to_owned() } else { listed(&found) };
    Err(Error::validation(format!(
        "no agent is set, and there is no `shell:` line for step {}",
        listed(&needing)
    ))
    .with_hint(format!(
        "add --agent NAME, --agent-cmd CMD or --model NAME (agents on PATH: {found})"
    )))
}
