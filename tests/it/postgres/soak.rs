//! Four worker processes, which are killed and frozen while their server is crashed.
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
use planloom::{
    ActorError, Attempt, Engine, ErrorKind, ExecuteActor, Outcome, PostgresStore, Worker,
    async_trait,
};
use tokio::time::{sleep, timeout};

use super::{Cluster, assert_each_result_is_there_once, sql, ten_steps};

const LEASE: Duration = Duration::from_secs(2);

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
    Engine::builder(store).actor("counted", Counted(folder.to_owned())).lease(LEASE).build()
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
        worker
            .args(["--ignored", "a_worker_process"])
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
    let create = async |_| engine.create(ten_steps("counted")).await.unwrap().id();
    let ids: Vec<_> = stream::iter(0..plans).map(create).buffered(8).collect().await;

    let start = Instant::now();
    let mut dice = fastrand::Rng::with_seed(7);
    let mut faults = [0; 3];
    let mut workers = [(); 4].map(|()| Process::start(url, folder.path()));
    let soak = async {
        while count("calls") < 9 * plans {
            let fault = faults.iter().sum::<usize>() % 3;
            let victim = dice.usize(..4);
            // Each fault strikes workers that have got going again.
            let seen = count("calls");
            sleep(Duration::from_millis(dice.u64(..500))).await;
            while count("calls") < (seen + 150).min(9 * plans) {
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
        while sql(url, "SELECT count(*) FROM planloom.plans WHERE due_ms IS NOT NULL").await
            != ["0"]
        {
            sleep(Duration::from_millis(200)).await;
        }
    };
    timeout(Duration::from_secs(plans.max(300)), soak).await.expect("the plans never finished");

    let took = start.elapsed();
    for id in ids {
        assert_each_result_is_there_once(&engine, id).await;
    }
    assert_eq!(sql(url, RESULTS_OF_HOLDERS).await, [(10 * plans).to_string()]);
    let calls = count("calls");
    let fenced = count("fenced");
    assert!(fenced > 0 && !faults.contains(&0), "too few faults struck: {faults:?}");
    let [freezes, kills, restarts] = faults;
    println!(
        "{plans} plans in {took:.0?}, through {kills} kills, {freezes} freezes and {restarts} restarts: \
         {calls} calls, of which {} were repeats; {fenced} runs were fenced off",
        calls - 10 * plans
    );
}
