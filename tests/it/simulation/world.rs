//! What the workers share, and an account of it that is kept apart from the engine's own.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use fastrand::Rng;
use futures_util::FutureExt;
use planloom::{
    Append, Clock, Digest, Event, Lease, MemoryStore, Plan, PlanId, Revision, StepKey, StepMove,
    Store, Timestamp,
};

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

/// What really became of one plan.
#[derive(Default)]
pub struct Account {
    pub log: Vec<Event>,
    /// The latest lease's epoch, and when it runs out unless it was given up.
    pub epoch: u64,
    pub expires_at: Option<Timestamp>,
    /// How many starts of each step are on record, and which attempts were really made.
    pub starts: BTreeMap<StepKey, u32>,
    pub attempts: BTreeSet<(StepKey, u32)>,
    pub outputs: BTreeMap<StepKey, serde_json::Value>,
    pub passed: Vec<Work>,
    /// Where the target is, once somebody else has moved it.
    pub tip: Option<Revision>,
    pub landed: Option<Work>,
}

/// A head, its base, and a setting that it is judged by.
pub type Work = (Digest, Option<Revision>, bool);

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
            let (is_kept, what) = self.with(id, |account| account.enter(event));
            self.promise(is_kept, what);
        }
    }
}

impl Account {
    pub fn is_finished(&self) -> bool {
        self.log.last().is_some_and(|event| matches!(event.name(), "apply_complete" | "cancelled"))
    }

    /// Takes `event` in, and gives the promise that it bears on.
    fn enter(&mut self, event: &Event) -> (bool, &'static str) {
        self.log.push(event.clone());
        match event {
            Event::Step(key, StepMove::Started) => {
                *self.starts.entry(key.clone()).or_default() += 1;
                (!self.outputs.contains_key(key), "a step with a result is not started again")
            }
            Event::Step(key, StepMove::Finished(result)) => {
                let output = &result.outcome.output;
                let is_first = self.outputs.insert(key.clone(), output.clone()).is_none();
                (is_first && *output == self.starts[key], "the one result is the last attempt's")
            }
            Event::Cancelled => (self.landed.is_none(), "a cancelled plan has not landed"),
            _ if event.name() == "apply_complete" => {
                (self.landed.is_some(), "an applied plan has landed")
            }
            _ => (true, ""),
        }
    }
}
