//! An engine that lands plans on files that somebody is at work in.

use std::sync::Arc;

use super::{applier::Applier, handle::Engine};
use crate::{
    actor::RuntimeActor,
    changeset::{ChangesetStore, context::ExecutionContext},
    plan::{error::Result, record::PlanSpec},
};

impl Engine {
    /// This engine, with live files as its target: `changesets` reads them, and `applier` writes them.
    pub(crate) fn for_live_files(
        &self,
        changesets: Arc<dyn ChangesetStore>,
        applier: Arc<dyn Applier>,
    ) -> Result<Self> {
        let sandbox = Arc::clone(self.context()?.sandbox());
        let mut shared = (*self.0).clone();
        shared.components.context = Some(Arc::new(ExecutionContext::new(sandbox, changesets)));
        shared.components.applier = Some(applier);
        shared.has_live_target = true;
        // No other engine has this actor, so no worker claims such a plan.
        let actors = Arc::make_mut(shared.components.actors.get_or_insert_default());
        actors.insert(PlanSpec::SESSION_ACTOR.to_owned(), Arc::new(RuntimeActor));
        Ok(Self(Arc::new(shared)))
    }
}
