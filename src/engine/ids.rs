//! Ids for new plans, each of which sorts after the last.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;
use uuid::Uuid;

use crate::plan::id::PlanId;

/// A burst of new plans reads the store's newest id only this often.
const READ_EVERY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct IdSource(Mutex<Newest>);

#[derive(Default)]
struct Newest {
    id: Option<PlanId>,
    read_at: Option<Instant>,
}

impl IdSource {
    pub(super) fn is_outdated(&self) -> bool {
        self.newest().read_at.is_none_or(|read_at| read_at.elapsed() >= READ_EVERY)
    }

    /// Takes note of the newest id in the store.
    pub(super) fn follow(&self, stored: Option<PlanId>) {
        let mut newest = self.newest();
        newest.id = newest.id.max(stored);
        newest.read_at = Some(Instant::now());
    }

    pub(super) fn next(&self) -> PlanId {
        let mut newest = self.newest();
        let fresh = PlanId::from(Uuid::now_v7());
        let id = newest.id.map_or(fresh, |newest| fresh.moved_after(newest));
        newest.id = Some(id);
        id
    }

    fn newest(&self) -> MutexGuard<'_, Newest> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
