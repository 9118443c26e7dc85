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
    /// The time from which a worker should drive it. It is `None` if no time will move the plan.
    pub due: Option<Timestamp>,
}

impl From<&Plan> for Standing {
    fn from(plan: &Plan) -> Self {
        let phase = plan.phase();
        let state = plan.state();
        let due = match state {
            _ if !plan.outbox().is_empty() => Some(Timestamp::UNIX_EPOCH),
            State::Queued if phase == Phase::Apply && plan.spec().goal != Goal::Apply => None,
            State::Queued => Some(plan.deferred.unwrap_or_default()),
            State::Processing => Some(Timestamp::UNIX_EPOCH),
            _ if plan.is_asleep() => plan.wakes_at(),
            _ => None,
        };
        Self { phase, state, suspended: plan.was_suspended(), due }
    }
}
