//! The durable record: for each plan, an append-only log, an inbox, and one small row for listing and leasing.

mod append;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod batch;
pub(crate) mod clock;
pub mod conformance;
mod envelope;
#[cfg(any(feature = "git", feature = "sqlite"))]
pub(crate) mod files;
mod filter;
mod interface;
mod memory;
pub(crate) mod owner;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod private;
mod row;
mod scoped;
pub(crate) mod secrets;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
mod standing;

#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
pub(crate) use self::scoped::{Scoped, wrong_scope};
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
pub use self::{
    append::Append,
    envelope::Envelope,
    filter::{Filter, Work},
    interface::Store,
    memory::MemoryStore,
    row::{Holder, Lease, PlanRow},
    standing::Standing,
};
