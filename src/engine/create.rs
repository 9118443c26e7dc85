//! Creating a plan. Whatever is wrong with it is found before anything is recorded.

use std::sync::Arc;

use super::{
    Engine,
    components::registered,
    typed::{Queued, Strategize, TypedPlan},
};
use crate::{
    actor::StrategizeActor,
    import::import_spec,
    lifecycle::{NewPlan, Plan},
    plan::{
        decision::DecisionTree,
        error::Result,
        record::{PlanSpec, Revision},
        text::excerpt,
    },
};

impl Engine {
    /// Records a new plan, on the tip of its target if the engine has files. Nothing runs yet.
    ///
    /// If its idempotency key has been used in its scope, this gives that plan, however far it has
    /// come, and the handle's calls pass over the phases that it has left. A different request under the same key is refused.
    pub async fn create(&self, spec: PlanSpec) -> Result<TypedPlan<Strategize, Queued>> {
        Ok(TypedPlan::new(self, self.create_plan(spec, None, false).await?))
    }

    /// A `base` stands in for the target's tip. A plan that is `reserved` is kept from workers, since
    /// this process is about to drive it.
    pub(crate) async fn create_plan(
        &self,
        spec: PlanSpec,
        base: Option<Revision>,
        reserved: bool,
    ) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move { engine.record(spec, base, reserved).await }).await
    }

    async fn record(&self, spec: PlanSpec, base: Option<Revision>, reserved: bool) -> Result<Plan> {
        let mut origin = NewPlan::from(spec);
        self.components().check_actors(&origin.actors())?;
        self.strategist_of(&origin.spec)?;
        origin = self.admit(Arc::unwrap_or_clone(origin.spec), base).await?;
        let plan = self.0.service.record(origin, reserved).await?;
        self.pin_base(&plan).await?;
        Ok(plan)
    }

    /// What a plan is created with, unless something is wrong with `spec`.
    pub(super) async fn admit(
        &self,
        mut spec: PlanSpec,
        mut base: Option<Revision>,
    ) -> Result<NewPlan> {
        if let Some(scope) = &self.0.scope
            && spec.scope.is_empty()
        {
            spec.scope.clone_from(scope);
        }
        let components = self.components();
        let gated = components.admit(&spec.settings)?;
        spec.check_names()?;
        let title = self.read(&spec)?;
        if spec.title.is_empty() {
            spec.title = title;
        }
        let mut source = None;
        if let (Some(context), None) = (&components.context, &base) {
            let changesets = context.changeset_store();
            let (target, tip) = changesets.tip(spec.settings.target.as_deref()).await?;
            if spec.settings.target.is_some() && changesets.find(&target).await?.is_none() {
                // There need be no current branch.
                source = changesets.tip(None).await.ok().map(|(current, _)| current);
            }
            spec.settings.create_target &= spec.settings.target.is_some();
            spec.settings.target = Some(target);
            base = Some(tip);
        }
        let tree = base.as_ref().map(|base| &base.tree);
        self.refuse_secrets(tree, "the plan's text, a document or a setting", &spec).await?;
        let applies = components.applier.is_some() && !spec.settings.read_only;
        Ok(NewPlan { base, source, gated, applies, home: self.home().await?, ..spec.into() })
    }

    /// The base must outlive its branch.
    pub(super) async fn pin_base(&self, plan: &Plan) -> Result<()> {
        if let Some((context, base)) = self.components().context.as_ref().zip(plan.first_base()) {
            context.changeset_store().commit(plan.id(), base, &[]).await?;
        }
        Ok(())
    }

    pub(super) fn strategist_of(
        &self,
        spec: &PlanSpec,
    ) -> Result<Option<Arc<dyn StrategizeActor>>> {
        let name = spec.strategist.as_ref();
        name.map(|name| registered(&self.0.strategists, "strategist", name)).transpose()
    }

    /// Checks the steps, where they can be known ahead of Strategize, and finds a title.
    fn read(&self, spec: &PlanSpec) -> Result<String> {
        let (title, strategy) = match (&spec.steps, &spec.strategist) {
            (Some(steps), _) => {
                let tree = DecisionTree::new(steps.clone())?;
                (
                    tree.decisions().first().map(|root| root.title.clone()).unwrap_or_default(),
                    steps.clone(),
                )
            }
            (None, Some(_)) => (excerpt(&spec.definition), Default::default()),
            (None, None) => import_spec(spec).map(|read| (read.title, read.strategy))?,
        };
        let strategy = strategy.with_invariants(spec.settings.invariants.clone());
        self.0.components.check_commands(strategy.commands())?;
        Ok(title)
    }
}
