//! Creating a plan. Whatever is wrong with it is found before anything is recorded.

use std::{collections::HashMap, sync::Arc};

use super::{
    Engine,
    executor::{Parts, check_commands},
    typed::{Queued, Strategize, TypedPlan},
};
use crate::{
    import::import_spec,
    lifecycle::{NewPlan, Plan},
    plan::{
        decision::DecisionTree,
        error::{Error, Result},
        record::{PlanSpec, Revision, Settings},
        text::excerpt,
    },
};

impl Engine {
    /// Records a new plan, on the tip of its target if the engine has files. Nothing runs yet.
    ///
    /// If its idempotency key has been used in its scope, this gives that plan, however far it has
    /// come. A different request under the same key is refused.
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

    async fn record(
        &self,
        mut spec: PlanSpec,
        mut base: Option<Revision>,
        reserved: bool,
    ) -> Result<Plan> {
        if let Some(scope) = self.0.scope.as_ref().filter(|_| spec.scope.is_empty()) {
            spec.scope.clone_from(scope);
        }
        let parts = self.parts_for(&spec)?;
        let gated = self.admit(&spec.settings)?;
        spec.check_names()?;
        let title = self.read(&spec)?;
        if spec.title.is_empty() {
            spec.title = title;
        }
        if let (Some(context), None) = (&parts.context, &base) {
            let (target, tip) =
                context.changeset_store().tip(spec.settings.target.as_deref()).await?;
            spec.settings.create_target &= spec.settings.target.is_some();
            (spec.settings.target, base) = (Some(target), Some(tip));
        }
        let tree = base.as_ref().map(|base| &base.tree);
        self.refuse_secrets(tree, "the plan's text, a document or a setting", &spec).await?;
        let applies = parts.applier.is_some() && !spec.settings.read_only;
        let origin =
            NewPlan { spec: Arc::new(spec), base, gated, applies, home: self.home().await? };
        let plan = self.0.service.record(origin, reserved).await?;
        if let Some((context, base)) = parts.context.as_ref().zip(plan.first_base()) {
            // This pins the base, which must outlive its branch.
            context.changeset_store().commit(plan.id(), base, &[]).await?;
        }
        Ok(plan)
    }

    /// Refuses settings that this engine cannot honour, and says whether its gate judges them.
    pub(super) fn admit(&self, settings: &Settings) -> Result<bool> {
        settings.validate()?;
        let parts = &self.0.parts;
        check_commands(settings.commands(), parts.tools.as_ref())?;
        if settings.test.is_some() && parts.gate.is_none() {
            return Err(Error::validation(
                "the plan has a test command, and the engine has no Gate to run it",
            )
            .with_hint("give the engine a repository or a gate"));
        }
        Ok(parts.gate.as_ref().is_some_and(|gate| gate.judges(settings)))
    }

    /// The engine's parts, with the actors that `spec` names.
    pub(super) fn parts_for(&self, spec: &PlanSpec) -> Result<Parts> {
        Ok(Parts {
            actor: Some(registered(&self.0.actors, "actor", &spec.actor)?),
            strategist: spec
                .strategist
                .as_ref()
                .map(|name| registered(&self.0.strategists, "strategist", name))
                .transpose()?,
            ..self.0.parts.clone()
        })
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
        check_commands(
            strategy.with_invariants(spec.settings.invariants.clone()).commands(),
            self.0.parts.tools.as_ref(),
        )?;
        Ok(title)
    }
}

fn registered<A: ?Sized>(
    actors: &HashMap<String, Arc<A>>,
    role: &str,
    name: &str,
) -> Result<Arc<A>> {
    actors.get(name).cloned().ok_or_else(|| {
        Error::validation(format!("the engine has no {role} named {name:?}"))
            .with_hint(format!("register it with `EngineBuilder::{role}`"))
    })
}
