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
    ActorError, Attempt, Clock, Correction, DirectorySandbox, Engine, ExecuteActor, Impact,
    MemoryChangesetStore, MemoryStore, Outcome, Plan, PlanId, PlanSpec, StrategyDecision,
    ToolRunner, async_trait,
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
    /// Whether a step with no command reads all its input too.
    reads_all: bool,
}

#[async_trait]
impl ExecuteActor for Scribe {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let step = &attempt.step;
        let folder = attempt.sandbox.as_ref().unwrap();
        let mut hasher = DefaultHasher::new();
        (self.timing, &step.key, attempt.number).hash(&mut hasher);
        let pause = tokio::time::sleep(Duration::from_millis(1 << (hasher.finish() % 10)));
        let stopped = || ActorError::failed("it was stopped");
        attempt.cancellation.run_until_cancelled(pause).await.ok_or_else(stopped)?;
        // A command may read anything, so its line depends on all of its input.
        let mut seen = 0;
        if self.reads_all || !step.shell.is_empty() {
            for entry in fs::read_dir(folder)? {
                seen += entry?.metadata()?.len();
            }
        }
        for name in step.input.as_array().unwrap() {
            let mut file = fs::File::options()
                .create(true)
                .append(true)
                .open(folder.join(name.to_string()))?;
            writeln!(file, "{} saw {seen} {:?}", step.key, step.guidance)?;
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
            if n > 0 {
                edges.extend(needs.iter().map(|need| need.index(n).to_string().into()));
            }
            step.skipped = kind == 7;
            if (4..7).contains(&kind) {
                step.shell.push("write".to_owned());
            }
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
    let desk = Desk::new(Scribe { timing, reads_all: false });
    let plan = desk.run(steps, jobs).await;
    let log = desk.engine.log(plan.id()).await.unwrap();
    (plan.clone(), desk.files(&plan), log.iter().map(|entry| entry.event.name()).collect())
}

struct Desk {
    engine: Engine,
    trees: Arc<MemoryChangesetStore>,
    _home: tempfile::TempDir,
}

impl Desk {
    fn new(scribe: Scribe) -> Self {
        let home = tempfile::tempdir().unwrap();
        let trees = Arc::new(MemoryChangesetStore::default());
        let engine = Engine::builder(MemoryStore::default())
            .actor("scribe", scribe)
            .tools(ToolRunner::default().with_commands())
            .files(Arc::new(DirectorySandbox::new(home.path(), trees.clone())), trees.clone())
            .clock(Clock::following_tokio())
            .build();
        Self { engine, trees, _home: home }
    }

    async fn create(&self, steps: &[StrategyDecision], jobs: usize) -> PlanId {
        let mut spec = PlanSpec::from_steps("scribe", steps.to_vec());
        spec.settings.jobs = jobs;
        self.engine.create(spec).await.unwrap().id()
    }

    async fn run(&self, steps: &[StrategyDecision], jobs: usize) -> Plan {
        let id = self.create(steps, jobs).await;
        tokio::time::timeout(Duration::from_secs(600), self.engine.run(id)).await.unwrap().unwrap()
    }

