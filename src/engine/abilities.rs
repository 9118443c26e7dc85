//! What an engine has, and what a plan needs of the one that drives it.

use super::Engine;
use crate::{
    lifecycle::{NewPlan, Plan},
    plan::{
        error::{Error, ErrorKind, Result},
        record::PlanSpec,
    },
};

impl Engine {
    /// In the words of [`NewPlan::needs`].
    pub(crate) async fn abilities(&self) -> Result<Vec<String>> {
        let (shared, home) = (&self.0, self.home().await?);
        Ok(NewPlan::needs_of(
            shared.actors.keys(),
            shared.strategists.keys(),
            home.as_ref(),
            [shared.parts.gate.is_some(), shared.parts.applier.is_some()],
        ))
    }

    /// Names the place where this engine keeps files, if it has one.
    pub(super) async fn home(&self) -> Result<Option<String>> {
        match &self.0.parts.context {
            Some(context) => context.changeset_store().home().await.map(Some),
            None => Ok(None),
        }
    }

    /// This engine, with a session's target in place of a branch. No other moves a session's plan.
    #[cfg(feature = "cli")]
    pub(crate) fn for_sessions(
        &self,
        changesets: std::sync::Arc<dyn crate::changeset::ChangesetStore>,
        applier: std::sync::Arc<dyn super::applier::Applier>,
    ) -> Result<Self> {
        use crate::{actor::RuntimeActor, changeset::context::ExecutionContext};
        use std::sync::Arc;
        let (mut shared, sandbox) = ((*self.0).clone(), Arc::clone(self.context()?.sandbox()));
        shared.parts.context = Some(Arc::new(ExecutionContext::new(sandbox, changesets)));
        shared.parts.applier = Some(applier);
        shared.actors.insert(PlanSpec::SESSION_ACTOR.to_owned(), Arc::new(RuntimeActor));
        Ok(Self(Arc::new(shared)))
    }

    /// Refuses a session's plan, unless this engine is for merging it.
    pub(super) fn leave_to_session(&self, plan: &Plan) -> Result<()> {
        match &plan.spec().session {
            Some(name)
                if !self.0.actors.contains_key(PlanSpec::SESSION_ACTOR)
                    && !plan.state().is_finished() =>
            {
                Err(Error::new(ErrorKind::Blocked, format!("the plan is left to session '{name}'"))
                    .with_hint("only a merge moves it"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a plan of another scope, or one whose files are elsewhere: a store may be shared, and they are not.
    pub(crate) async fn check_reach(&self, plan: &Plan) -> Result<()> {
        self.check_scope(plan)?;
        let Some((home, context)) = plan.home().zip(self.0.parts.context.as_ref()) else {
            return Ok(());
        };
        let changesets = context.changeset_store();
        if changesets.home().await? == home || changesets.keeps(plan.id()).await? {
            return Ok(());
        }
        let message = format!("plan {} belongs to another repository", plan.id().short());
        Err(Error::new(ErrorKind::NotFound, message).with_hint("go to that repository"))
    }
}
