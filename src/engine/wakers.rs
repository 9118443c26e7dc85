//! Wakes whoever waits, in this process, for what this process records.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use tokio::sync::Notify;

use super::service::Listener;
use crate::{
    lifecycle::{Event, Recorded},
    plan::id::PlanId,
};

#[derive(Default)]
pub(super) struct Wakers {
    followed: Mutex<HashMap<PlanId, Weak<Notify>>>,
    /// Fires when a plan is queued.
    pub queued: Notify,
}

impl Wakers {
    fn followed(&self) -> MutexGuard<'_, HashMap<PlanId, Weak<Notify>>> {
        self.followed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What fires at each event of the plan `id`.
    pub(super) fn follow(&self, id: PlanId) -> Arc<Notify> {
        let mut followed = self.followed();
        followed.retain(|_, waker| waker.strong_count() > 0);
        let waker = followed.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        followed.insert(id, Arc::downgrade(&waker));
        waker
    }
}

impl Listener for Wakers {
    fn hear(&self, id: PlanId, entry: &Recorded) {
        if let Some(waker) = self.followed().get(&id).and_then(Weak::upgrade) {
            waker.notify_waiters();
        }
        if let Event::Created(_) | Event::Approved(_) | Event::Corrected(..) | Event::Resumed =
            entry.event
        {
            self.queued.notify_waiters();
        }
    }
}
