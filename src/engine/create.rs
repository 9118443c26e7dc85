//! Creating a plan. Whatever is wrong with it is found before anything is recorded.

use std::{borrow::Cow, sync::Arc};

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
        id::PlanId,
        record::{PlanSpec, Revision},
        text::excerpt,
    },
    store::wrong_scope,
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
        let origin = self.admit_to_run_here(spec, base).await?;
        let plan = self.0.service.record(origin, reserved).await?;
        self.pin_base(plan.id(), plan.first_base()).await?;
        Ok(plan)
    }

    /// As [`Self::admit`], and it also refuses a plan that names an actor which this engine lacks.
    pub(super) async fn admit_to_run_here(
        &self,
        spec: PlanSpec,
        base: Option<Revision>,
    ) -> Result<NewPlan> {
        let origin = NewPlan::from(spec);
        self.components().check_actors(&origin.actors())?;
        self.strategist_of(&origin.spec)?;
        self.admit(Arc::unwrap_or_clone(origin.spec), base).await
    }

    /// What a plan is created with, unless something is wrong with `spec`.
    pub(super) async fn admit(
        &self,
        mut spec: PlanSpec,
        mut base: Option<Revision>,
    ) -> Result<NewPlan> {
        if let Some(scope) = &self.0.scope {
            if !spec.scope.is_empty() && spec.scope != *scope {
                return Err(wrong_scope());
            }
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
    pub(super) async fn pin_base(&self, id: PlanId, base: Option<&Revision>) -> Result<()> {
        if let Some((context, base)) = self.components().context.as_ref().zip(base) {
            context.changeset_store().commit(id, base, &[]).await?;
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
                let root = tree.decisions().first();
                (root.map(|root| root.title.clone()).unwrap_or_default(), Cow::Borrowed(steps))
            }
            (None, Some(_)) => (excerpt(&spec.definition), Cow::default()),
            (None, None) => {
                import_spec(spec).map(|read| (read.title, Cow::Owned(read.strategy)))?
            }
        };
        let rules = spec.settings.invariants.iter().flat_map(|rule| &rule.checks);
        self.0.components.check_commands(strategy.commands().chain(rules))?;
        Ok(title)
    }
}
