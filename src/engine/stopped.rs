//! How a run has ended.

use crate::{
    lifecycle::{Plan, State},
    plan::error::{Error, ErrorKind, Result},
};

/// A plan as an owner has left it on record, and the error that ended its run, if one did.
pub(crate) struct Stopped {
    pub plan: Plan,
    pub error: Option<Error>,
}

impl Stopped {
    /// The answer for a caller, who has asked for the plan to be undone or else to go forward.
    pub(super) fn into_result(self, wants_undo: bool) -> Result<Plan> {
        let Self { plan, error } = self;
        if let Some(error) = error.or_else(|| plan.error_details().map(Error::from)) {
            return Err(error);
        }
        match (plan.state(), plan.undo_cause()) {
            (State::Cancelled, _) => {
                Err(Error::new(ErrorKind::Cancelled, "the plan was cancelled"))
            }
            _ if wants_undo || !plan.is_undoing() => Ok(plan),
            (state, cause) => {
                let what = if state == State::Undone { "was undone" } else { "is being undone" };
                let error = match cause {
                    Some(why) => Error::new(why.kind, format!("the plan {what}: {}", why.message)),
                    None => Error::new(ErrorKind::Cancelled, format!("the plan {what}")),
                };
                Err(error.with_hint("create a new plan"))
            }
        }
    }
}
