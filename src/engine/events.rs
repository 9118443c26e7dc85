//! Following a plan's log.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tokio::sync::{Notify, futures::Notified};

use super::{Engine, service::retry_transient};
use crate::{
    lifecycle::Recorded,
    plan::{error::Result, id::PlanId},
};

/// How soon an event that another process recorded is seen.
const POLL: Duration = Duration::from_millis(250);

/// One plan's events, read from the store, so that a slow reader blocks nothing and misses nothing.
pub struct Subscription {
    engine: Engine,
    id: PlanId,
    loaded: u64,
    unread: VecDeque<Recorded>,
    recorded: Arc<Notify>,
}

impl Engine {
    /// The plan's events after number `after_seq`: first those on record, then each new one.
    pub fn subscribe(&self, id: PlanId, after_seq: u64) -> Subscription {
        let recorded = self.0.wakers.follow(id);
        Subscription {
            engine: self.clone(),
            id,
            loaded: after_seq,
            unread: VecDeque::new(),
            recorded,
        }
    }

    /// Ends once this engine has queued a plan, from this call on.
    pub(crate) fn queued(&self) -> Notified<'_> {
        self.0.wakers.queued.notified()
    }
}

impl Subscription {
    /// The next event, or `None` once the plan is finished. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Result<Option<Recorded>> {
        while self.unread.is_empty() {
            let woken = self.recorded.notified();
            let row = self.engine.row(self.id).await?;
            if row.version > self.loaded {
                self.unread = retry_transient(|| self.engine.store().load(self.id, self.loaded))
                    .await?
                    .into();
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
