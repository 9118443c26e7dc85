//! A host's process, as a harness plays it: an engine and its worker, on a paused runtime of their own.
//!
//! The runtime runs only inside [`Process::run`], so time stands still between a test's calls. A
//! crash drops the runtime, and with it every task that the engine had.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
    time::sleep,
};

use super::{
    calls::{Calls, Watched},
    lock::lock,
    script::Script,
    store::{Connection, TestStore},
    time::{DAY, MINUTE},
};
use crate::{
    engine::{Engine, EngineBuilder, worker::Worker},
    plan::error::{Error, ErrorKind, Result},
    store::{Filter, MemoryStore, Store, clock::Clock},
};

/// The shortest sleep. A paused runtime ends it only once no task can run.
const TICK: Duration = Duration::from_millis(1);

pub(super) type Configure = Box<dyn Fn(EngineBuilder) -> EngineBuilder + Send>;

pub(super) struct Process {
    running: Option<Running>,
    store: Arc<dyn Store>,
    /// The runtime, in real time, of a store that the host has given.
    io: Option<Runtime>,
    script: Option<Script>,
    configure: Configure,
    watch: Watch,
}

/// What a test can see or set without waiting for the process.
#[derive(Debug, Clone, Default)]
pub(super) struct Watch {
    pub faults: TestStore,
    pub calls: Calls,
    pub now: Arc<Mutex<Timestamp>>,
}

struct Running {
    runtime: Runtime,
    engine: Engine,
    connection: Arc<Connection>,
    worker: JoinHandle<Result<()>>,
    /// The actors that the script stands in for.
    scripted: BTreeSet<String>,
}

impl Process {
    pub(super) fn new(script: Option<Script>, watch: Watch) -> Self {
        Self {
            running: None,
            store: Arc::new(MemoryStore::default()),
            io: None,
            script,
            configure: Box::new(|builder| builder),
            watch,
        }
    }

    pub(super) fn use_store(&mut self, store: Arc<dyn Store>) {
        self.crash();
        self.store = store;
        let io = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        self.io = Some(io.expect("the system gives no runtime"));
    }

    pub(super) fn deploy(&mut self, configure: Configure) {
        self.crash();
        self.configure = configure;
    }

    /// The next call starts another engine.
    pub(super) fn crash(&mut self) {
        if let Some(running) = self.running.take() {
            running.connection.crashed.cancel();
        }
        self.watch.faults.forget_retry();
    }

    /// Makes a call of the host's. The worker claims nothing meanwhile, so it cannot get in the way.
    pub(super) fn call<T>(&mut self, call: impl AsyncFn(&Engine) -> Result<T>) -> Result<T> {
        self.run(async |running| {
            running.connection.open_to_worker(false);
            let answer = tokio::time::timeout(DAY, call(&running.engine)).await;
            answer.unwrap_or_else(|_| {
                let message = "the call has not returned in a day of virtual time";
                Err(Error::new(ErrorKind::Interrupted, message)
                    .with_hint("move the plan on first, with `settle`, `advance` or a signal"))
            })
        })?
    }

    /// Lets the worker work for `duration`, and then until it is idle.
    pub(super) fn advance(&mut self, duration: Duration) -> Result<()> {
        let start = *lock(&self.watch.now);
        let end = start.checked_add(duration).map_err(|cause| {
            Error::caused(ErrorKind::Validation, "time cannot go that far", cause)
        })?;
        self.run(async |running| {
            let Connection { clock, faults, .. } = &*running.connection;
            running.connection.open_to_worker(true);
            sleep(end.duration_since(clock.now()).try_into().unwrap_or_default()).await;
            sleep(TICK).await;
            let give_up = clock.after(MINUTE);
            while faults.is_retry_owed() && clock.now() < give_up {
                sleep(TICK).await;
            }
            faults.forget_retry();
        })?;
        self.check_worker()
    }

    fn check_worker(&mut self) -> Result<()> {
        let Some(stopped) = self.running.take_if(|it| it.worker.is_finished()) else {
            return Ok(());
        };
        let lost = |cause| Error::caused(ErrorKind::Interrupted, "the worker has stopped", cause);
        stopped.runtime.block_on(stopped.worker).map_err(lost)?
    }

    /// Does `work` to its end. If the engine crashes under it, it starts again on the next one.
    fn run<T>(&mut self, work: impl AsyncFn(&Running) -> T) -> Result<T> {
        loop {
            let running = match self.running.take() {
                Some(running) if !self.can_add_actors(&running) => running,
                _ => self.boot()?,
            };
            let crashed = &running.connection.crashed;
            let answer = running.runtime.block_on(async {
                let answer = crashed.run_until_cancelled(work(&running)).await;
                *lock(&self.watch.now) = running.connection.clock.now();
                answer
            });
            let has_crashed = crashed.is_cancelled();
            self.running = Some(running);
            if has_crashed {
                self.crash();
            }
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }

    /// Whether the script has more actors than the engine, and a restart would interrupt no plan.
    fn can_add_actors(&self, running: &Running) -> bool {
        if self.scripted() == running.scripted {
            return false;
        }
        let rows = running.runtime.block_on(running.connection.list(&Filter::default()));
        rows.is_ok_and(|rows| rows.iter().all(|row| row.holder.is_none()))
    }

    fn scripted(&self) -> BTreeSet<String> {
        self.script.as_ref().map(Script::names).unwrap_or_default()
    }

    fn boot(&self) -> Result<Running> {
        let runtime = Builder::new_current_thread().enable_all().start_paused(true).build();
        let runtime = runtime.map_err(|cause| {
            Error::caused(ErrorKind::Environment, "the system gives no runtime", cause)
        })?;
        let elapsed = lock(&self.watch.now).as_duration().unsigned_abs();
        let connection = runtime.block_on(self.connect(elapsed))?;
        let scripted = self.scripted();
        let entered = runtime.enter();
        let engine = self.build_engine(&connection, &scripted);
        // The connection tells the worker when to look.
        let worker = Worker::new(&engine).max_plans(10_000).poll(365 * DAY);
        let worker = runtime.spawn(worker.run(|_, _| ()));
        drop(entered);
        Ok(Running { runtime, engine, connection, worker, scripted })
    }

    /// A connection whose clock goes on from where the last one stopped.
    async fn connect(&self, elapsed: Duration) -> Result<Arc<Connection>> {
        let clock = Clock::following_tokio();
        tokio::time::advance(elapsed).await;
        let connection = Connection {
            store: Arc::clone(&self.store),
            io: self.io.as_ref().map(|io| io.handle().clone()),
            faults: self.watch.faults.clone(),
            clock,
            crashed: Default::default(),
            changed: Default::default(),
            is_open: Mutex::new(false),
        };
        connection.free_leases().await?;
        Ok(Arc::new(connection))
    }

    fn build_engine(&self, connection: &Arc<Connection>, scripted: &BTreeSet<String>) -> Engine {
        let clock = connection.clock;
        let configured = || {
            let mut builder = EngineBuilder::new(connection.clone());
            if let Some(script) = &self.script {
                for name in scripted {
                    builder = builder.actor(name, script.clone());
                }
            }
            (self.configure)(builder).clock(clock)
        };
        // Only an engine that has been built shows its actors.
        let actors = configured().build().components().actors.clone();
        let mut builder = configured();
        for (name, actor) in actors.iter().flat_map(|it| (**it).clone()) {
            let calls = Arc::clone(&self.watch.calls);
            builder = builder.actor(name.clone(), Watched { name, actor, clock, calls });
        }
        builder.build()
    }
}
