//! The parts that the host brings.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, Mutex},
    time::Duration,
};

use planloom::{
    ActorError, Applier, Attempt, CancellationToken, Candidate, Check, ExecuteActor, Gate, Intent,
    Landing, Outcome, Result, Timestamp, Verdict, async_trait,
};
use serde_json::Value;
use tokio::sync::{Barrier, Notify};

use crate::support::Journal;

/// The exit code of a host that an actor has brought down.
pub const CRASH: i32 = 86;
pub const ASKED_WAIT: Duration = Duration::from_millis(300);

pub fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| Value::Array(vec![inner]))
}

/// An actor whose output names its step and the outputs that it was handed, as in `ship(pack)`.
#[derive(Default)]
pub struct Worker {
    /// What else each step does, in the words of the scenarios.
    pub script: Mutex<HashMap<String, String>>,
    pub attempts: Journal<(Timestamp, Attempt)>,
    pub hanging: Notify,
    pub may_finish: CancellationToken,
    /// The scope of each attempt that is taking a time.
    pub crowd: Mutex<Vec<String>>,
    /// That crowd, as each of them joined it.
    pub crowds: Journal<Vec<String>>,
    /// If set, no attempt ends until this many are under way.
    pub meeting: Mutex<Option<Arc<Barrier>>>,
}

#[async_trait]
impl ExecuteActor for Worker {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        self.attempts.add((Timestamp::now(), attempt.clone()));
        let meeting = self.meeting.lock().unwrap().clone();
        if let Some(meeting) = meeting {
            meeting.wait().await;
        }
        let key = attempt.step.key.as_str();
        let line = self.script.lock().unwrap().get(key).cloned().unwrap_or_default();
        match line.strip_suffix(" once") {
            Some(action) if attempt.number == 1 => self.act(action, attempt).await?,
            Some(_) => {}
            None => self.act(&line, attempt).await?,
        }
        if let Some(levels) = line.strip_prefix("nests ") {
            return Ok(Outcome::new(nested(levels.parse()?)));
        }
        let handed: Vec<_> = attempt.dependencies.values().filter_map(|it| it.as_str()).collect();
        Ok(Outcome::new(match &handed[..] {
            [] => key.to_owned(),
            handed => format!("{key}({})", handed.join(" ")),
        }))
    }
}

impl Worker {
    async fn act(&self, action: &str, attempt: &Attempt) -> Result<(), ActorError> {
        match action {
            _ if action.is_empty() || action.starts_with("nests ") => Ok(()),
            "fails" => Err(ActorError::failed("out of stock")),
            "fails for good" => Err(ActorError::failed("no such address").permanent()),
            "asks for a wait" => Err(ActorError::failed("busy").retry_after(ASKED_WAIT)),
            "asks for an hour" => {
                Err(ActorError::failed("closed").retry_after(Duration::from_secs(3600)))
            }
            "is at work" => {
                self.hanging.notify_one();
                let finished =
                    attempt.cancellation.run_until_cancelled(self.may_finish.cancelled());
                finished.await.ok_or_else(|| ActorError::failed("stopped"))
            }
            "takes a time" => {
                let crowd = || self.crowd.lock().unwrap();
                self.crowds.add({
                    let mut crowd = crowd();
                    crowd.push(attempt.scope().to_owned());
                    crowd.clone()
                });
                tokio::time::sleep(Duration::from_millis(200)).await;
                crowd().extract_if(.., |scope| scope == attempt.scope()).next();
                Ok(())
            }
            "is blocked" => Err(ActorError::blocked("which warehouse?")),
            "panics" => std::panic::resume_unwind(Box::new("the scales broke")),
            "crashes the host" => std::process::exit(CRASH),
            "hangs" => {
                self.hanging.notify_one();
                attempt.cancellation.cancelled().await;
                Err(ActorError::failed("stopped"))
            }
            "ignores all calls to stop" => std::future::pending().await,
            _ => {
                let name = action.strip_prefix("signs ").unwrap();
                let path = attempt.sandbox.as_ref().unwrap().join(name);
                let before = fs::read_to_string(&path).unwrap_or_default();
                Ok(fs::write(path, format!("{before}{};", attempt.step.key))?)
            }
        }
    }
}

/// A gate that gives the last answer that it was told.
pub struct Auditor(pub Journal<String>);

#[async_trait]
impl Gate for Auditor {
    async fn judge(&self, _: &Candidate) -> Result<Verdict> {
        Ok(Verdict::new([match self.0.entries().last().unwrap().as_str() {
            "passes" => Check::passed("totals", "they add up"),
            "fails" => Check::failed("totals", "a penny short", "find the penny"),
            _ => Check::blind("totals", "the books are closed", "open the books"),
        }]))
    }
}

/// An applier that posts each step's output.
pub struct Ledger(pub Journal<String>);

#[async_trait]
impl Applier for Ledger {
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        intent.record().await?;
        for (_, result) in &candidate.results {
            self.0.add(result.outcome.output.as_str().unwrap().to_owned());
        }
        Ok(Landing::Landed)
    }
}
