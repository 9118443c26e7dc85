//! The store under a harness: it fails or crashes when told to, and lets virtual time leap.

use std::{
    collections::VecDeque,
    fmt,
    future::pending,
    panic::resume_unwind,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::{runtime::Handle, sync::Notify};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{
    lock::lock,
    time::{DAY, SECOND},
};
use crate::{
    lifecycle::Recorded,
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::{Append, Envelope, Filter, Lease, PlanRow, Store, clock::Clock, owner::Owner},
};

/// A store times leases by its own clock, so they must outlast any test. A crash frees them.
const LEASE: Duration = DAY;

/// A place to crash. A commit is a write that creates a plan, appends to its log or sends it a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Crash {
    /// The commit with this number, from 1, is not written.
    BeforeCommit(u64),
    /// The commit with this number is written, and the engine never hears so.
    AfterCommit(u64),
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BeforeCommit(number) => write!(f, "a crash before commit {number}"),
            Self::AfterCommit(number) => write!(f, "a crash after commit {number}"),
        }
    }
}

/// The faults of a [`Harness`](super::Harness)'s store. Each call of a `next` method adds one more.
#[derive(Debug, Clone, Default)]
pub struct TestStore(Arc<Mutex<Faults>>);

#[derive(Debug, Default)]
struct Faults {
    appends: VecDeque<Fault>,
    is_retry_owed: bool,
    crash: Option<Crash>,
    commits: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    Refuse,
    LoseReply,
}

impl TestStore {
    /// Has the next append write nothing, and fail with a transient error.
    pub fn fail_next_append(&self) {
        lock(&self.0).appends.push_back(Fault::Refuse);
    }

    /// Has the next append succeed, and then report a transient error.
    pub fn lose_next_reply(&self) {
        lock(&self.0).appends.push_back(Fault::LoseReply);
    }

    /// Has the engine crash there, once. Another starts at once.
    pub fn crash_at(&self, crash: Crash) {
        lock(&self.0).crash = Some(crash);
    }

    /// How many commits have been tried so far.
    pub fn commits(&self) -> u64 {
        lock(&self.0).commits
    }

    pub(super) fn is_crash_ahead(&self) -> bool {
        lock(&self.0).crash.is_some()
    }

    /// Whether the last append met a fault, so that the engine is about to try it again.
    pub(super) fn is_retry_owed(&self) -> bool {
        lock(&self.0).is_retry_owed
    }

    pub(super) fn forget_retry(&self) {
        lock(&self.0).is_retry_owed = false;
    }

    fn next_fault(&self) -> Option<Fault> {
        let mut faults = lock(&self.0);
        let fault = faults.appends.pop_front();
        faults.is_retry_owed = fault.is_some();
        fault
    }

    fn count_commit(&self) -> u64 {
        let mut faults = lock(&self.0);
        faults.commits += 1;
        faults.commits
    }

    fn take_crash(&self, here: Crash) -> bool {
        lock(&self.0).crash.take_if(|crash| *crash == here).is_some()
    }
}

/// One engine's way to the store, which a crash cuts.
pub(super) struct Connection {
    pub store: Arc<dyn Store>,
    /// The runtime, in real time, of a store that does I/O.
    pub io: Option<Handle>,
    pub faults: TestStore,
    pub clock: Clock,
    pub crashed: CancellationToken,
    /// Fires at each write.
    pub changed: Notify,
    /// Whether the worker may claim plans.
    pub is_open: Mutex<bool>,
}

impl Connection {
    pub(super) fn open_to_worker(&self, is_open: bool) {
        *lock(&self.is_open) = is_open;
        self.changed.notify_waiters();
    }

    /// Frees every lease, as an engine does when it finds that their owner is dead.
    pub(super) async fn free_leases(&self) -> Result<()> {
        for row in self.list(&Filter::default()).await? {
            if row.holder.is_some() {
                self.release(&row.lease()).await?;
            }
        }
        Ok(())
    }

