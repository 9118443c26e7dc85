//! Undoing an applied plan. Its log is closed, so the applier keeps the record.

use super::{Engine, applier::Applier, candidate::Candidate};
use crate::{
    lifecycle::{Plan, State},
    plan::error::{Error, ErrorKind, Result},
};

impl Engine {
    /// Has the applier undo an applied plan, which stays applied. A repeat changes nothing.
    pub async fn rollback(&self, plan: &Plan) -> Result<()> {
        self.check_reach(plan).await?;
        let (applier, candidate) = self.landed(plan).ok_or_else(|| {
            Error::new(ErrorKind::Plan, format!("plan {} is not applied here", plan.id().short()))
                .with_hint("only an applied plan is rolled back; an unfinished one is cancelled")
        })?;
        applier.rollback(&candidate).await
    }

    /// What undid the plan, if anything has, such as a commit on its target.
    pub async fn rolled_back(&self, plan: &Plan) -> Result<Option<String>> {
        self.check_scope(plan)?;
        match self.landed(plan) {
            Some((applier, candidate)) => applier.rolled_back(&candidate).await,
            None => Ok(None),
        }
    }

    pub(super) fn landed(&self, plan: &Plan) -> Option<(&dyn Applier, Candidate)> {
        if plan.state() != State::Applied {
            return None;
        }
        let head = plan.head()?.clone();
        let candidate = Candidate::of(plan, head, self.0.components.stop.child_token());
        Some((self.0.components.applier.as_deref()?, candidate))
    }
}
