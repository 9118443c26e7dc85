//! Execute: the only loop.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, OptionFuture},
};

use jiff::Timestamp;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{
    Parts, PhaseResult, PlanExecutor, Run,
    attempt::{Job, Report, SharedInputs},
    crew::Crew,
    limits::Permit,
};
use crate::{
    actor::{ExecuteActor, ExecuteStubActor, RuntimeActor},
    engine::recovery::FailureRecord,
    lifecycle::{Command, Inputs, Next, Phase, Refusal, StepMove, next},
    plan::{
        error::{Error, ErrorKind, Result, Source},
        id::StepKey,
        record::ActorError,
    },
};

/// A worker lets go of a plan that has nothing to do for longer than this.
const WORTH_PARKING: Duration = Duration::from_secs(10);

type Ended = (StepKey, PhaseResult<Report>);

/// The state of one pass through Execute that is not on the record.
struct Execution<'a> {
    executor: &'a PlanExecutor,
    run: &'a mut Run,
    crew: Arc<Crew>,
    /// Jobs whose start is staged. They begin once it is committed.
    starting: Vec<(Job, Permit)>,
    /// Its place in the queue for room to run an attempt, while it has one ready.
    admission: Option<BoxFuture<'static, Permit>>,
    running: JoinSet<Ended>,
    /// Stops every job.
    dismiss: CancellationToken,
    /// The inputs of the step that started last. The steps of a parallel group share them.
    last_inputs: Option<Arc<SharedInputs>>,
    /// The actors' own errors, for the steps that failed for good.
    sources: HashMap<StepKey, Source>,
}

impl PlanExecutor {
    pub(super) async fn execute(&self, run: &mut Run) -> PhaseResult {
        let strategy = self.build_decisions(run.plan()).await?;
        if strategy != *run.plan().tree().strategy() {
            self.adopt(run, strategy)?;
        }
        let crew = Arc::new(Crew::new(self.actor()?, &self.parts, run.plan()).await?);
        self.preflight(run).await?;
        let (starting, running, sources) = (Vec::new(), JoinSet::new(), HashMap::new());
        let dismiss = run.stop_token().child_token();
        let mut execution = Execution {
            executor: self,
            run,
            crew,
            starting,
            running,
            dismiss,
            admission: None,
            last_inputs: None,
            sources,
        };
        let outcome = execution.work().await;
        execution.wind_down().await;
        outcome
    }

    fn actor(&self) -> Result<Arc<dyn ExecuteActor>> {
        match (&self.parts.actor, self.has_runtime(), &self.parts.tools) {
            (Some(actor), ..) => Ok(Arc::clone(actor)),
            (None, false, _) => Ok(Arc::new(ExecuteStubActor)),
            (None, true, Some(_)) => Ok(Arc::new(RuntimeActor)),
            (None, true, None) => {
                Err(Error::new(ErrorKind::Plan, "the runtime actor needs a ToolRunner")
                    .with_hint("give the executor a ToolRunner, or an actor of your own"))
            }
        }
    }
}

