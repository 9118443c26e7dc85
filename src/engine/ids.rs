//! Ids for new plans, each of which sorts after the last.

use std::time::Duration;

use tokio::time::Instant;
use uuid::Uuid;

use crate::plan::{error::Result, id::PlanId};

/// A burst of new plans reads the store's newest id only this often.
const READ_EVERY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct IdSource {
    newest: Option<PlanId>,
    read_at: Option<Instant>,
}

impl IdSource {
    /// An id that sorts after `newest_stored`, even if some clock was ahead when that was made.
    pub(super) async fn next(
        &mut self,
        newest_stored: impl Future<Output = Result<Option<PlanId>>>,
    ) -> Result<PlanId> {
        if self.read_at.is_none_or(|read_at| read_at.elapsed() >= READ_EVERY) {
            let stored = newest_stored.await;
            // Even after a failure, so that the callers who wait do not each try in turn.
            self.read_at = Some(Instant::now());
            self.newest = self.newest.max(stored?);
        }
        let fresh = PlanId::from(Uuid::now_v7());
        let id = self.newest.map_or(fresh, |newest| fresh.moved_after(newest));
        self.newest = Some(id);
        Ok(id)
    }
}
