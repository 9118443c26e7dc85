//! A plan's phase and state, as its row keeps them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    lifecycle::{Phase, Plan, State},
    plan::record::Goal,
};

/// Where a plan's log leaves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its phase.
    pub phase: Phase,
    /// Its state.
    pub state: State,
    /// Whether its last owner stopped in mid-phase, and said so.
    pub suspended: bool,
    /// From when it wants somebody to drive it, unless it has gone as far as it can or was asked to.
    pub due: Option<Timestamp>,
}

impl From<&Plan> for Standing {
    fn from(plan: &Plan) -> Self {
        let (phase, state) = (plan.phase(), plan.state());
        let due = match state {
            State::Queued if phase == Phase::Apply && plan.spec().goal != Goal::Apply => None,
            State::Queued => Some(plan.deferred.unwrap_or_default()),
            State::Processing => Some(Timestamp::UNIX_EPOCH),
            _ => None,
        };
        Self { phase, state, suspended: plan.was_suspended(), due }
    }
}
