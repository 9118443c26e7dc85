//! The durable record: an append-only log for each plan, and one small row for listing and leasing.

pub mod conformance;
mod memory;
mod row;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use uuid::Uuid;

#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
pub use self::{
    memory::MemoryStore,
    row::{Holder, Lease, PlanRow, Standing},
};
use crate::{
    domain::{error::Result, id::PlanId},
    rules::lifecycle::{Event, Recorded},
    system::owner::Owner,
};

/// Events to be added to a log, all or none.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Append {
    /// Names this append, so that a repeat of it is harmless.
    pub command_id: Uuid,
    /// How many events the writer has seen.
    pub expected_version: u64,
    /// The time that the events are recorded with.
    pub at: Timestamp,
    /// The events.
    pub events: Vec<Event>,
    /// Where they leave the plan.
    pub standing: Standing,
    /// Whether the lease is given up in the same write.
    pub release: bool,
}

impl Append {
    /// An append with an id of its own, which keeps the lease.
    pub fn new(
        expected_version: u64,
        at: Timestamp,
        events: Vec<Event>,
        standing: Standing,
    ) -> Self {
        Self { command_id: Uuid::now_v7(), expected_version, at, events, standing, release: false }
    }

    /// How many events the log holds once these are added.
    pub fn version(&self) -> u64 {
        self.expected_version + self.events.len() as u64
    }
}

/// Which plans to list. They come newest first.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Filter {
    /// At most this many.
    pub limit: Option<usize>,
    /// Only those older than this one: the last of the previous page.
    pub before: Option<PlanId>,
    /// Only those whose id starts or ends with this.
    pub id_part: Option<String>,
}

/// Where plans are kept. A write that has returned is durable.
///
/// Check an implementation of your own with [`conformance::check`]. The rules of leasing are
/// [`PlanRow`]'s methods, which a store can call between reading a row and writing it back.
#[async_trait]
pub trait Store: Send + Sync {
    /// Adds a plan, with the start of its log. If it is already there, nothing changes.
    async fn create(&self, id: PlanId, title: &str, first: &Append) -> Result<()>;

    /// One plan's row.
    async fn row(&self, id: PlanId) -> Result<PlanRow>;

    /// The rows that match.
    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>>;

    /// A plan's events after number `after`, in order.
    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>>;

    /// Gives `owner` the lease for `ttl`, unless another holds one that has not expired.
    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease>;

    /// Extends a lease. One that has expired can be renewed, as long as nobody has taken it.
    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()>;

    /// Gives a lease up. If it was already lost, nothing changes.
    async fn release(&self, lease: &Lease) -> Result<()>;

    /// Adds events. It refuses a lost lease or an outdated version, unless this very append is already there.
    async fn append(&self, lease: &Lease, append: &Append) -> Result<()>;

    /// Sets the flag that asks the plan's owner, present or next, to cancel it.
    async fn request_cancel(&self, id: PlanId) -> Result<()>;
}
