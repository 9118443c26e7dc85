//! Driving whatever is queued or orphaned, beside any number of other workers.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, sleep_until};

use super::Engine;
use crate::{
    lifecycle::{Phase, Plan},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::{Filter, PlanRow, Work, owner::Owner},
};

/// How long a plan is passed over once this worker has been unable to drive it.
const PASS_OVER: Duration = Duration::from_secs(30);

type Accept = dyn Fn(&Plan) -> Result<()> + Send + Sync;

/// Claims the queued and orphaned plans that its engine can drive, and takes each as far as it was asked to go.
///
/// It leaves errored and waiting plans alone, and lets go of one that sleeps or whose next retry is far off.
///
/// ```
/// use planloom::{Engine, ExecuteStubActor, MemoryStore, PlanSpec, State, Worker};
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let engine = Engine::builder(MemoryStore::default()).actor("stub", ExecuteStubActor).build();
/// let id = engine.create(PlanSpec::from_text("stub", "- Pick\n- Pack")).await?.id();
/// Worker::new(&engine).drain(true).run(|_, _| ()).await?;
/// assert_eq!(engine.plan(id).await?.state(), State::Complete);
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Worker {
    engine: Engine,
    max_plans: usize,
    poll: Duration,
    drain: bool,
    accept: Arc<Accept>,
    /// The scope of each plan that it drives.
    driving: HashMap<PlanId, String>,
    passed_over: HashMap<PlanId, Instant>,
}

impl Worker {
    /// A worker that drives up to 64 plans at once, and looks for more each second.
    pub fn new(engine: &Engine) -> Self {
        Self {
            engine: engine.clone(),
            max_plans: 64,
            poll: Duration::from_secs(1),
            drain: false,
            accept: Arc::new(|_| Ok(())),
            driving: HashMap::new(),
            passed_over: HashMap::new(),
        }
    }

    /// Sets how many plans it drives at once.
    pub fn max_plans(self, plans: usize) -> Self {
        Self { max_plans: plans.max(1), ..self }
    }

    /// Sets how often it looks for work that nothing has told it of, such as a lease that has run out.
    pub fn poll(self, poll: Duration) -> Self {
        Self { poll, ..self }
    }

    /// Has it return once no plan is left, but those that live owners drive and those that wait for a signal.
    pub fn drain(self, drain: bool) -> Self {
        Self { drain, ..self }
    }

    /// Has it put back, untouched, any plan for which `check` fails, as when this machine lacks a program.
    pub fn only_if(self, check: impl Fn(&Plan) -> Result<()> + Send + Sync + 'static) -> Self {
        let unfit = |why: Error| {
            Error::new(ErrorKind::Environment, format!("it is left to another worker: {why}"))
        };
        Self { accept: Arc::new(move |plan| check(plan).map_err(unfit)), ..self }
    }

    /// Works until its engine [shuts down](Engine::shutdown), and tells `ended` how each plan was left.
    ///
    /// It waits for a store that is out of reach. It fails only with an error that cannot pass, once its plans have ended.
    pub async fn run(mut self, mut ended: impl FnMut(PlanId, Result<Plan>)) -> Result<()> {
        let engine = self.engine.clone();
        let abilities = engine.abilities().await?;
        let mut running = FuturesUnordered::new();
        let mut outcome = Ok(());
        let mut next_sweep = Instant::now();
        while outcome.is_ok() && !engine.components().drain.is_cancelled() {
            let queued = engine.queued();
            let is_sweep = Instant::now() >= next_sweep || (self.drain && running.is_empty());
            if is_sweep {
                next_sweep = Instant::now() + self.poll;
            }
            let claiming = engine.count_as_busy();
            match self.look(&abilities, is_sweep).await {
                Ok(None) => break,
                Ok(Some(rows)) => {
                    let has_found = !rows.is_empty();
                    for row in rows {
                        running.push(self.take_up(&row));
                        self.driving.insert(row.id, row.scope);
                    }
                    if has_found {
                        continue;
                    }
                }
                Err(error) if error.is_transient() => {
                    tracing::warn!(%error, "cannot look for work")
                }
                Err(error) => outcome = Err(error),
            }
            drop(claiming);
            let mut done = tokio::select! {
                biased;
                Some(done) = running.next() => Some(done),
                () = queued => None,
                () = engine.store().work_arrived() => None,
                () = sleep_until(next_sweep) => None,
                () = engine.components().drain.cancelled() => None,
            };
            while let Some((id, result)) = done {
                self.let_go(id, &result);
                ended(id, result);
                done = running.next().now_or_never().flatten();
            }
        }
        while let Some((id, result)) = running.next().await {
            ended(id, result);
        }
        outcome
    }

