//! Four worker processes, which are killed and frozen while their server is crashed.
//! Their plans take signals, which are sent more than once, and start children.
//!
//! `SOAK_PLANS=2000 cargo test --test it soak -- --nocapture` is the full run.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use planloom::{ErrorKind, Event, StepMove, prelude::*};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{Cluster, assert_each_result_is_there_once, sql};

const LEASE: Duration = Duration::from_secs(2);
/// How many steps of a plan, and of its child, are [`Counted`].
const OWN_STEPS: u64 = 10;
const CHILD_STEPS: u64 = 2;
const STEPS: u64 = OWN_STEPS + CHILD_STEPS;

/// The server itself notes who held each plan's lease when its log grew.
const AUDIT: &str = "
    CREATE TABLE public.audit (plan uuid, version bigint, holder text);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN INSERT INTO public.audit VALUES (OLD.id, NEW.version, OLD.holder); RETURN NULL; END $$;
    CREATE TRIGGER audit AFTER UPDATE ON planloom.plans FOR EACH ROW
        WHEN (NEW.version <> OLD.version) EXECUTE FUNCTION audit()";
const RESULTS_OF_HOLDERS: &str = "
    SELECT count(*) FROM audit JOIN planloom.log USING (plan, version)
    WHERE substring(events from '\"output\":(\\d+)') = holder::json->>'pid'";
const UNFINISHED_PLANS: &str = "
    SELECT count(*) FROM planloom.plans WHERE state <> 'complete' OR due_ms IS NOT NULL OR requests > 0";

/// Leaves a byte in the file `calls` for each call, and gives its process's id as the result.
struct Counted(PathBuf);

#[async_trait]
impl ExecuteActor for Counted {
    async fn execute(&self, _: &Attempt) -> Result<Outcome, ActorError> {
        mark(&self.0.join("calls"));
        sleep(Duration::from_millis(100)).await;
        Ok(Outcome::new(std::process::id()))
    }
}

fn mark(file: &Path) {
    File::options().create(true).append(true).open(file).unwrap().write_all(b".").unwrap();
}

async fn engine(url: &str, folder: &Path) -> Engine {
    let store = loop {
        match PostgresStore::connect(url).await {
            Err(error) if error.is_transient() => sleep(Duration::from_millis(100)).await,
            store => break store.unwrap(),
        }
    };
    Engine::builder(store)
        .actor("counted", Counted(folder.to_owned()))
        .actor_fn("listen", |attempt: Attempt| async move { attempt.signal::<String>() })
        .actor_fn("delegate", |_| async {
            let child = PlanSpec::from_text("counted", "Work\n".repeat(CHILD_STEPS as usize));
            Ok(Outcome::child(child))
        })
        .lease(LEASE)
        .build()
}

/// A chain of counted steps. Halfway it takes a signal, runs a child, and takes another signal.
///
/// The signals have one name, so the second step would take a repeat of the first if one got through.
fn spec() -> PlanSpec {
    let counted = |number: u64| StrategyDecision::new(number.to_string(), "Work");
    let mut steps = Vec::from_iter((1..=OWN_STEPS / 2).map(counted));
    steps.extend([
        StrategyDecision::new("first", "Listen").actor("listen").awaits("news"),
        StrategyDecision::new("child", "Delegate").actor("delegate"),
        StrategyDecision::new("second", "Listen").actor("listen").awaits("news"),
    ]);
    steps.extend((OWN_STEPS / 2 + 1..=OWN_STEPS).map(counted));
    for index in 1..steps.len() {
        let before = steps[index - 1].key.clone();
        steps[index].after.push(before);
    }
    PlanSpec::from_steps("counted", steps)
}

/// Sends each signal three times: twice at once, and then with another value.
async fn send_signals(engine: &Engine, id: PlanId) {
    while !engine.row(id).await.is_ok_and(|row| row.version > 1) {
        sleep(Duration::from_millis(200)).await;
    }
    for key in ["first", "second"] {
        // Some find the plan running, and some find it asleep.
        sleep(Duration::from_millis(fastrand::u64(..1000))).await;
        tokio::join!(deliver(engine, id, key, key), deliver(engine, id, key, key));
        deliver(engine, id, key, "a repeat").await;
    }
}

/// Tries until it is acknowledged, as a webhook's sender does.
async fn deliver(engine: &Engine, id: PlanId, key: &str, value: &str) {
    while let Err(error) = engine.signal(id, "news", value, key).await {
        assert!(error.is_transient(), "{error}");
    }
}