    fn files(&self, plan: &Plan) -> Arc<Files> {
        self.trees.files(&plan.head().unwrap().revision.as_ref().unwrap().tree).unwrap()
    }
}

fn runner() -> TestRunner {
    let cases = Config::default().cases / 4;
    let config = Config { failure_persistence: None, cases, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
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
    runner()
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

/// Corrects `key`, compares that with a fresh run, and returns how many steps ran again and how many were kept.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn correct(
    steps: &[StrategyDecision],
    key: &str,
    jobs: usize,
    reads_all: bool,
) -> [usize; 2] {
    let desk = Desk::new(Scribe { timing: jobs as u64, reads_all });
    let before = desk.run(steps, jobs).await;
    let correction = Correction::of(key).with("otherwise").rerun_all();
    let after = desk.engine.correct(before.id(), correction).await.unwrap();
    let fresh = desk.run(after.tree().decisions(), 1).await;
    assert_eq!(desk.files(&after), desk.files(&fresh));

    let impact = Impact::of(&after, &desk.engine.log(after.id()).await.unwrap());
    // A step that clashes with another comes to depend on it, so both graphs count.
    let reached = |key: &str| [&before, &after].map(|plan| plan.tree().dependents(key)).concat();
    let mut dependents = vec![key];
    while let Some(more) = dependents
        .iter()
        .flat_map(|it| reached(it))
        .find(|it| !dependents.contains(&it.key.as_str()))
    {
        dependents.push(more.key.as_str());
    }
    assert!(impact.rerun.iter().all(|ran| dependents.contains(&ran.as_str())), "{impact:?}");
    assert!(impact.replayed.is_empty(), "{impact:?}");
    [impact.rerun.len(), impact.kept.len()]
}

#[test]
fn a_corrected_plan_is_a_fresh_run_of_it_and_only_dependents_ran() {
    let is_mixed = std::cell::Cell::new(false);
    let cases = (steps(), any::<Index>(), 1..4usize, any::<bool>());
    let check = |(mut steps, chosen, jobs, apart): (Vec<StrategyDecision>, Index, usize, bool)| {
        // A clash replays what an agent did, so only steps with files of their own may read everything.
        if apart {
            for step in &mut steps {
                step.input = json!([step.key.as_str().parse::<u8>().unwrap()]);
            }
        }
        let [rerun, kept] = correct(&steps, chosen.get(&steps).key.as_str(), jobs, apart);
        is_mixed.set(is_mixed.get() || (rerun > 2 && kept > 1));
        Ok(())
    };
    runner().run(&cases, check).unwrap();
    assert!(is_mixed.get());
}

/// Makes `correction` at some moment of a run, and compares that with making it afterwards. It gives the first run's events.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn correct_in_mid_run(
    steps: &[StrategyDecision],
    correction: Correction,
    jobs: usize,
    moment: Index,
) -> Vec<&'static str> {
    let desk = Desk::new(Scribe { timing: jobs as u64, reads_all: false });
    let began = tokio::time::Instant::now();
    let finished = desk.run(steps, jobs).await;
    let took = began.elapsed().as_millis() as usize;
    let afterwards = desk.engine.correct(finished.id(), correction.clone()).await.unwrap();

    let id = desk.create(steps, jobs).await;
    desk.engine.strategize(id).await.unwrap();
    let run = desk.engine.start(id);
    tokio::time::sleep(Duration::from_millis(1 + moment.index(took + 1) as u64)).await;
    desk.engine.correct(id, correction).await.unwrap();
    run.await.unwrap();
    let meanwhile = desk.engine.wait(id).await.unwrap();
    assert_eq!(desk.files(&meanwhile), desk.files(&afterwards));
    let log = desk.engine.log(id).await.unwrap();
    let events = Vec::from_iter(log.iter().map(|entry| entry.event.name()));
    assert_eq!(events.iter().filter(|name| **name == "corrected").count(), 1);
    events
}

#[test]
fn a_correction_at_any_moment_gives_the_same_tree_as_one_made_afterwards() {
    let seen = RefCell::new(BTreeSet::new());
    let cases = (steps(), any::<Index>(), 0..4u8, 1..4usize, any::<Index>());
    let check =
        |(steps, chosen, kind, jobs, moment): (Vec<StrategyDecision>, Index, u8, usize, Index)| {
            let key = &chosen.get(&steps).key;
            let correction = if kind == 0 {
                Correction::skip(key)
            } else {
                Correction::of(key).with("otherwise")
            };
            seen.borrow_mut().extend(correct_in_mid_run(&steps, correction, jobs, moment));
            Ok(())
        };
    runner().run(&cases, check).unwrap();
    assert!(seen.borrow().contains("step_interrupted"), "no correction stopped a step");
}