    /// The engine stands still during the call. Otherwise it would look idle, and virtual time would leap.
    async fn call<T: Send>(&self, call: impl Future<Output = T> + Send) -> T {
        if self.crashed.is_cancelled() {
            return pending().await;
        }
        let Some(io) = &self.io else { return call.await };
        let answer = std::thread::scope(|scope| scope.spawn(|| io.block_on(call)).join());
        answer.unwrap_or_else(|panic| resume_unwind(panic))
    }

    async fn write<T: Send>(&self, write: impl Future<Output = T> + Send) -> T {
        let answer = self.call(write).await;
        self.changed.notify_waiters();
        answer
    }

    async fn commit<T: Send>(&self, write: impl Future<Output = T> + Send) -> T {
        if self.crashed.is_cancelled() {
            return pending().await;
        }
        let number = self.faults.count_commit();
        self.crash_if_due(Crash::BeforeCommit(number)).await;
        let answer = self.write(write).await;
        self.crash_if_due(Crash::AfterCommit(number)).await;
        answer
    }

    async fn crash_if_due(&self, here: Crash) {
        if self.faults.take_crash(here) {
            self.crashed.cancel();
            pending().await
        }
    }

    /// How long it is until a worker should look again.
    async fn time_to_next_due(&self) -> Option<Duration> {
        let now = self.clock.now();
        let rows = self.list(&Filter::default()).await.ok()?;
        let free = rows.iter().filter(|row| row.holder.is_none());
        // A plan that is due already is one that the worker has passed over, or cannot drive.
        let wait = |due: Timestamp| {
            if due > now { due.duration_since(now).unsigned_abs() } else { 30 * SECOND }
        };
        free.filter_map(PlanRow::due).map(wait).min()
    }
}

#[async_trait]
impl Store for Connection {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        self.commit(self.store.create(row, first)).await
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        self.call(self.store.row(id)).await
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        self.call(self.store.list(filter)).await
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        self.call(self.store.load(id, after)).await
    }

    async fn claim(&self, id: PlanId, owner: &Owner, _: Duration) -> Result<Lease> {
        self.call(self.store.claim(id, owner, LEASE)).await
    }

    async fn claim_next(
        &self,
        filter: &Filter,
        owner: &Owner,
        _: Duration,
    ) -> Result<Vec<PlanRow>> {
        if !*lock(&self.is_open) {
            return Ok(Vec::new());
        }
        self.call(self.store.claim_next(filter, owner, LEASE)).await
    }

    /// It answers at the next write. Until then the heartbeat has nothing to find, and would only slow a leap down.
    async fn renew(&self, lease: &Lease, _: Duration) -> Result<()> {
        let changed = self.changed.notified();
        self.call(self.store.renew(lease, LEASE)).await?;
        changed.await;
        Ok(())
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        self.write(self.store.release(lease)).await
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        let error = |message| Err(Error::new(ErrorKind::Store, message).transient());
        let fault = self.faults.next_fault();
        if fault == Some(Fault::Refuse) {
            return error("the test store refused an append");
        }
        self.commit(self.store.append(lease, append)).await?;
        if fault == Some(Fault::LoseReply) {
            return error("the test store lost its reply");
        }
        Ok(())
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        self.commit(self.store.send(id, envelope)).await
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        self.call(self.store.inbox(id)).await
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        self.write(self.store.withdraw(id, request)).await
    }

    async fn check(&self) -> Result<()> {
        self.call(self.store.check()).await
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        self.write(self.store.purge(lease)).await
    }

    /// It also returns when a plan comes due, so that the worker need not poll through the days between.
    async fn work_arrived(&self) {
        let changed = self.changed.notified();
        match self.time_to_next_due().await {
            Some(wait) => _ = tokio::time::timeout(wait, changed).await,
            None => changed.await,
        }
    }
}
