//! Caps on running attempts, which all the plans of an engine share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use super::metrics::{self, Span};

#[derive(Clone, Default)]
pub(crate) struct Limits {
    engine: Option<Arc<Semaphore>>,
    pub(crate) per_scope: Option<usize>,
    /// A scope's entry lasts only as long as one of its attempts runs or waits.
    scopes: Arc<Mutex<HashMap<String, Weak<Semaphore>>>>,
}

/// Room for one attempt, until it is dropped.
pub(crate) type Permit = Vec<OwnedSemaphorePermit>;

impl Limits {
    pub(crate) fn cap_engine(&mut self, attempts: usize) {
        self.engine = Some(semaphore(attempts));
    }

    /// Waits its turn: first in its scope, so that a scope at its cap holds up no other.
    pub(crate) fn admit(&self, scope: &str) -> BoxFuture<'static, Permit> {
        let caps =
            [self.per_scope.map(|attempts| self.of_scope(scope, attempts)), self.engine.clone()];
        let asked = Instant::now();
        let admitted = async move {
            let mut permit = Vec::new();
            for cap in caps.into_iter().flatten() {
                permit.extend(cap.acquire_owned().await);
            }
            metrics::time(Span::Queue, asked.elapsed());
            permit
        };
        admitted.boxed()
    }

    fn of_scope(&self, scope: &str, attempts: usize) -> Arc<Semaphore> {
        let mut scopes = self.scopes.lock().unwrap_or_else(PoisonError::into_inner);
        scopes.get(scope).and_then(Weak::upgrade).unwrap_or_else(|| {
            let cap = semaphore(attempts);
            scopes.retain(|_, cap| cap.strong_count() > 0);
            scopes.insert(scope.to_owned(), Arc::downgrade(&cap));
            cap
        })
    }
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits.clamp(1, Semaphore::MAX_PERMITS)))
}
