//! What the engine refuses, whichever front end asks.

use std::sync::Arc;

use async_trait::async_trait;

use super::{
    Engine,
    applier::{Applier, Intent, Landing, Turn},
    candidate::Candidate,
    checkout::unamended,
};
use crate::{
    changeset::context::ExecutionContext,
    lifecycle::{Event, Plan},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{PlanId, TreeId},
    },
};

impl Engine {
    /// Refuses `value` if it holds a secret of a plan that starts from `base`. `what` names it.
    pub(crate) async fn refuse_secrets(
        &self,
        base: Option<&TreeId>,
        what: &str,
        value: &(impl serde::Serialize + Sync),
    ) -> Result<()> {
        let Some((context, base)) = self.0.components.context.as_ref().zip(base) else {
            return Ok(());
        };
        let text = serde_json::to_string(value).unwrap_or_default();
        context.refuse_secrets(base, what, &text).await
    }

    /// Refuses a secret in what a person has asked to be added to the log of `plan`.
    pub(super) async fn refuse_staged_secrets(&self, plan: &Plan, staged: &[Event]) -> Result<()> {
        let base = plan.first_base().map(|base| &base.tree);
        for event in staged {
            match event {
                Event::Corrected(correction, _) => {
                    self.refuse_secrets(base, "the correction", correction).await?
                }
                Event::Configured { settings, .. } => {
                    self.refuse_secrets(base, "a setting", settings).await?
                }
                Event::Rejected(_, why) => self.refuse_secrets(base, "the reason", why).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Refuses to call an applied plan a success once its target has lost the work.
    pub(super) async fn refuse_if_dropped(&self, plan: &Plan) -> Result<()> {
        let Some((applier, candidate)) = self.landed(plan) else { return Ok(()) };
        // Live files may have been edited since, so they prove nothing.
        if plan.spec().target_kind.is_live() || applier.is_in_place(&candidate).await? {
            return Ok(());
        }
        let target = plan.settings().target.as_deref().unwrap_or("its target");
        let error =
            Error::new(ErrorKind::Plan, format!("{target} no longer holds the plan's work"));
        Err(match candidate.base.zip(candidate.head.revision) {
            Some((base, head)) => error.with_hint(format!(
                "a plan lands once, so run its file again, or cherry-pick its commits, {:.12}..{:.12}",
                base.commit, head.commit
            )),
            None => error.with_hint("a plan lands once, so create it again"),
        })
    }
}

/// Lands a plan only if no checkout of it holds edits that would be left behind.
pub(super) struct AmendedFirst {
    pub applier: Arc<dyn Applier>,
    pub context: Arc<ExecutionContext>,
}

#[async_trait]
impl Applier for AmendedFirst {
    async fn take_turn(&self, candidate: &Candidate) -> Result<Turn> {
        self.applier.take_turn(candidate).await
    }

    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        if !intent.is_recorded() {
            refuse_unamended(&self.context, candidate.plan_id).await?;
        }
        self.applier.apply(candidate, intent).await
    }
}

/// Fails if a checkout of the plan holds edits that are not recorded.
pub(super) async fn refuse_unamended(context: &ExecutionContext, id: PlanId) -> Result<()> {
    let Some(folder) = unamended(context, id).await.into_iter().next() else { return Ok(()) };
    let folder = folder.display();
    let message = format!("the checkout in {folder} holds edits that were not amended");
    Err(Error::new(ErrorKind::Conflict, message)
        .with_hint("record them with amend, or delete that folder; then try again"))
}