impl Execution<'_> {
    async fn work(&mut self) -> PhaseResult {
        loop {
            self.run.check_stop()?;
            let Parts { clock, drain, .. } = &self.executor.parts;
            let (next, admission) = (next(self.run.plan(), clock.now()), self.admission.take());
            let is_idle = self.starting.is_empty() && self.running.is_empty();
            match next {
                Next::Attempt(_) | Next::Review(_) | Next::Wait(_) if drain.is_cancelled() => {
                    if is_idle {
                        self.run.stop_token().cancel()
                    } else {
                        self.wait(None).await?
                    }
                }
                Next::Attempt(key) => self.admit(admission, key, StepMove::Started).await?,
                Next::Review(key) => self.admit(admission, key, StepMove::Reviewing).await?,
                Next::Wait(Some(due))
                    if is_idle && self.run.may_park && due > clock.after(WORTH_PARKING) =>
                {
                    return Ok(self.run.stage(Command::Defer(due))?);
                }
                Next::Wait(due) => self.wait(due).await?,
                Next::Assemble => {
                    self.crew.assemble(self.run).await?;
                    self.last_inputs = None;
                }
                Next::Judge => self.executor.judge(self.run).await?,
                Next::Repair(strategy) => self.executor.adopt(self.run, strategy)?,
                Next::Complete => return Ok(self.run.stage(Command::Complete)?),
                Next::Halt(failure) => {
                    let source = failure.step.as_ref().and_then(|key| self.sources.remove(key));
                    return Err(ActorError { source, ..Arc::unwrap_or_clone(failure).into() });
                }
            }
        }
    }

    /// Starts the step if there is room for it, and otherwise waits. So no timeout runs in a queue.
    async fn admit(
        &mut self,
        admission: Option<BoxFuture<'static, Permit>>,
        key: StepKey,
        how: StepMove,
    ) -> Result<()> {
        let limits = &self.executor.parts.limits;
        let mut admission =
            admission.unwrap_or_else(|| limits.admit(&self.run.plan().spec().scope));
        if let Some(permit) = (&mut admission).now_or_never() {
            return self.start(key, how, permit);
        }
        self.admission = Some(admission);
        self.wait(None).await
    }

    fn start(&mut self, key: StepKey, how: StepMove, permit: Permit) -> Result<()> {
        self.run.stage(Command::Step(key.clone(), how))?;
        let plan = self.run.plan();
        let shared = self.last_inputs.take().filter(|shared| shared.inputs.also_serve(plan, &key));
        let inputs = self
            .last_inputs
            .insert(shared.unwrap_or_else(|| Arc::new(Inputs::of(plan, &key).into())));
        let job = Job::new(&self.crew, plan, &key, Arc::clone(inputs), self.dismiss.child_token());
        self.starting.push((job.ok_or(Refusal::UnknownStep(key))?, permit));
        Ok(())
    }

    /// A result and the starts that it unlocks go in one commit. Then this waits for something to happen.
    async fn wait(&mut self, due: Option<Timestamp>) -> Result<()> {
        self.run.commit().await?;
        for (job, permit) in self.starting.drain(..) {
            let step = tracing::info_span!("step", key = %job.attempt.step.key);
            let attempt =
                tracing::info_span!(parent: &step, "attempt", number = job.attempt.number);
            self.running.spawn(job.run().map(|ended| (ended, permit).0).instrument(attempt));
        }
        let is_idle = self.running.is_empty();
        let mut ended = tokio::select! {
            biased;
            Some(ended) = self.running.join_next() => Some(ended),
            () = self.run.stop_token().cancelled() => None,
            () = self.executor.parts.drain.cancelled(), if is_idle => None,
            Some(permit) = OptionFuture::from(self.admission.as_mut()) => {
                self.admission = Some(std::future::ready(permit).boxed());
                None
            }
            () = self.executor.parts.clock.sleep_until(due.unwrap_or_default()), if due.is_some() => None,
        };
        while let Some(joined) = ended {
            self.record(joined.map_err(|cause| {
                Error::caused(ErrorKind::Environment, "an attempt was lost", cause)
            })?)
            .await?;
            ended = self.running.try_join_next();
        }
        Ok(())
    }

    async fn record(&mut self, (key, report): Ended) -> Result<()> {
        let step_move = match report {
            Ok(Report::Moved(step_move)) => step_move,
            Ok(Report::AncestorsClash(clash)) => {
                let is_current = self.run.plan().step(key.as_str()).is_some_and(|step| !step.stale);
                self.run.stage(Command::Step(key.clone(), StepMove::Withdrawn))?;
                self.last_inputs = None;
                return if is_current {
                    self.crew.resolve(self.run, clash, Some(&key)).await
                } else {
                    Ok(())
                };
            }
            // The stop is what ended it, so it costs no retry.
            Err(error) if self.run.stop_token().is_cancelled() => {
                return spending(&error).map_or(Ok(()), |spend| self.run.stage(spend));
            }
            Err(error) => self.failed(&key, error),
        };
        let is_outdated = matches!(step_move, StepMove::Outdated(_));
        self.run.stage(Command::Step(key.clone(), step_move))?;
        if is_outdated {
            self.last_inputs = None;
            if let Some(tree) = self.run.plan().without_repairs_from(&key) {
                self.run.stage(Command::Decide(Arc::new(tree?)))?;
            }
        }
        Ok(())
    }

    fn failed(
        &mut self,
        key: &StepKey,
        ActorError { mut failure, source, .. }: ActorError,
    ) -> StepMove {
        let (plan, parts) = (self.run.plan(), &self.executor.parts);
        failure.step = Some(key.clone());
        let count = plan.step(key.as_str()).map_or(0, |step| step.failures) + 1;
        let record = FailureRecord {
            plan_id: plan.id(),
            phase: Phase::Execute,
            count,
            failure: (*failure).clone(),
        };
        let delay = parts
            .recovery
            .as_ref()
            .and_then(|recovery| recovery.retry_delay(&plan.retry_policy(key), &record));
        match source {
            Some(source) => self.sources.insert(key.clone(), source),
            None => self.sources.remove(key),
        };
        self.run.report(record);
        StepMove::Failed {
            failure: failure.into(),
            retry_at: delay.map(|delay| parts.clock.after(delay)),
        }
    }

    /// Stops the attempts in flight, and keeps the result of any that finishes all the same.
    async fn wind_down(&mut self) {
        let unstarted = self.starting.drain(..).map(|(job, _)| job.attempt.step.key);
        let mut commands: Vec<_> =
            unstarted.map(|key| Command::Step(key, StepMove::Withdrawn)).collect();
        self.admission = None;
        self.dismiss.cancel();
        while let Some(joined) = self.running.join_next().await {
            commands.extend(match joined {
                Ok((key, Ok(Report::Moved(step_move)))) => Some(Command::Step(key, step_move)),
                Ok((_, Err(error))) => spending(&error),
                _ => None,
            });
        }
        for command in commands {
            // The run is ending for another reason, which a refusal here must not hide.
            _ = self.run.stage(command);
        }
    }
}

/// An attempt that was stopped leaves no failure on record, but it has been paid for.
fn spending(stopped: &ActorError) -> Option<Command> {
    stopped.failure.usage.map(Command::Spend)
}
