//! One write to a plan's log.

use std::sync::{
    LazyLock,
    atomic::{AtomicU64, Ordering},
};

use jiff::Timestamp;
use uuid::Uuid;

use super::standing::Standing;
use crate::lifecycle::Event;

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
    /// The events. There may be none, if requests are only dropped.
    pub events: Vec<Event>,
    /// Where they leave the plan.
    pub standing: Standing,
    /// Whether the lease is given up in the same write.
    pub release: bool,
    /// The ids of the requests that leave the inbox in the same write.
    pub handled: Vec<Uuid>,
    /// The plan's [`needs`](crate::PlanRow::needs) from now on, if they have changed.
    pub needs: Option<Vec<String>>,
}

impl Append {
    /// An append with an id of its own, which keeps the lease.
    pub fn new(
        expected_version: u64,
        at: Timestamp,
        events: Vec<Event>,
        standing: Standing,
    ) -> Self {
        Self {
            command_id: next_command_id(),
            expected_version,
            at,
            events,
            standing,
            release: false,
            handled: Vec::new(),
            needs: None,
        }
    }

    /// How many events the log holds once these are added.
    pub fn version(&self) -> u64 {
        self.expected_version + self.events.len() as u64
    }

    /// A cheap copy, for a store that has encoded the events already.
    #[cfg(feature = "sqlite")]
    pub(super) fn without_events(&self) -> Self {
        let handled = self.handled.clone();
        Self { events: Vec::new(), handled, needs: self.needs.clone(), ..*self }
    }
}

/// Counts up from a random id, since asking the system for random numbers would slow each append.
fn next_command_id() -> Uuid {
    static FIRST: LazyLock<Uuid> = LazyLock::new(Uuid::now_v7);
    static MADE: AtomicU64 = AtomicU64::new(0);
    let made = MADE.fetch_add(1, Ordering::Relaxed);
    Uuid::from_u128(FIRST.as_u128() + u128::from(made))
}
