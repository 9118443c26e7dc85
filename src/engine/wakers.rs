//! Wakes whoever waits, in this process, for what this process records or sends.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use tokio::sync::Notify;

use super::service::Listener;
use crate::{
    lifecycle::{Event, Recorded},
    plan::id::PlanId,
};

#[derive(Default)]
pub(crate) struct Wakers {
    /// Each fires at every event of its plan, and at every request to it.
    pub(super) followers: Registry,
    /// Each fires at every request to its plan.
    pub(super) owners: Registry,
    /// Fires when a plan is queued, or is sent a request.
    pub(super) queued: Notify,
    /// The plans that `recover` is seeing through.
    recovering: Mutex<HashSet<PlanId>>,
}

/// One waker for each plan, for as long as somebody holds it.
#[derive(Default)]
pub(super) struct Registry(Mutex<HashMap<PlanId, Weak<Notify>>>);

impl Registry {
    pub(super) fn register(&self, id: PlanId) -> Arc<Notify> {
        let mut wakers = lock(&self.0);
        // Pruning only a full table keeps its cost constant for each call.
        if wakers.len() == wakers.capacity() {
            wakers.retain(|_, waker| waker.strong_count() > 0);
            let live = wakers.len();
            wakers.reserve(live);
        }
        let waker = wakers.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        wakers.insert(id, Arc::downgrade(&waker));
        waker
    }

    fn get(&self, id: PlanId) -> Option<Arc<Notify>> {
        lock(&self.0).get(&id).and_then(Weak::upgrade)
    }
}

/// Marks a plan as one that `recover` is seeing through, until it is dropped.
pub(super) struct Recovering(Arc<Wakers>, PlanId);

impl Drop for Recovering {
    fn drop(&mut self) {
        lock(&self.0.recovering).remove(&self.1);
    }
}

impl Wakers {
    /// A request has been put in the inbox of the plan `id`.
    pub(super) fn sent(&self, id: PlanId) {
        if let Some(owner) = self.owners.get(id) {
            owner.notify_one();
        }
        self.changed(id);
        self.queued.notify_waiters();
    }

    fn changed(&self, id: PlanId) {
        if let Some(followers) = self.followers.get(id) {
            followers.notify_waiters();
        }
    }

    /// Nothing, if the plan is being seen through already.
    pub(super) fn begin_recovering(self: &Arc<Self>, id: PlanId) -> Option<Recovering> {
        let is_new = lock(&self.recovering).insert(id);
        if is_new { Some(Recovering(Arc::clone(self), id)) } else { None }
    }
}

impl Listener for Wakers {
    fn hear(&self, id: PlanId, entry: &Recorded) {
        self.changed(id);
        if let Event::Created(_)
        | Event::Approved(_)
        | Event::Corrected(..)
        | Event::Resumed
        | Event::Rebased(_)
        | Event::Signalled(_)
        | Event::UndoBegan(_) = entry.event
        {
            self.queued.notify_waiters();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
