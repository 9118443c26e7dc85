//! Long work in a process of its own, which goes on if its caller leaves.
//!
//! A job has three files: its request, its answer and its progress.

use std::{
    fs::{self, File},
    io::{BufReader, Write, stdout},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::{application::App, config};
use crate::{
    Command, Correction, Error, ErrorKind, PlanId, Result,
    app::{
        config::GateOptions,
        json::{ErrorJson, GateJson, PlanJson, to_value},
        plans::{Forecast, PlanStatus, ResumeRequest, appended},
        project::GateResult,
    },
    decide,
    plan::text::tail,
    store::private,
};

/// The first argument of a job's process. The second is the job's id.
const JOB_ARGUMENT: &str = "--run-job";
const POLL: Duration = Duration::from_millis(100);
const PROGRESS_BYTES: usize = 4096;

/// The use case that a job runs.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum JobRequest {
    Resume(PlanId),
    Execute(PlanId),
    MergeSession(String),
    Gate(GateRequest),
}

/// What is not given falls to the project's settings.
#[derive(Serialize, Deserialize)]
pub(crate) struct GateRequest {
    pub test: Option<String>,
    pub base: Option<String>,
    /// Names of checks, with commas.
    pub checks: Option<String>,
}

/// What a job's use case returned.
pub(crate) enum JobOutcome {
    Plan(Box<PlanStatus>),
    Gate(Box<GateResult>),
}

/// What a job leaves for its caller.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum JobAnswer {
    /// The use case has an answer, which may still say that the work failed.
    Done {
        ok: bool,
        result: Value,
    },
    Failed(ErrorJson),
}

#[derive(Serialize)]
pub(crate) struct StartedJob {
    pub job_id: Uuid,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_id: Option<PlanId>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum JobStatus {
    Running { progress: String },
    Done { ok: bool, result: Value, progress: String },
}

struct JobFiles {
    request: PathBuf,
    answer: PathBuf,
    progress: PathBuf,
}

impl JobFiles {
    fn of(id: Uuid) -> Result<Self> {
        let path = config::home()?.join("jobs").join(id.to_string());
        Ok(Self {
            request: path.with_extension("request"),
            answer: path.with_extension("json"),
            progress: path.with_extension("log"),
        })
    }

    fn latest_progress(&self) -> String {
        let progress = fs::read_to_string(&self.progress).unwrap_or_default();
        tail(&progress, PROGRESS_BYTES).to_owned()
    }
}

impl App {
    /// Has a job run a new plan, or carry on one that has stopped.
    pub(crate) async fn start_plan(&self, name: &str) -> Result<StartedJob> {
        let id = self.find(name).await?;
        let plan = self.engine.plan(id).await?;
        // The job would be refused too, but the caller should hear of that now.
        self.engine.check_reach(&plan).await?;
        decide(&plan, Command::Resume)?;
        Ok(StartedJob { job_id: self.start_job(&JobRequest::Resume(id))?, plan_id: Some(id) })
    }

    /// Records a correction, and has a job run what it affects. There is no job if the plan is running or paused.
    pub(crate) async fn start_correction(
        &self,
        name: &str,
        correction: Correction,
    ) -> Result<(Forecast, Option<Uuid>)> {
        let forecast = self.admit_correction(name, &correction).await?.into_result()?;
        let status = self.record_admitted(&forecast, correction).await?;
        let needs_job = status.is_free_to_run();
        let request = JobRequest::Execute(status.into_result()?.id());
        let job_id = if needs_job { Some(self.start_job(&request)?) } else { None };
        Ok((forecast, job_id))
    }

    pub(crate) async fn start_merge(&self, session: &str) -> Result<StartedJob> {
        let plan_id = self.sessions()?.plan_to_merge(session).await?;
        let job_id = self.start_job(&JobRequest::MergeSession(session.to_owned()))?;
        Ok(StartedJob { job_id, plan_id: Some(plan_id) })
    }

    pub(crate) fn start_gate(&self, request: GateRequest) -> Result<StartedJob> {
        Ok(StartedJob { job_id: self.start_job(&JobRequest::Gate(request))?, plan_id: None })
    }