    /// Drives a plan that it has claimed, on a task of its own.
    fn take_up(&self, row: &PlanRow) -> impl Future<Output = (PlanId, Result<Plan>)> + use<> {
        let engine = self.engine.clone();
        let accept = Arc::clone(&self.accept);
        let id = row.id;
        let lease = Some(row.lease());
        let task = self.engine.spawn(async move {
            let stopped = engine.carry_on(id, lease, Phase::Apply, move |it| accept(it)).await?;
            let was_asked_for = stopped.plan.undo_cause().is_none();
            stopped.into_result(was_asked_for)
        });
        task.map(move |ended| (id, ended))
    }

    /// Claims what there is room for. `None` says that it has drained the store.
    async fn look(&mut self, abilities: &[String], is_sweep: bool) -> Result<Option<Vec<PlanRow>>> {
        self.passed_over.retain(|_, until| self.drain || *until > Instant::now());
        let except = self.driving.keys().chain(self.passed_over.keys()).copied().collect();
        let all = Work { except, ..Work::within(abilities.to_vec()) };
        if self.driving.len() >= self.max_plans {
            return Ok(Some(Vec::new()));
        }
        let claimed = self.claim(all.clone()).await?;
        if !claimed.is_empty() || !is_sweep {
            return Ok(Some(claimed));
        }
        // An owner on this machine that has died need not be waited for.
        let store = self.engine.store();
        let mut is_left = false;
        let mut has_freed = false;
        let now = self.engine.components().clock.now();
        let due = Filter { work: Some(Work { due_by: now, ..all.clone() }), ..Filter::default() };
        for row in store.list(&due).await? {
            match &row.holder {
                Some(holder) if holder.owner.is_dead() => {
                    store.release(&row.lease()).await?;
                    has_freed = true;
                }
                Some(holder) => {
                    is_left |= holder.expires_at <= now || holder.owner.is_this_process()
                }
                None => is_left = true,
            }
        }
        if has_freed {
            return self.claim(all).await.map(Some);
        }
        if !self.drain || is_left || !self.driving.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let ever_due = store.list(&Filter { work: Some(all), ..Filter::default() }).await?;
        let is_drained = ever_due.iter().all(|row| row.holder.is_some());
        Ok(if is_drained { None } else { Some(Vec::new()) })
    }

    /// A scope gets no more plans than it may have attempts, so that one with a backlog starves no other.
    async fn claim(&self, work: Work) -> Result<Vec<PlanRow>> {
        let components = self.engine.components();
        let mut plans = HashMap::<_, usize>::new();
        for scope in self.driving.values() {
            *plans.entry(scope).or_default() += 1;
        }
        let per_scope = components.limits.per_scope.unwrap_or(usize::MAX);
        let full = plans.into_iter().filter(|(_, plans)| *plans >= per_scope);
        let work = Work {
            due_by: components.clock.now(),
            except_scopes: full.map(|(it, _)| it.clone()).collect(),
            ..work
        };
        let limit = Some(per_scope.min(self.max_plans - self.driving.len()));
        let filter = Filter { work: Some(work), limit, ..Filter::default() };
        self.engine
            .store()
            .claim_next(&filter, &Owner::this_process(), self.engine.lease_ttl())
            .await
    }

    fn let_go(&mut self, id: PlanId, result: &Result<Plan>) {
        use ErrorKind::{Environment, Plan, Store, Validation};
        self.driving.remove(&id);
        // Such an error may have left the plan queued, to be claimed again at once and for ever.
        if let Err(error) = result
            && matches!(error.kind(), Environment | Plan | Store | Validation)
            && !error.is_transient()
        {
            self.passed_over.insert(id, Instant::now() + PASS_OVER);
        }
    }
}
