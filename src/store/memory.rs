//! A store that lasts as long as the process.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use uuid::Uuid;

use super::{Append, Envelope, Filter, Lease, PlanRow, Store, clock::Clock, owner::Owner};
use crate::{
    lifecycle::Recorded,
    plan::{error::Result, id::PlanId},
};

/// A [`Store`] in memory, for tests and for plans that need not outlive the process.
///
/// Clones share the same plans, so several engines can work on one.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore {
    plans: Arc<Mutex<BTreeMap<PlanId, Entry>>>,
    clock: Clock,
}

#[derive(Debug)]
struct Entry {
    row: PlanRow,
    log: Vec<Recorded>,
    commands: HashSet<Uuid>,
    inbox: Vec<Envelope>,
}

impl Entry {
    fn push(&mut self, append: &Append) {
        self.commands.insert(append.command_id);
        self.log.extend(Recorded::batch(
            append.expected_version,
            append.at,
            append.events.iter().cloned(),
        ));
        self.remove_requests(&append.handled);
    }

    fn remove_requests(&mut self, ids: &[Uuid]) {
        let ids: HashSet<_> = ids.iter().collect();
        self.inbox.retain(|envelope| !ids.contains(&envelope.id));
        self.row.requests = self.inbox.len() as u64;
    }
}

impl MemoryStore {
    /// A store whose leases expire by `clock`.
    pub fn with_clock(clock: Clock) -> Self {
        Self { clock, ..Self::default() }
    }

    fn plans(&self) -> MutexGuard<'_, BTreeMap<PlanId, Entry>> {
        self.plans.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_entry<T>(&self, id: PlanId, act: impl FnOnce(&mut Entry) -> T) -> Result<T> {
        self.plans().get_mut(&id).map(act).ok_or_else(|| PlanRow::missing(id))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        let mut plans = self.plans();
        let has_same_key = |it: &&Entry| (&it.row.scope, &it.row.key) == (&row.scope, &row.key);
        if row.key.is_some()
            && let Some(earlier) = plans.values().find(has_same_key)
        {
            return Ok(earlier.row.id);
        }
        plans.entry(row.id).or_insert_with(|| {
            let mut entry = Entry {
                row: row.clone(),
                log: Vec::new(),
                commands: HashSet::new(),
                inbox: Vec::new(),
            };
            entry.push(first);
            entry
        });
        Ok(row.id)
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        let mut plans = self.plans();
        if let Some(entry) = plans.get(&lease.plan_id) {
            entry.row.check(lease)?;
        }
        plans.remove(&lease.plan_id);
        Ok(())
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        self.with_entry(id, |entry| entry.row.clone())
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        let plans = self.plans();
        let newest_first = plans.values().rev().map(|entry| &entry.row);
        Ok(newest_first
            .filter(|row| filter.matches(row))
            .take(filter.limit.unwrap_or(usize::MAX))
            .cloned()
            .collect())
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        self.with_entry(id, |entry| {
            entry.log[entry.log.partition_point(|event| event.seq <= after)..].to_vec()
        })
    }

    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease> {
        self.with_entry(id, |entry| {
            entry.row.claim(owner, self.clock.now(), self.clock.after(ttl))
        })?
    }

    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()> {
        self.with_entry(lease.plan_id, |entry| entry.row.renew(lease, self.clock.after(ttl)))?
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        self.with_entry(lease.plan_id, |entry| entry.row.release(lease))
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        self.with_entry(lease.plan_id, |entry| {
            if !entry.commands.contains(&append.command_id) {
                entry.row.append(lease, append)?;
                entry.push(append);
            }
            Ok(())
        })?
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        self.with_entry(id, |entry| {
            if entry.inbox.iter().all(|it| it.id != envelope.id) {
                entry.inbox.push(envelope.clone());
                entry.row.requests += 1;
            }
        })
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        self.with_entry(id, |entry| entry.inbox.clone())
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        self.with_entry(id, |entry| entry.remove_requests(&[request]))
    }
}
