//! What the workers share, and an account of it that is kept apart from the engine's own.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use fastrand::Rng;
use futures_util::FutureExt;
use planloom::{Append, Clock, Event, Lease, MemoryStore, Plan, PlanId, Store, Timestamp};

use super::account::Account;

pub struct World {
    pub clock: Clock,
    pub store: MemoryStore,
    facts: Mutex<Facts>,
}

#[derive(Default)]
pub struct Facts {
    pub random: Rng,
    /// Whether the faults have stopped.
    pub is_calm: bool,
    pub plans: BTreeMap<PlanId, Account>,
    /// All that has happened, and when.
    pub trace: Vec<(Timestamp, &'static str)>,
    /// The promises that were broken. They are not panics, since the engine would catch those.
    pub broken: Vec<&'static str>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let clock = Clock::following_tokio();
        let facts = Mutex::new(Facts { random: Rng::with_seed(seed), ..Facts::default() });
        Self { clock, store: MemoryStore::with_clock(clock), facts }
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock().unwrap()
    }

    pub fn with<T>(&self, id: PlanId, act: impl FnOnce(&mut Account) -> T) -> T {
        act(self.facts().plans.entry(id).or_default())
    }

    pub fn below(&self, limit: usize) -> usize {
        self.facts().random.usize(..limit)
    }

    pub fn up_to(&self, millis: u64) -> Duration {
        Duration::from_millis(self.facts().random.u64(..=millis))
    }

    /// Whether the fault `name` strikes now, as it does one time in `odds`.
    pub fn strikes(&self, name: &'static str, odds: usize) -> bool {
        let is_calm = self.facts().is_calm;
        let strikes = !is_calm && self.below(odds) == 0;
        if strikes {
            self.note(name);
        }
        strikes
    }

    pub fn note(&self, what: &'static str) {
        self.facts().trace.push((self.clock.now(), what));
    }

    pub fn promise(&self, is_kept: bool, what: &'static str) {
        if !is_kept {
            self.note(what);
            self.facts().broken.push(what);
        }
    }

    pub fn version(&self, id: PlanId) -> u64 {
        self.store.row(id).now_or_never().unwrap().map_or(0, |row| row.version)
    }

    pub fn stored(&self, id: PlanId) -> Vec<Event> {
        let log = self.store.load(id, 0).now_or_never().unwrap().unwrap();
        log.into_iter().map(|entry| entry.event).collect()
    }

    /// The plan, as its stored log leaves it.
    pub fn plan(&self, id: PlanId) -> Plan {
        Plan::replay(id, &self.stored(id)).unwrap()
    }

    pub fn is_finished(&self, id: PlanId) -> bool {
        self.store.row(id).now_or_never().unwrap().unwrap().standing.state.is_finished()
    }

    /// Every plan that has been created.
    pub fn ids(&self) -> Vec<PlanId> {
        self.facts().plans.keys().copied().collect()
    }

    /// The engine has shown `plan` to its host.
    pub fn reported(&self, plan: &Plan) {
        let log = self.stored(plan.id());
        let replayed = Plan::replay(plan.id(), log.iter().take(plan.version() as usize)).unwrap();
        self.promise(replayed == *plan, "a plan is recorded before it is reported");
    }

    /// The store has granted or renewed `lease`.
    pub fn leased(&self, lease: &Lease, ttl: Duration) {
        let (epoch, expires_at) = self.with(lease.plan_id, |it| (it.epoch, it.expires_at));
        let is_free = expires_at.is_none_or(|at| at <= self.clock.now());
        self.promise(
            lease.epoch == epoch || lease.epoch > epoch && is_free,
            "a plan has one owner",
        );
        if lease.epoch > epoch && expires_at.is_some() {
            self.note("takeover");
        }
        let expires_at = Some(self.clock.after(ttl));
        self.with(lease.plan_id, |it| (it.epoch, it.expires_at) = (lease.epoch, expires_at));
    }

    pub fn released(&self, lease: &Lease) {
        self.with(lease.plan_id, |it| {
            if it.epoch == lease.epoch {
                it.expires_at = None;
            }
        });
    }

    /// The store has added `append` to the log.
    pub fn appended(&self, id: PlanId, epoch: u64, append: &Append) {
        let (is_owner, seen) = self.with(id, |it| (it.epoch == epoch, it.log.len() as u64));
        self.promise(is_owner, "a former owner writes nothing");
        self.promise(seen == append.expected_version, "an append is recorded once");
        for event in &append.events {
            self.note(event.name());
            for (is_kept, what) in self.with(id, |account| account.enter(event, append.at)) {
                self.promise(is_kept, what);
            }
        }
    }
}
