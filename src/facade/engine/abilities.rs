//! What an engine has, and what a plan needs of the one that drives it.

use super::Engine;
use crate::{
    domain::error::{Error, ErrorKind, Result},
    rules::lifecycle::{NewPlan, Plan},
};

impl Engine {
    /// In the words of [`NewPlan::needs`].
    pub(in crate::facade) async fn abilities(&self) -> Result<Vec<String>> {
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

    /// Refuses a plan of another scope, or one whose files are elsewhere: a store may be shared, and they are not.
    pub(super) async fn check_reach(&self, plan: &Plan) -> Result<()> {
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
