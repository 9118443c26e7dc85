//! What an engine has, and what a plan needs of the one that drives it.

use super::handle::Engine;
use crate::{
    lifecycle::{Needs, Plan},
    plan::error::{Error, ErrorKind, Result},
};

impl Engine {
    /// What this engine has, in the words that a plan's row lists its needs in.
    pub(super) async fn abilities(&self) -> Result<Vec<String>> {
        let home = self.home().await?;
        let abilities = Needs {
            actors: self.components().actor_names(),
            strategists: self.0.strategists.keys().collect(),
            home: home.as_deref(),
            gate: self.0.components.gate.is_some(),
            applier: self.0.components.applier.is_some(),
        };
        Ok(abilities.words())
    }

    /// Names the place where this engine keeps files, if it has one.
    pub(super) async fn home(&self) -> Result<Option<String>> {
        match &self.0.components.context {
            Some(context) => context.changeset_store().home().await.map(Some),
            None => Ok(None),
        }
    }

    /// Refuses a plan whose kind of target this engine does not land on.
    pub(super) fn check_target_kind(&self, plan: &Plan) -> Result<()> {
        match plan.spec().target_kind.needs_own_engine() {
            Some(refusal) if !self.0.has_live_target && !plan.state().is_finished() => Err(refusal),
            _ => Ok(()),
        }
    }

    /// Refuses a plan of another scope, or one whose files are elsewhere: a store may be shared, and they are not.
    pub(crate) async fn check_reach(&self, plan: &Plan) -> Result<()> {
        self.check_scope(plan)?;
        let Some((home, context)) = plan.home().zip(self.0.components.context.as_ref()) else {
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
