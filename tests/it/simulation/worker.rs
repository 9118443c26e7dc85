//! One process: the store, the actor, the gate and the applier, as its engine sees them.

use std::{
    future::pending,
    sync::{Arc, Mutex},
    time::Duration,
};

use planloom::{
    ActorError, Append, Applier, Attempt, Candidate, Check, Engine, Envelope, Error, ErrorKind,
    ErrorRecovery, Event, ExecuteActor, FailureRecord, Filter, Gate, Intent, Landing, Lease,
    NewPlan, Outcome, Owner, PlanId, PlanRow, Recorded, Result, RetryPolicy, StepMove, Store, Uuid,
    Verdict, async_trait,
};
use tokio::time::{Instant, sleep, sleep_until};

use super::{account::Work, plans::random_outcome, world::World};

/// Longer than a lease lasts.
pub const PAST_THE_LEASE: Duration = Duration::from_secs(31);

#[derive(Clone, Copy)]
enum Health {
    StalledUntil(Instant),
    Crashed,
}

#[derive(Clone)]
pub struct Worker {
    world: Arc<World>,
    health: Arc<Mutex<Health>>,
}

impl Worker {
    pub fn start(world: &Arc<World>) -> (Self, Engine) {
        let health = Arc::new(Mutex::new(Health::StalledUntil(Instant::now())));
        let worker = Self { world: world.clone(), health };
        let seen = world.clone();
        let engine = Engine::builder(worker.clone())
            .actor("worker", worker.clone())
            .actor("undoer", worker.clone())
            .gate(worker.clone())
            .applier(worker.clone())
            .error_recovery(worker.clone())
            .clock(world.clock)
            .listener(move |id, heard: &Recorded| {
                seen.promise(heard.seq <= seen.version(id), "an event is recorded, then heard");
            });
        (worker, engine.build())
    }

    pub fn has_crashed(&self) -> bool {
        matches!(*self.health.lock().unwrap(), Health::Crashed)
    }

    /// A place where the process may crash or stall. One that has crashed never passes another.
    async fn live(&self) {
        if self.world.strikes("crash", 60) {
            *self.health.lock().unwrap() = Health::Crashed;
        } else if self.world.strikes("stall", 60) && !self.has_crashed() {
            let until = Instant::now() + PAST_THE_LEASE + self.world.up_to(2000);
            *self.health.lock().unwrap() = Health::StalledUntil(until);
        }
        loop {
            let health = *self.health.lock().unwrap();
            match health {
                Health::Crashed => pending().await,
                Health::StalledUntil(until) if until > Instant::now() => sleep_until(until).await,
                Health::StalledUntil(_) => return,
            }
        }
    }

    async fn work_for(&self, millis: u64) {
        sleep(self.world.up_to(millis)).await;
        self.live().await;
    }

    fn store_fault(&self, name: &'static str) -> Result<()> {
        if !self.world.strikes(name, 25) {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Store, name);
        Err(if self.world.below(3) == 0 { error } else { error.transient() })
    }

    /// A call of the store, which may fail on its way there or on its way back.
    async fn call<T>(&self, effect: impl Future<Output = Result<T>>) -> Result<T> {
        self.live().await;
        self.store_fault("error before")?;
        let answer = effect.await;
        if answer.as_ref().is_err_and(|error| error.kind() == ErrorKind::LeaseLost) {
            self.world.note("fenced off");
        }
        if self.world.strikes("slow answer", 8) {
            sleep(self.world.up_to(900)).await;
        }
        self.live().await;
        self.store_fault("error after").and(answer)
    }

    /// Makes `write`, and accounts for what it really added to the log.
    async fn write(
        &self,
        (id, epoch): (PlanId, u64),
        append: &Append,
        write: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let before = self.world.version(id);
        write.await?;
        if self.world.version(id) != before {
            self.world.appended(id, epoch, append);
        }
        Ok(())
    }
}

#[async_trait]
impl Store for Worker {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        if let [Event::Created(NewPlan { parent: Some(parent), .. })] = &first.events[..] {
            let is_known = self.world.with(parent.plan, |it| it.children.contains(&row.id));
            self.world.promise(is_known, "a child is on its parent's record before it exists");
        }
        let create = async { self.world.store.create(row, first).await.map(drop) };
        self.call(self.write((row.id, 0), first, create)).await.map(|()| row.id)
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        self.call(self.world.store.purge(lease)).await
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        self.call(self.world.store.row(id)).await
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        self.call(self.world.store.list(filter)).await
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        self.call(self.world.store.load(id, after)).await
    }

    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease> {
        let claim = self.world.store.claim(id, owner, ttl);
        self.call(async { claim.await.inspect(|lease| self.world.leased(lease, ttl)) }).await
    }

    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()> {
        let renew = self.world.store.renew(lease, ttl);
        self.call(async { renew.await.map(|()| self.world.leased(lease, ttl)) }).await
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let release = self.world.store.release(lease);
        self.call(async { release.await.map(|()| self.world.released(lease)) }).await
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        self.call(async {
            let write = self.world.store.append(lease, append);
            self.write((lease.plan_id, lease.epoch), append, write).await?;
            if append.release {
                self.world.released(lease);
            }
            Ok(())
        })
        .await
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        self.call(self.world.store.send(id, envelope)).await
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        self.call(self.world.store.inbox(id)).await
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        self.call(self.world.store.withdraw(id, request)).await
    }
}

