//! Following a plan's log.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tokio::sync::{Notify, futures::Notified};

use super::{Engine, service::retry_transient};
use crate::{
    lifecycle::{Plan, Recorded, State},
    plan::{error::Result, id::PlanId},
    store::{PlanRow, Standing},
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
        let recorded = self.components().wakers.followers.register(id);
        Subscription {
            engine: self.clone(),
            id,
            loaded: after_seq,
            unread: VecDeque::new(),
            recorded,
        }
    }

    /// The plan, once it has ended, has reached its goal, is errored or waits for a person. It drives nothing.
    ///
    /// It goes on waiting while the plan sleeps until a timer, a signal or a child.
    pub async fn wait(&self, id: PlanId) -> Result<Plan> {
        let changed = self.components().wakers.followers.register(id);
        loop {
            let woken = changed.notified();
            if has_stopped(&self.row(id).await?.standing) {
                let plan = self.plan(id).await?;
                if has_stopped(&Standing::from(&plan)) {
                    return Ok(plan);
                }
            }
            _ = tokio::time::timeout(POLL, woken).await;
        }
    }

    /// Ends once this engine has queued a plan, from this call on.
    pub(crate) fn queued(&self) -> Notified<'_> {
        self.components().wakers.queued.notified()
    }
}

fn has_stopped(standing: &Standing) -> bool {
    match standing.state {
        State::Queued => standing.due.is_none(),
        State::Processing | State::Sleeping => false,
        _ => true,
    }
}

impl Subscription {
    /// The next event, or `None` once the plan is finished or errored. Dropping this future loses nothing.
    ///
    /// If the plan is resumed or corrected later, further calls give those events.
    pub async fn next(&mut self) -> Result<Option<Recorded>> {
        while self.unread.is_empty() {
            let woken = self.recorded.notified();
            let row = self.engine.row(self.id).await?;
            if row.version > self.loaded {
                self.unread = retry_transient(|| self.engine.store().load(self.id, self.loaded))
                    .await?
                    .into();
                self.loaded += self.unread.len() as u64;
            } else if row.standing.state.is_finished() || self.is_left_errored(&row) {
                break;
            } else {
                _ = tokio::time::timeout(POLL, woken).await;
            }
        }
        Ok(self.unread.pop_front())
    }

    /// An errored plan that has an owner is about to be resumed.
    fn is_left_errored(&self, row: &PlanRow) -> bool {
        row.standing.state == State::Errored && !row.is_driven(self.engine.components().clock.now())
    }
}
