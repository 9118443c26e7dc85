//! With deterministic steps, the final files depend on neither the number of jobs nor timing.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    sync::Arc,
    time::Duration,
};

use planloom::{
    ActorError, Attempt, Clock, DirectorySandbox, Engine, ExecuteActor, MemoryChangesetStore,
    MemoryStore, Outcome, Plan, PlanSpec, StrategyDecision, ToolRunner, async_trait,
};
use proptest::{
    collection::{btree_set, vec},
    prelude::{Strategy, any},
    sample::Index,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::json;

type Files = BTreeMap<String, Vec<u8>>;

/// Adds a line to each of the step's files, after a wait that depends on `timing`.
struct Scribe {
    timing: u64,
}

#[async_trait]
impl ExecuteActor for Scribe {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let (step, folder) = (&attempt.step, attempt.sandbox.as_ref().unwrap());
        let mut hasher = DefaultHasher::new();
        (self.timing, &step.key, attempt.number).hash(&mut hasher);
        tokio::time::sleep(Duration::from_millis(1 << (hasher.finish() % 10))).await;
        // A command may read anything, so its line depends on all of its input.
        let mut seen = 0;
        for entry in fs::read_dir(folder)?.filter(|_| !step.shell.is_empty()) {
            seen += entry?.metadata()?.len();
        }
        for name in step.input.as_array().unwrap() {
            let mut file = fs::File::options()
                .create(true)
                .append(true)
                .open(folder.join(name.to_string()))?;
            writeln!(file, "{} saw {seen}", step.key)?;
        }
        Ok(Outcome::default())
    }
}

fn steps() -> impl Strategy<Value = Vec<StrategyDecision>> {
    let step = (vec(any::<Index>(), 0..3), btree_set(0..4u8, 0..3), 0..8u8, any::<bool>());
    let decide =
        |(n, (needs, files, kind, is_declared)): (usize, (Vec<Index>, BTreeSet<u8>, u8, bool))| {
            let mut step = StrategyDecision::new(n.to_string(), "Write").with_input(json!(files));
            let edges = if is_declared { &mut step.after } else { &mut step.follows };
            edges.extend(
                needs.iter().filter(|_| n > 0).map(|need| need.index(n).to_string().into()),
            );
            step.skipped = kind == 7;
            step.shell.extend((4..7).contains(&kind).then(|| "write".to_owned()));
            step
        };
    vec(step, 2..9)
        .prop_map(move |steps| steps.into_iter().enumerate().map(decide).collect::<Vec<_>>())
        .prop_shuffle()
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn run(
    steps: &[StrategyDecision],
    jobs: usize,
    timing: u64,
) -> (Plan, Arc<Files>, Vec<&'static str>) {
    let (home, trees) = (tempfile::tempdir().unwrap(), Arc::new(MemoryChangesetStore::default()));
    let engine = Engine::builder(MemoryStore::default())
        .actor("scribe", Scribe { timing })
        .tools(ToolRunner::default().with_commands())
        .files(Arc::new(DirectorySandbox::new(home.path(), trees.clone())), trees.clone())
        .clock(Clock::following_tokio())
        .build();
    let mut spec = PlanSpec::from_steps("scribe", steps.to_vec());
    spec.settings.jobs = jobs;
    let id = engine.create(spec).await.unwrap().id();
    let plan =
        tokio::time::timeout(Duration::from_secs(600), engine.run(id)).await.unwrap().unwrap();
    let files = trees.files(&plan.head().unwrap().revision.as_ref().unwrap().tree).unwrap();
    (plan, files, engine.log(id).await.unwrap().iter().map(|entry| entry.event.name()).collect())
}

/// Each file holds one line from each of its writers, in plan order.
fn assert_nothing_is_lost(plan: &Plan, files: &Files) {
    for name in 0..4 {
        let writes = |step: &&StrategyDecision| {
            !step.skipped && step.input.as_array().unwrap().contains(&json!(name))
        };
        let writers: Vec<_> =
            plan.tree().plan_order().filter(writes).map(|step| step.key.as_str()).collect();
        let text = files.get(&name.to_string()).map_or("", |bytes| str::from_utf8(bytes).unwrap());
        assert_eq!(Vec::from_iter(text.lines().filter_map(|line| line.split(' ').next())), writers);
    }
}

#[test]
fn the_final_tree_is_the_same_at_any_jobs() {
    let seen = RefCell::new(BTreeSet::new());
    let config = Config {
        failure_persistence: None,
        cases: Config::default().cases / 4,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&(steps(), any::<u64>()), |(steps, timing)| {
            let (plan, serial, _) = run(&steps, 1, timing);
            assert_nothing_is_lost(&plan, &serial);
            for jobs in [2, 3, 8] {
                let (_, files, events) = run(&steps, jobs, timing ^ jobs as u64);
                assert_eq!(files, serial, "with {jobs} jobs");
                seen.borrow_mut().extend(events);
            }
            Ok(())
        })
        .unwrap();
    for deep in ["step_conflicted", "step_withdrawn", "step_replayed", "step_outdated"] {
        assert!(seen.borrow().contains(deep), "no run had a {deep}");
    }
}
