//! Long work: a `planloom --json` command in a process of its own, whose answer is kept in a file.

use std::{
    fs::{self, File},
    path::PathBuf,
    time::Duration,
};

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::{Call, Handler, tool};
use crate::{
    app::{
        config,
        site::{Site, appended},
    },
    plan::{
        error::{Error, ErrorKind, Result},
        text::tail,
    },
};

/// Clients give up on a call after about a minute.
const LONGEST_WAIT: u64 = 50;
/// How long calls that are under way get to end, once the client has left.
pub(super) const LAST_CALLS: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(100);
const PROGRESS_BYTES: usize = 4096;

pub(super) fn tools() -> Vec<(Tool, Handler)> {
    vec![tool::<GetJob>()]
}

pub(super) fn wait_of(seconds: u64) -> Duration {
    Duration::from_secs(seconds.min(LONGEST_WAIT))
}

/// Starts `planloom ARGS`, and returns the job's id.
pub(super) fn start(site: &Site, args: &[&str]) -> Result<Uuid> {
    let id = Uuid::now_v7();
    let [answer, log] = files(id)?;
    // The process inherits this lock with its stdout, and so holds it for just as long as it lives.
    let file = appended(&answer)?;
    file.lock().map_err(Error::io("lock", &answer))?;
    site.detach(&[&["--json"], args].concat(), file, &log).map(|_| id)
}

fn files(id: Uuid) -> Result<[PathBuf; 2]> {
    let job = config::home()?.join("jobs").join(id.to_string());
    Ok(["json", "log"].map(|kind| job.with_extension(kind)))
}

/// Says how a job stands, and gives its result once it is done: a plan, or the gate's verdict.
/// A job that is done may still have failed, so read `ok`.
#[derive(Deserialize, JsonSchema)]
struct GetJob {
    job_id: String,
    /// How long to wait for it to end, up to 50.
    #[serde(default)]
    wait_seconds: u64,
}

impl Call for GetJob {
    const NAME: &str = "get_job";

    async fn call(self, _: Site) -> Result<Value> {
        let unknown = || {
            Error::new(ErrorKind::NotFound, format!("there is no job {:?}", self.job_id))
                .with_hint("give the job_id that a tool returned")
        };
        let [answer, log] = files(self.job_id.parse().map_err(|_| unknown())?)?;
        let (file, start) = (File::open(&answer).map_err(|_| unknown())?, Instant::now());
        let progress =
            || tail(&fs::read_to_string(&log).unwrap_or_default(), PROGRESS_BYTES).to_owned();
        while file.try_lock_shared().is_err() {
            if start.elapsed() >= wait_of(self.wait_seconds) {
                return Ok(json!({ "state": "running", "progress": progress() }));
            }
            sleep(POLL).await;
        }
        let result: Value =
            serde_json::from_reader(std::io::BufReader::new(file)).map_err(|_| {
                Error::new(
                    ErrorKind::Interrupted,
                    format!("the job was killed; it had said:\n{}", progress()),
                )
                .with_hint("start it again: nothing that it finished is repeated")
            })?;
        let failure = &result["error"];
        if let (Some(1), Some(message)) =
            (result.as_object().map(|it| it.len()), failure["message"].as_str())
        {
            let kind = ErrorKind::deserialize(&failure["kind"]).unwrap_or(ErrorKind::Environment);
            return Err(
                Error::new(kind, message).with_hint(failure["hint"].as_str().unwrap_or_default())
            );
        }
        let ok = failure.is_null() && result["ok"] != false;
        Ok(json!({ "state": "done", "ok": ok, "result": result, "progress": progress() }))
    }
}