#[async_trait]
impl ExecuteActor for Worker {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        self.live().await;
        let world = &self.world;
        if attempt.undoes.is_none() {
            account_for(world, attempt);
        }
        if world.strikes("checkpoint", 12) && attempt.checkpoint(&attempt.number).await.is_ok() {
            let is_it = |event: &Event| match event {
                Event::Step(_, StepMove::Checkpointed(it))
                | Event::Undo(_, StepMove::Checkpointed(it)) => {
                    it.key == attempt.idempotency_key && it.value == attempt.number
                }
                _ => false,
            };
            let is_recorded = world.with(attempt.plan_id, |it| it.log.iter().any(is_it));
            world.promise(is_recorded, "a checkpoint is durable when it returns");
        }
        if let Some(saved_by) = attempt.last_checkpoint::<u32>()? {
            world.note("resumed from a checkpoint");
            world.promise(saved_by < attempt.number, "a checkpoint is an earlier attempt's");
        }
        self.work_for(if world.strikes("slow actor", 15) { 4000 } else { 200 }).await;
        if world.strikes("panic", 15) {
            std::panic::resume_unwind(Box::new("the actor broke"));
        }
        if world.strikes("failure", 8) {
            return Err(ActorError::failed("it went wrong"));
        }
        if world.strikes("block", 30) {
            return Err(ActorError::blocked("it needs a person"));
        }
        if let Some(key) = &attempt.undoes {
            world.with(attempt.plan_id, |it| it.undone_effects.insert(key.clone()));
            return Ok(Outcome::default());
        }
        Ok(random_outcome(world, attempt))
    }
}

/// A real attempt of a step is being made.
fn account_for(world: &World, attempt: &Attempt) {
    let step = &attempt.step;
    let promises = world.with(attempt.plan_id, |account| {
        let attempts = account.attempts.entry(step.key.clone()).or_default();
        *attempts += 1;
        let is_recorded = account.starts.get(&step.key).is_some_and(|starts| *attempts <= *starts);
        let is_given =
            |need| attempt.dependencies.contains_key(need) || account.skipped.contains(need);
        let was_output = |(need, output)| {
            account.outputs.get(need).is_some_and(|it: &Vec<_>| it.contains(output))
        };
        let has_inputs =
            step.after.iter().all(is_given) && attempt.dependencies.iter().all(was_output);
        let holds = |need| attempt.dependencies.get(need).is_some_and(|it| it["flag"] == true);
        let may_run = step.when.iter().all(|condition| holds(&condition.step));
        if step.undo.is_some() {
            account.effects.insert(attempt.idempotency_key.clone());
            if !account.is_undoing {
                account.to_undo.insert(step.key.clone(), step.after.clone());
            }
        }
        [
            (is_recorded, "each attempt has a start of its own on record"),
            (has_inputs, "a step builds only on recorded results"),
            (may_run, "a step runs only if its conditions hold"),
        ]
    });
    for (is_kept, what) in promises {
        world.promise(is_kept, what);
    }
    let has_signal = attempt.signal::<serde_json::Value>().is_ok_and(|it| it.is_some());
    let needs_signal = step.awaits.is_some() && step.deadline.is_none();
    world.promise(has_signal || !needs_signal, "a step waits for its signal");
}

fn work_of(candidate: &Candidate) -> Work {
    (candidate.head.digest.clone(), candidate.base.clone(), candidate.spec.settings.squash)
}

#[async_trait]
impl Gate for Worker {
    async fn judge(&self, candidate: &Candidate) -> Result<Verdict> {
        self.work_for(200).await;
        Ok(Verdict::new([if self.world.strikes("red gate", 8) {
            Check::failed("tests", "one fails", "fix it")
        } else if self.world.strikes("blind gate", 8) {
            Check::blind("tests", "none ran", "run them")
        } else {
            self.world.with(candidate.plan_id, |it| it.passed.push(work_of(candidate)));
            Check::passed("tests", "all pass")
        }]))
    }
}

#[async_trait]
impl Applier for Worker {
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        let world = &self.world;
        let id = candidate.plan_id;
        let work = work_of(candidate);
        let settled = || match world.with(id, |it| (it.landed.clone(), it.tip.clone())) {
            (Some(landed), _) if landed == work => Some(Ok(Landing::Landed)),
            (Some(_), _) => Some(Err(Error::new(ErrorKind::Conflict, "other work has landed"))),
            (None, tip) => {
                tip.filter(|tip| Some(tip) != work.1.as_ref()).map(|tip| Ok(Landing::Moved(tip)))
            }
        };
        self.work_for(100).await;
        if let Some(landing) = settled() {
            return landing;
        }
        if !intent.is_recorded() {
            intent.record().await?;
        }
        self.work_for(100).await;
        // As with git, the write takes effect only if the target is still where it was.
        if let Some(landing) = settled() {
            return landing;
        }
        let log = world.stored(id);
        world.promise(log.contains(&Event::Intended), "the intent is recorded before the write");
        world.promise(!log.contains(&Event::Cancelled), "a cancelled plan does not land");
        world.promise(world.with(id, |it| it.passed.contains(&work)), "what lands was judged");
        world.with(id, |it| it.landed = Some(work));
        self.work_for(100).await;
        if world.strikes("error after landing", 10) {
            return Err(Error::new(ErrorKind::Environment, "the answer was lost"));
        }
        Ok(Landing::Landed)
    }
}

#[async_trait]
impl ErrorRecovery for Worker {
    /// The usual jitter comes from the plan's id, which differs from one replay to the next.
    fn retry_delay(&self, policy: &RetryPolicy, record: &FailureRecord) -> Option<Duration> {
        policy.delay(record.count, record.failure.retry, self.world.facts().random.f64())
    }
}
