//! Which plans this process has brought to a stop, so that `--notify` runs once for each stop.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::{Event, Listener, Phase, PlanId, Recorded};

#[derive(Clone, Default)]
pub(super) struct Stops(Arc<Mutex<HashSet<PlanId>>>);

impl Stops {
    /// Whether the plan has stopped since this was last asked.
    pub(super) fn take(&self, id: PlanId) -> bool {
        self.stopped().remove(&id)
    }

    fn stopped(&self) -> MutexGuard<'_, HashSet<PlanId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for Stops {
    fn hear(&self, id: PlanId, entry: &Recorded) {
        match entry.event {
            Event::Halted(..)
            | Event::Cancelled
            | Event::Slept(_)
            | Event::Undone
            | Event::Completed(Phase::Execute | Phase::Apply) => self.stopped().insert(id),
            // This follows a stop, and does not end it.
            Event::Delivered => return,
            _ => self.stopped().remove(&id),
        };
    }
}
