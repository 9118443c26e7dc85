//! Pausing. A paused plan starts nothing, whatever else happens to it, until a person resumes it.

use std::sync::Arc;

use super::{event::Event, plan::Plan, state::State};
use crate::plan::record::Failure;

/// The event that marks the plan as paused, unless it is already.
pub(super) fn paused(plan: &Plan) -> Vec<Event> {
    if plan.is_paused() { Vec::new() } else { vec![Event::Paused] }
}

/// The same, and a halt. A plan that has stopped for another reason goes on showing that.
pub(super) fn pause(plan: &Plan) -> Vec<Event> {
    let mut events = paused(plan);
    if matches!(plan.state(), State::Queued | State::Processing) || plan.is_asleep() {
        events.push(Event::Halted(plan.phase(), Arc::new(Failure::paused())));
    }
    events
}
