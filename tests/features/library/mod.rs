//! A host with no git, whose `Engine` is on SQLite.

mod given;
mod parts;
mod service;
mod starting;
mod then;
mod when;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use cucumber::World;
use planloom::{
    Engine, EngineBuilder, Error, MemoryChangesetStore, Plan, PlanId, PlanSpec, Result,
    RetryPolicy, SqliteStore,
};
use tempfile::TempDir;
use tokio::task::JoinHandle;

use self::parts::Worker;
use crate::support::Journal;

const ACTOR: &str = "worker";
/// Holds a [`Doomed`] as JSON, in a copy of this program that is to act as a host and crash.
const DOOMED: &str = "PLANLOOM_FEATURES_DOOMED_HOST";

/// The store, the plan, and the step that brings the process down.
type Doomed = (PathBuf, PlanId, String);

/// Never returns in the process that a scenario has started for a crash.
pub async fn crash_if_doomed() {
    let Ok(json) = std::env::var(DOOMED) else { return };
    let (path, id, step): Doomed = serde_json::from_str(&json).unwrap();
    let worker = Arc::new(Worker::default());
    worker.script.lock().unwrap().insert(step, "crashes the host".to_owned());
    panic!("the host survived: {:?}", engine_on(&path, &worker).build().run(id).await);
}

fn engine_on(path: &Path, worker: &Arc<Worker>) -> EngineBuilder {
    Engine::builder(SqliteStore::open(path).unwrap()).actor(ACTOR, Arc::clone(worker))
}

type Equip = Box<dyn Fn(EngineBuilder) -> EngineBuilder + Send + Sync>;

#[derive(World)]
#[world(init = Self::new)]
pub struct Host {
    worker: Arc<Worker>,
    equipment: Vec<Equip>,
    engine: Option<Engine>,
    trees: Arc<MemoryChangesetStore>,
    spec: PlanSpec,
    id: Option<PlanId>,

    gate_answers: Journal<String>,
    posted: Journal<String>,
    /// Each event that a listener heard, and how many another connection could read by then.
    heard: Journal<(u64, u64)>,
    subscriber: Option<JoinHandle<Vec<u64>>>,
    background: Option<JoinHandle<Result<Plan>>>,
    error: Option<Error>,
    folder: TempDir,
}

impl Host {
    fn new() -> Self {
        let mut spec = PlanSpec::from_text(ACTOR, "");
        spec.settings.retry = RetryPolicy::new(2, Duration::from_millis(1));
        Self {
            worker: Arc::default(),
            equipment: Vec::new(),
            engine: None,
            trees: Arc::default(),
            spec,
            id: None,
            gate_answers: Journal::default(),
            posted: Journal::default(),
            heard: Journal::default(),
            subscriber: None,
            background: None,
            error: None,
            folder: TempDir::new().unwrap(),
        }
    }

    fn database(&self) -> PathBuf {
        self.folder.path().join("plans.db")
    }

    fn equip(&mut self, add: impl Fn(EngineBuilder) -> EngineBuilder + Send + Sync + 'static) {
        self.equipment.push(Box::new(add));
    }

    /// An engine with a connection of its own, as after a restart.
    fn new_engine(&self) -> Engine {
        let bare = engine_on(&self.database(), &self.worker);
        self.equipment.iter().fold(bare, |builder, add| add(builder)).build()
    }

    fn engine(&mut self) -> Engine {
        let engine = self.engine.take().unwrap_or_else(|| self.new_engine());
        self.engine.insert(engine).clone()
    }

    /// The plan's id. The plan is created when it is first needed.
    async fn id(&mut self) -> PlanId {
        if self.id.is_none() {
            self.id = Some(self.engine().create(self.spec.clone()).await.unwrap().id());
        }
        self.id.unwrap()
    }

    /// The plan, as it is on disk.
    async fn plan(&self) -> Plan {
        self.new_engine().plan(self.id.unwrap()).await.unwrap()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("error", &self.error).finish_non_exhaustive()
    }
}
