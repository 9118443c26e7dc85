//! Following a plan's log.

use std::{collections::VecDeque, time::Duration};

use super::Engine;
use crate::{
    domain::{error::Result, id::PlanId},
    rules::lifecycle::Recorded,
};

/// How soon an event that another process recorded is seen.
const POLL: Duration = Duration::from_millis(250);

/// One plan's events, read from the store, so that a slow reader blocks nothing and misses nothing.
pub struct Subscription {
    engine: Engine,
    id: PlanId,
    loaded: u64,
    unread: VecDeque<Recorded>,
}

impl Engine {
    /// The plan's events after number `after_seq`: first those on record, then each new one.
    pub fn subscribe(&self, id: PlanId, after_seq: u64) -> Subscription {
        Subscription { engine: self.clone(), id, loaded: after_seq, unread: VecDeque::new() }
    }
}

impl Subscription {
    /// The next event, or `None` once the plan is finished. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Result<Option<Recorded>> {
        let shared = &self.engine.0;
        while self.unread.is_empty() {
            let woken = shared.recorded.notified();
            let row = shared.store.row(self.id).await?;
            if row.version > self.loaded {
                self.unread = shared.store.load(self.id, self.loaded).await?.into();
                self.loaded += self.unread.len() as u64;
            } else if row.standing.state.is_finished() {
                break;
            } else {
                _ = tokio::time::timeout(POLL, woken).await;
            }
        }
        Ok(self.unread.pop_front())
    }
}