async fn assert_all_took_effect_once(engine: &Engine, id: PlanId) {
    assert_each_result_is_there_once(engine, id, OWN_STEPS).await;
    let mut signals = Vec::new();
    let mut children = 0;
    let mut results = Vec::new();
    for recorded in engine.log(id).await.unwrap() {
        match recorded.event {
            Event::Signalled(signal) => signals.push(signal.value.clone()),
            Event::Step(_, StepMove::Delegated { .. }) => children += 1,
            Event::Step(key, StepMove::Finished(_)) => results.push(key),
            _ => {}
        }
    }
    assert_eq!(signals, ["first", "second"], "in plan {id}");
    assert_eq!(children, 1, "in plan {id}");
    results.retain(|key| key.as_str().parse::<u64>().is_err());
    assert_eq!(results, ["first", "child", "second"], "in plan {id}");

    let plan = engine.plan(id).await.unwrap();
    assert_eq!(plan.output("first").unwrap(), "first");
    assert_eq!(plan.output("second").unwrap(), "second");
    let child = plan.step("child").unwrap().child.as_ref().unwrap().id;
    assert_each_result_is_there_once(engine, child, CHILD_STEPS).await;
    let child = engine.plan(child).await.unwrap();
    let outputs = json!({"1": child.output("1"), "2": child.output("2")});
    assert_eq!(plan.output("child"), Some(&outputs));
}

#[tokio::test]
#[ignore = "the body of a child process, which the soak test starts"]
async fn a_worker_process() {
    let (Ok(url), Ok(folder)) = (std::env::var("SOAK_URL"), std::env::var("SOAK_FOLDER")) else {
        return;
    };
    let engine = engine(&url, folder.as_ref()).await;
    let worker = Worker::new(&engine).max_plans(8).run(|_, ended| {
        if ended.is_err_and(|error| error.kind() == ErrorKind::LeaseLost) {
            mark(&Path::new(&folder).join("fenced"));
        }
    });
    worker.await.unwrap();
}

struct Process(Child);

impl Process {
    fn start(url: &str, folder: &Path) -> Self {
        let mut worker = Command::new(std::env::current_exe().unwrap());
        // With `--nocapture`, a worker that panics says why on this test's standard error.
        worker
            .args(["--ignored", "--nocapture", "a_worker_process"])
            .env("SOAK_URL", url)
            .env("SOAK_FOLDER", folder);
        Self(worker.stdout(Stdio::null()).spawn().unwrap())
    }

    fn signal(&self, name: &str) {
        let kill =
            Command::new("sh").arg("-c").arg(format!("kill -s {name} {}", self.0.id())).status();
        assert!(kill.unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let had_ended = self.0.try_wait().unwrap();
        _ = (self.0.kill(), self.0.wait());
        assert!(had_ended.is_none() || std::thread::panicking(), "a worker ended by itself");
    }
}

#[tokio::test]
async fn every_result_is_recorded_once_by_its_owner_whatever_fails() {
    let Some(cluster) = Cluster::start("the soak test") else { return };
    let plans = std::env::var("SOAK_PLANS").map_or(400, |plans| plans.parse::<u64>().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let url = &cluster.url;
    let count = |file| fs::metadata(folder.path().join(file)).map_or(0, |file| file.len());
    let engine = engine(url, folder.path()).await;
    sql(url, AUDIT).await;
    let create = async |_| engine.create(spec()).await.unwrap().id();
    let ids: Vec<_> = stream::iter(0..plans).map(create).buffered(8).collect().await;

    let start = Instant::now();
    let mut dice = fastrand::Rng::with_seed(7);
    let mut faults = [0; 3];
    let mut workers = [(); 4].map(|()| Process::start(url, folder.path()));
    let nearly_all_calls = (STEPS - 1) * plans;
    let signals = stream::iter(&ids).for_each_concurrent(48, |id| send_signals(&engine, *id));
    let strikes = async {
        while count("calls") < nearly_all_calls {
            let fault = faults.iter().sum::<usize>() % 3;
            let victim = dice.usize(..4);
            // Each fault strikes workers that have got going again.
            let seen = count("calls");
            sleep(Duration::from_millis(dice.u64(..500))).await;
            while count("calls") < (seen + 150).min(nearly_all_calls) {
                sleep(Duration::from_millis(10)).await;
            }
            match fault {
                0 => {
                    workers[victim].signal("STOP");
                    sleep(2 * LEASE).await;
                    workers[victim].signal("CONT");
                }
                1 => workers[victim] = Process::start(url, folder.path()),
                _ => cluster.crash_and_restart(),
            }
            faults[fault] += 1;
        }
    };
    let soak = async {
        tokio::join!(signals, strikes);
        while sql(url, UNFINISHED_PLANS).await != ["0"] {
            sleep(Duration::from_millis(200)).await;
        }
    };
    timeout(Duration::from_secs(plans.max(300)), soak).await.expect("the plans never finished");

    let took = start.elapsed();
    for id in ids {
        assert_all_took_effect_once(&engine, id).await;
    }
    assert_eq!(sql(url, "SELECT count(*) FROM planloom.plans").await, [(2 * plans).to_string()]);
    assert_eq!(sql(url, "SELECT count(*) FROM planloom.inbox").await, ["0"]);
    assert_eq!(sql(url, RESULTS_OF_HOLDERS).await, [(STEPS * plans).to_string()]);
    let calls = count("calls");
    let fenced = count("fenced");
    assert!(fenced > 0 && !faults.contains(&0), "too few faults struck: {faults:?}");
    let [freezes, kills, restarts] = faults;
    println!(
        "{plans} plans in {took:.0?}, through {kills} kills, {freezes} freezes and {restarts} restarts: \
         {calls} calls, of which {} were repeats; {fenced} runs were fenced off",
        calls - STEPS * plans
    );
}
