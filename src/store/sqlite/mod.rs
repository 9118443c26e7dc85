//! The default store: one SQLite file, in WAL mode, synced on every commit.

mod database;
pub(crate) mod file;
mod inbox;
mod tables;
pub(crate) mod writer;

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use uuid::Uuid;

use self::{database::Database, file::Kind, writer::Writer};
use super::{
    Append, Envelope, Filter, Lease, PlanRow, Store,
    batch::{Batch, decode_log, decode_request, encode_request},
    clock::Clock,
    files::note_database,
    owner::Owner,
};
use crate::{
    lifecycle::Recorded,
    plan::{error::Result, id::PlanId},
};

/// Its application id spells "plnl".
const STORE: Kind = Kind {
    application_id: 0x706c_6e6c,
    scripts: &[tables::FORMAT_1, include_str!("format-2.sql")],
};

/// A [`Store`] in one SQLite file, which several processes may share.
///
/// One thread commits whatever is waiting as a group, so many plans at once share each sync.
#[derive(Debug)]
pub struct SqliteStore {
    writer: Writer,
    clock: Clock,
}

impl SqliteStore {
    /// Opens the store at `path`, creating it if there is no such file. An older format is migrated.
    ///
    /// A file that is damaged, newer, or not a planloom store is refused and left as it was.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let writer = Writer::start(path, file::open(path, &STORE)?)?;
        note_database(path);
        Ok(Self { writer, clock: Clock::default() })
    }

    /// The journal mode and the level of syncing, as the store's own connection reports them.
    pub async fn durability(&self) -> Result<String> {
        self.writer.read(|db| file::durability(db).map(Ok)).await
    }

    /// Reads the row, lets `change` alter its lease or refuse, and writes it back.
    async fn update_lease<T: Send + 'static>(
        &self,
        id: PlanId,
        change: impl FnOnce(&mut PlanRow) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.write_lease(move |db| tables::update(db, id, change)).await
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        let mut row = row.clone();
        let batch = Batch::encode(first)?;
        let clock = self.clock;
        let create = move |db: &Database| {
            // The wait for the file's lock must not use up the lease.
            if let Some(holder) = &mut row.holder {
                let ttl = holder.expires_at.duration_since(row.created_at);
                holder.expires_at = clock.after(ttl.try_into().unwrap_or_default());
            }
            tables::create(db, &row, &batch).map(Ok)
        };
        self.writer.write(create).await
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        self.writer.read(move |db| Ok(tables::row(db, id)?.map(|(_, row)| row))).await
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        let filter = filter.clone();
        self.writer.read(move |db| tables::list(db, &filter).map(Ok)).await
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        let (version, batches) = self.writer.read(move |db| tables::load(db, id, after)).await?;
        decode_log(id, self.writer.path().display(), after.saturating_add(1)..=version, batches)
    }

    async fn claim_next(
        &self,
        filter: &Filter,
        owner: &Owner,
        ttl: Duration,
    ) -> Result<Vec<PlanRow>> {
        let filter = filter.clone();
        let owner = owner.clone();
        let clock = self.clock;
        let claim = move |mut row: PlanRow| {
            row.claim(&owner, clock.now(), clock.after(ttl)).is_ok().then_some(row)
        };
        self.writer.write_lease(move |db| tables::claim_next(db, &filter, claim).map(Ok)).await
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        let lease = *lease;
        self.writer.write(move |db| tables::purge(db, &lease)).await
    }

    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease> {
        let owner = owner.clone();
        let clock = self.clock;
        self.update_lease(id, move |row| row.claim(&owner, clock.now(), clock.after(ttl))).await
    }

    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()> {
        let lease = *lease;
        let clock = self.clock;
        self.update_lease(lease.plan_id, move |row| row.renew(&lease, clock.after(ttl))).await
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let lease = *lease;
        self.update_lease(lease.plan_id, move |row| {
            row.release(&lease);
            Ok(())
        })
        .await
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        let batch = Batch::encode(append)?;
        let lease = *lease;
        let append = append.without_events();
        self.writer.write(move |db| tables::append(db, &lease, &append, &batch)).await
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        let request = encode_request(envelope)?;
        let request_id = envelope.id;
        self.writer.write(move |db| inbox::send(db, id, request_id, &request)).await
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        let requests = self.writer.read(move |db| inbox::list(db, id)).await?;
        requests.iter().map(|(request_id, text)| decode_request(id, *request_id, text)).collect()
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        self.writer.write(move |db| inbox::withdraw(db, id, request)).await
    }

    async fn check(&self) -> Result<()> {
        let path = self.writer.path().to_owned();
        self.writer.read(move |db| file::check(&path, db)).await
    }
}
