//! One scope's view of a store.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use uuid::Uuid;

use super::{Append, Envelope, Filter, Lease, PlanRow, Store, owner::Owner};
use crate::{
    lifecycle::Recorded,
    plan::{
        error::{Error, Result},
        id::PlanId,
    },
};

/// A store that treats the plans of every other scope as missing.
///
/// A call that takes a lease needs no check, since the lease came from this store.
pub(crate) struct Scoped {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) scope: String,
}

pub(crate) fn wrong_scope() -> Error {
    Error::validation("the plan names another scope than its engine's")
}

impl Scoped {
    /// `filter` within this scope. If it asks for another scope, it matches nothing.
    fn narrowed(&self, filter: &Filter) -> Filter {
        let is_foreign = filter.scope.as_ref().is_some_and(|scope| *scope != self.scope);
        let limit = if is_foreign { Some(0) } else { filter.limit };
        Filter { scope: Some(self.scope.clone()), limit, ..filter.clone() }
    }
}

#[async_trait]
impl Store for Scoped {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        if row.scope != self.scope {
            return Err(wrong_scope());
        }
        self.store.create(row, first).await
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        let row = self.store.row(id).await?;
        if row.scope == self.scope { Ok(row) } else { Err(PlanRow::missing(id)) }
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        self.store.list(&self.narrowed(filter)).await
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        self.row(id).await?;
        self.store.load(id, after).await
    }

    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease> {
        self.row(id).await?;
        self.store.claim(id, owner, ttl).await
    }

    async fn claim_next(
        &self,
        filter: &Filter,
        owner: &Owner,
        ttl: Duration,
    ) -> Result<Vec<PlanRow>> {
        self.store.claim_next(&self.narrowed(filter), owner, ttl).await
    }

    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()> {
        self.store.renew(lease, ttl).await
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        self.store.release(lease).await
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        self.store.append(lease, append).await
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        self.row(id).await?;
        self.store.send(id, envelope).await
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        self.row(id).await?;
        self.store.inbox(id).await
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        self.row(id).await?;
        self.store.withdraw(id, request).await
    }

    async fn check(&self) -> Result<()> {
        self.store.check().await
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        self.store.purge(lease).await
    }

    async fn work_arrived(&self) {
        self.store.work_arrived().await;
    }
}
