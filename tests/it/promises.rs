//! What the record holds at the moment when something acts on it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::FutureExt;
use planloom::{
    ActorError, Attempt, Clock, EngineBuilder, ErrorKind, ExecuteActor, ExecuteStubActor, Filter,
    MemoryStore, Outcome, Plan, PlanId, PlanSpec, Recorded, State, StepState, Store, async_trait,
};

const PLAN: &str = "- Pick\n- Pack\n- Post";

fn stored(store: &MemoryStore, id: PlanId) -> Plan {
    let log = store.load(id, 0).now_or_never().unwrap().unwrap();
    Plan::replay(id, log.iter().map(|entry| &entry.event)).unwrap()
}

/// Notes, at each attempt, the states that the store gives for the plan's steps.
#[derive(Default)]
struct Witness {
    store: Arc<MemoryStore>,
    seen: Mutex<Vec<Vec<StepState>>>,
    hangs_on: Option<&'static str>,
}

#[async_trait]
impl ExecuteActor for Witness {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let states =
            stored(&self.store, attempt.plan_id).steps().map(|(_, step)| step.state).collect();
        self.seen.lock().unwrap().push(states);
        if self.hangs_on == Some(&attempt.step.title) {
            std::future::pending().await
        }
        Ok(Outcome::default())
    }
}

#[tokio::test]
async fn nothing_is_heard_or_built_on_before_it_is_stored() {
    use StepState::{Done, Pending, Running};
    let witness = Arc::new(Witness::default());
    let store = witness.store.clone();
    let (tell, was_stored) = std::sync::mpsc::channel();
    // The engine would swallow a listener's panic, so it asserts nothing itself.
    let engine = EngineBuilder::new(store.clone())
        .actor("witness", witness.clone())
        .listener(move |id, heard: &Recorded| {
            tell.send(stored(&store, id).version() >= heard.seq).unwrap();
        })
        .build();
    let id = engine.create(PlanSpec::from_text("witness", PLAN)).await.unwrap().id();
    let plan = engine.run(id).await.unwrap();
    assert_eq!(plan, stored(&witness.store, id));
    assert_eq!(Vec::from_iter(was_stored.try_iter()), vec![true; plan.version() as usize]);
    let expected = [[Running, Pending, Pending], [Done, Running, Pending], [Done, Done, Running]];
    assert_eq!(*witness.seen.lock().unwrap(), expected);
}

#[test]
fn a_crash_repeats_only_the_attempt_in_flight() {
    use StepState::{Done, Pending, Running};
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .build()
            .unwrap()
    };
    let engine = |witness: &Arc<Witness>| {
        EngineBuilder::new(witness.store.clone()).actor("witness", witness.clone()).build()
    };
    // Dropping a runtime drops its tasks where they stand.
    let (store, id) = runtime().block_on(async {
        let store = Arc::new(MemoryStore::with_clock(Clock::following_tokio()));
        let engine = engine(&Arc::new(Witness {
            store: store.clone(),
            hangs_on: Some("Pack"),
            ..Witness::default()
        }));
        let id = engine.create(PlanSpec::from_text("witness", PLAN)).await.unwrap().id();
        tokio::time::timeout(Duration::from_secs(1), engine.run(id)).await.unwrap_err();
        (store, id)
    });
    let witness = Arc::new(Witness { store, ..Witness::default() });
    runtime().block_on(async {
        tokio::time::sleep(Duration::from_secs(3600)).await; // The lease runs out.
        assert_eq!(engine(&witness).run(id).await.unwrap().state(), State::Complete);
    });
    assert_eq!(*witness.seen.lock().unwrap(), [[Done, Running, Pending], [Done, Done, Running]]);
}

#[tokio::test]
async fn a_plan_with_commands_is_refused_before_it_is_stored() {
    let engine = EngineBuilder::new(Arc::new(MemoryStore::default()))
        .actor("stub", ExecuteStubActor)
        .build();
    for line in ["shell", "check"] {
        let spec = PlanSpec::from_text("stub", format!("- [ ] Pick\n  {line}: `true`"));
        let error = engine.create(spec).await.err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Validation);
        assert!(error.to_string().contains("commands are not allowed"), "{error}");
    }
    assert_eq!(engine.list(&Filter::default()).await.unwrap(), []);
}
