//! The trait that every store implements.

use std::time::Duration;

use async_trait::async_trait;
use uuid::Uuid;

use super::{
    append::Append,
    envelope::Envelope,
    filter::Filter,
    owner::Owner,
    row::{Lease, PlanRow},
};
use crate::{
    lifecycle::Recorded,
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
    },
};

/// Where plans are kept. A write that has returned is durable. A lease need only last as long as its holder can.
///
/// Check an implementation of your own with [`conformance::check`](crate::conformance::check). The rules of leasing are
/// [`PlanRow`]'s methods, which a store can call between reading a row and writing it back.
#[async_trait]
pub trait Store: Send + Sync {
    /// Adds a plan, with the start of its log. Returns its id.
    ///
    /// If a plan with that id, or with that key in that scope, exists already, nothing changes and its id is returned.
    ///
    /// The row may have a holder. A store may start that lease at the write, for as long as it had left at `created_at`.
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId>;

    /// One plan's row.
    async fn row(&self, id: PlanId) -> Result<PlanRow>;

    /// The rows that match, newest first.
    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>>;

    /// A plan's events after number `after`, in order.
    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>>;

    /// Gives `owner` the lease for `ttl`, unless another holds one that has not expired.
    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease>;

    /// Claims the oldest plans that match and that nobody holds, and returns their rows as that leaves them.
    async fn claim_next(
        &self,
        filter: &Filter,
        owner: &Owner,
        ttl: Duration,
    ) -> Result<Vec<PlanRow>> {
        let newest_first = self.list(&Filter { limit: None, ..filter.clone() }).await?;
        let mut claimed = Vec::new();
        for row in newest_first.into_iter().rev() {
            if filter.limit.is_some_and(|limit| claimed.len() >= limit) {
                break;
            }
            match self.claim(row.id, owner, ttl).await {
                Ok(_) => claimed.push(self.row(row.id).await?),
                Err(error) if matches!(error.kind(), ErrorKind::Held | ErrorKind::NotFound) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(claimed)
    }

    /// Extends a lease. One that has expired can be renewed, as long as nobody has taken it.
    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()>;

    /// Gives a lease up. If it was already lost, nothing changes.
    async fn release(&self, lease: &Lease) -> Result<()>;

    /// Adds events, and removes the [handled](Append::handled) requests from the inbox, all or none.
    ///
    /// It refuses a lost lease or an outdated version, unless this very append is already there.
    async fn append(&self, lease: &Lease, append: &Append) -> Result<()>;

    /// Adds a request to the plan's inbox, and counts it in [`PlanRow::requests`]. It needs no lease.
    ///
    /// If a request with that id is there already, nothing changes.
    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()>;

    /// The requests in the plan's inbox, in the order in which they came.
    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>>;

    /// Removes a request that its sender has given up. If it is gone already, nothing changes.
    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()>;

    /// Fails if the store is damaged in a way that reading each plan would not show.
    async fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Deletes a plan with its log and its inbox, and frees its key. If it is gone already, nothing changes.
    async fn purge(&self, lease: &Lease) -> Result<()>;

    /// Returns when another process may have left a plan to be claimed. Workers also poll, so it need never return.
    async fn work_arrived(&self) {
        std::future::pending().await
    }
}
