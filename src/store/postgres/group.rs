//! Calls of one kind that come at the same time share a statement, and so a commit.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::oneshot;
use tokio_postgres::Row;

use super::server::Server;
use crate::plan::error::Result;

const LARGEST_GROUP: usize = 256;

/// A call about one plan. It must be harmless to repeat.
pub(super) trait Call: Send + Sync + Sized + 'static {
    /// Makes the call. It gives at least one row, unless it is refused.
    fn alone(&self, server: &Server) -> impl Future<Output = Result<Vec<Row>>> + Send;

    /// Makes those of `calls` that need not wait for a lock, so that one plan cannot hold up the rest.
    ///
    /// Each row also has the column `position`, which counts the calls from 1.
    fn together(
        calls: &[Arc<Self>],
        server: &Server,
    ) -> impl Future<Output = Result<Vec<Row>>> + Send;
}

pub(super) struct Group<C> {
    server: Server,
    queue: Arc<Mutex<Queue<C>>>,
    /// Each waiting caller holds a clone, so they can be counted.
    callers: Arc<()>,
}

type Waiting<C> = (Arc<C>, oneshot::Sender<Vec<Row>>);

struct Queue<C> {
    is_being_served: bool,
    waiting: Vec<Waiting<C>>,
}

impl<C: Call> Group<C> {
    pub(super) fn new(server: &Server) -> Self {
        let queue = Queue { is_being_served: false, waiting: Vec::new() };
        Self { server: server.clone(), queue: Arc::new(Mutex::new(queue)), callers: Arc::default() }
    }

    /// The rows that `call` gives. If a group leaves it out or fails, it is made alone, to learn why.
    pub(super) async fn make(&self, call: &Arc<C>) -> Result<Vec<Row>> {
        let callers = Arc::clone(&self.callers);
        // The group holds one clone, and this caller another.
        if Arc::strong_count(&callers) > 2 {
            let rows = self.join(Arc::clone(call)).await.unwrap_or_default();
            if !rows.is_empty() {
                return Ok(rows);
            }
        }
        call.alone(&self.server).await
    }

    fn join(&self, call: Arc<C>) -> oneshot::Receiver<Vec<Row>> {
        let (answer, answered) = oneshot::channel();
        let mut queue = lock(&self.queue);
        queue.waiting.push((call, answer));
        let was_idle = !mem::replace(&mut queue.is_being_served, true);
        drop(queue);
        if was_idle {
            let serving = Serving { queue: Some(Arc::clone(&self.queue)) };
            tokio::spawn(serving.run(self.server.clone()));
        }
        answered
    }
}

/// The task that sends each group in turn, until none is left.
struct Serving<C> {
    queue: Option<Arc<Mutex<Queue<C>>>>,
}

impl<C: Call> Serving<C> {
    async fn run(mut self, server: Server) {
        while let Some(group) = self.next_group() {
            let (calls, answers): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            let mut rows_of = Vec::from_iter(calls.iter().map(|_| Vec::new()));
            match C::together(&calls, &server).await {
                Ok(rows) => {
                    for row in rows {
                        if let Some(own) = index_of(&row).and_then(|index| rows_of.get_mut(index)) {
                            own.push(row);
                        }
                    }
                }
                Err(error) => tracing::warn!(%error, "making a group's calls one by one"),
            }
            for (answer, rows) in answers.into_iter().zip(rows_of) {
                _ = answer.send(rows);
            }
        }
    }

    fn next_group(&mut self) -> Option<Vec<Waiting<C>>> {
        let shared = self.queue.take()?;
        let mut queue = lock(&shared);
        if queue.waiting.is_empty() {
            queue.is_being_served = false;
            return None;
        }
        self.queue = Some(Arc::clone(&shared));
        let size = queue.waiting.len().min(LARGEST_GROUP);
        Some(queue.waiting.drain(..size).collect())
    }
}

impl<C> Drop for Serving<C> {
    /// If its runtime shuts down first, the callers that are left make their calls alone.
    fn drop(&mut self) {
        if let Some(queue) = &self.queue {
            *lock(queue) = Queue { is_being_served: false, waiting: Vec::new() };
        }
    }
}

fn index_of(row: &Row) -> Option<usize> {
    usize::try_from(row.try_get::<_, i64>("position").ok()? - 1).ok()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One value of each call, as an array for `unnest`.
pub(super) fn column<'a, C, T>(calls: &'a [Arc<C>], value: impl Fn(&'a C) -> T) -> Vec<T> {
    calls.iter().map(|call| value(call)).collect()
}