    /// How the job stands, after waiting up to `wait` for it to end.
    pub(crate) async fn job_status(job_id: &str, wait: Duration) -> Result<JobStatus> {
        let unknown = || {
            Error::new(ErrorKind::NotFound, format!("there is no job {job_id:?}"))
                .with_hint("give the job_id that a tool returned")
        };
        let files = JobFiles::of(job_id.parse().map_err(|_| unknown())?)?;
        let answer = File::open(&files.answer).map_err(|_| unknown())?;
        let start = Instant::now();
        while answer.try_lock_shared().is_err() {
            if start.elapsed() >= wait {
                return Ok(JobStatus::Running { progress: files.latest_progress() });
            }
            sleep(POLL).await;
        }
        let progress = files.latest_progress();
        match serde_json::from_reader(BufReader::new(answer)) {
            Ok(JobAnswer::Done { ok, result }) => Ok(JobStatus::Done { ok, result, progress }),
            Ok(JobAnswer::Failed(error)) => Err(error.into()),
            Err(_) => {
                let message = format!("the job was killed; it had said:\n{progress}");
                Err(Error::new(ErrorKind::Interrupted, message)
                    .with_hint("start it again: nothing that it finished is repeated"))
            }
        }
    }

    /// The job that this process was started to run, if it was.
    pub(crate) fn job_of_this_process() -> Option<Uuid> {
        let mut arguments = std::env::args_os().skip(1);
        if arguments.next()? != JOB_ARGUMENT {
            return None;
        }
        arguments.next()?.to_str()?.parse().ok()
    }

    /// Runs that job, and leaves its answer. `open` is awaited only if the job needs the store.
    pub(crate) async fn run_job(
        id: Uuid,
        open: impl Future<Output = Result<Self>>,
    ) -> Result<JobOutcome> {
        let outcome = carry_out(id, open).await;
        let answer = match &outcome {
            Ok(JobOutcome::Plan(status)) => JobAnswer::Done {
                ok: status.error.is_none(),
                result: to_value(PlanJson::from(&**status)),
            },
            Ok(JobOutcome::Gate(gate)) => JobAnswer::Done {
                ok: gate.error.is_none(),
                result: to_value(GateJson::from(&**gate)),
            },
            Err(error) => JobAnswer::Failed(error.into()),
        };
        // Its stdout is the file for the answer.
        _ = writeln!(stdout(), "{:#}", to_value(answer));
        outcome
    }

    fn start_job(&self, request: &JobRequest) -> Result<Uuid> {
        let id = Uuid::now_v7();
        let files = JobFiles::of(id)?;
        // The process inherits this lock with its stdout, and so holds it for just as long as it lives.
        let answer = appended(&files.answer)?;
        answer.lock().map_err(Error::io("lock", &files.answer))?;
        private::write(&files.request, to_value(request).to_string())
            .map_err(Error::io("write", &files.request))?;
        self.detach(&[JOB_ARGUMENT, &id.to_string()], answer, &files.progress)?;
        Ok(id)
    }
}

async fn carry_out(id: Uuid, open: impl Future<Output = Result<App>>) -> Result<JobOutcome> {
    let path = JobFiles::of(id)?.request;
    let request = fs::read(&path).map_err(Error::io("read", &path))?;
    let request = serde_json::from_slice(&request).map_err(|cause| {
        Error::caused(ErrorKind::Environment, "the job's request cannot be read", cause)
    })?;
    let status = match request {
        JobRequest::Resume(id) => {
            open.await?.resume(&id.to_string(), ResumeRequest::default()).await?
        }
        JobRequest::Execute(id) => open.await?.execute(&id.to_string()).await?,
        JobRequest::MergeSession(name) => {
            open.await?.merge_session(&name, GateOptions::default()).await?
        }
        JobRequest::Gate(GateRequest { test, base, checks }) => {
            let mut options = GateOptions { test, ..GateOptions::default() };
            if let Some(names) = checks {
                options.checks = config::read_checks(names)?;
            }
            let gate = App::gate(base.as_deref().unwrap_or("HEAD"), options).await?;
            return Ok(JobOutcome::Gate(Box::new(gate)));
        }
    };
    Ok(JobOutcome::Plan(Box::new(status)))
}
