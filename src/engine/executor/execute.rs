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
    attempt::{SharedInputs, StepEnd, StepTask},
    leased::LeasedPlan,
    phases::PlanExecutor,
};
use crate::engine::{
    components::Components, guard::PhaseResult, limits::Permit, step_services::StepServices,
    verifier::Verifier,
};
use crate::{
    actor::{ExecuteActor, ExecuteStubActor, RuntimeActor},
    engine::recovery::FailureRecord,
    lifecycle::{Command, Inputs, Next, Phase, Plan, Refusal, StepMove, next},
    plan::{
        error::{Error, ErrorKind, Result, Source},
        id::StepKey,
        record::ActorError,
    },
};

/// A worker lets go of a plan that has nothing to do for longer than this.
const WORTH_PARKING: Duration = Duration::from_secs(10);

type Ended = (StepKey, PhaseResult<StepEnd>);

/// The state of one pass through Execute that is not on the record.
struct Execution<'a> {
    executor: &'a PlanExecutor,
    leased: &'a mut LeasedPlan,
    services: Arc<StepServices>,
    verifiers: Arc<[Arc<dyn Verifier>]>,
    /// Tasks whose start is staged. They begin once it is committed.
    starting: Vec<(StepTask, Permit)>,
    /// Its place in the queue for room to run an attempt, while it has one ready.
    admission: Option<BoxFuture<'static, Permit>>,
    running: JoinSet<Ended>,
    /// Stops every task.
    stop_tasks: CancellationToken,
    /// The inputs of the step that started last. The steps of a parallel group share them.
    last_inputs: Option<Arc<SharedInputs>>,
    /// The actors' own errors, for the steps that failed for good.
    sources: HashMap<StepKey, Source>,
}

impl PlanExecutor {
    pub(super) async fn execute(&self, leased: &mut LeasedPlan) -> PhaseResult {
        let strategy = self.build_decisions(leased.plan()).await?;
        if strategy != *leased.plan().tree().strategy() {
            self.adopt(leased, strategy)?;
        }
        let services = Arc::new(self.step_services(leased.plan()).await?);
        self.preflight(leased).await?;
        let mut execution = Execution {
            executor: self,
            services,
            verifiers: self.components.all_verifiers(),
            starting: Vec::new(),
            admission: None,
            running: JoinSet::new(),
            stop_tasks: leased.stop_token().child_token(),
            last_inputs: None,
            sources: HashMap::new(),
            leased,
        };
        let outcome = execution.work().await;
        execution.wind_down().await;
        outcome
    }

    async fn step_services(&self, plan: &Plan) -> Result<StepServices> {
        let has_files = plan.first_base().is_some();
        let services = StepServices {
            actor: self.actor()?,
            tools: self.components.tools.clone().unwrap_or_default(),
            context: if has_files { self.components.context.clone() } else { None },
            secrets: self.components.secrets(plan).await?,
        };
        if has_files {
            services.context()?.files(plan.id()).write_out(plan.spec())?;
        }
        Ok(services)
    }

    fn actor(&self) -> Result<Arc<dyn ExecuteActor>> {
        match (&self.components.actor, self.has_runtime(), &self.components.tools) {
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
            self.leased.check_stop()?;
            let Components { clock, drain, .. } = &self.executor.components;
            let next = next(self.leased.plan(), clock.now());
            let admission = self.admission.take();
            let is_idle = self.starting.is_empty() && self.running.is_empty();
            match next {
                Next::Attempt(_) | Next::Review(_) | Next::Wait(_) if drain.is_cancelled() => {
                    if is_idle {
                        self.leased.stop_token().cancel()
                    } else {
                        self.wait(None).await?
                    }
                }
                Next::Attempt(key) => self.admit(admission, key, StepMove::Started).await?,
                Next::Review(key) => self.admit(admission, key, StepMove::Reviewing).await?,
                Next::Wait(Some(due))
                    if is_idle && self.leased.may_park && due > clock.after(WORTH_PARKING) =>
                {
                    return Ok(self.leased.stage(Command::Defer(due))?);
                }
                Next::Wait(due) => self.wait(due).await?,
                Next::Assemble => {
                    self.services.assemble(self.leased).await?;
                    self.last_inputs = None;
                }
                Next::Judge => self.executor.judge(self.leased).await?,
                Next::Repair(strategy) => self.executor.adopt(self.leased, strategy)?,
                Next::Complete => return Ok(self.leased.stage(Command::Complete)?),
                Next::Halt(failure) => {
                    let source = failure.step.as_ref().and_then(|key| self.sources.remove(key));
                    return Err(ActorError { source, ..Arc::unwrap_or_clone(failure).into() });
                }
            }
        }
    }

    /// Starts the step if the engine's caps allow it, and otherwise waits. Its timeout starts only when it does.
    async fn admit(
        &mut self,
        admission: Option<BoxFuture<'static, Permit>>,
        key: StepKey,
        how: StepMove,
    ) -> Result<()> {
        let limits = &self.executor.components.limits;
        let mut admission =
            admission.unwrap_or_else(|| limits.admit(&self.leased.plan().spec().scope));
        if let Some(permit) = (&mut admission).now_or_never() {
            return self.start(key, how, permit);
        }
        self.admission = Some(admission);
        self.wait(None).await
    }

    fn start(&mut self, key: StepKey, how: StepMove, permit: Permit) -> Result<()> {
        self.leased.stage(Command::Step(key.clone(), how))?;
        let plan = self.leased.plan();
        let shared = self.last_inputs.take().filter(|shared| shared.inputs.also_serve(plan, &key));
        let inputs = self
            .last_inputs
            .insert(shared.unwrap_or_else(|| Arc::new(Inputs::of(plan, &key).into())));
        let stop = self.stop_tasks.child_token();
        let task =
            StepTask::new(&self.services, &self.verifiers, plan, &key, Arc::clone(inputs), stop);
        self.starting.push((task.ok_or(Refusal::UnknownStep(key))?, permit));
        Ok(())
    }

    /// A result and the starts that it unlocks go in one commit. Then this waits for something to happen.
    async fn wait(&mut self, due: Option<Timestamp>) -> Result<()> {
        self.leased.commit().await?;
        for (task, permit) in self.starting.drain(..) {
            let step = tracing::info_span!("step", key = %task.attempt.step.key);
            let attempt =
                tracing::info_span!(parent: &step, "attempt", number = task.attempt.number);
            let work = async move {
                let _permit = permit; // Held until the attempt ends.
                task.run().await
            };
            self.running.spawn(work.instrument(attempt));
        }
        let is_idle = self.running.is_empty();
        let mut ended = tokio::select! {
            biased;
            Some(ended) = self.running.join_next() => Some(ended),
            () = self.leased.stop_token().cancelled() => None,
            () = self.executor.components.drain.cancelled(), if is_idle => None,
            Some(permit) = OptionFuture::from(self.admission.as_mut()) => {
                self.admission = Some(std::future::ready(permit).boxed());
                None
            }
            () = self.executor.components.clock.sleep_until(due.unwrap_or_default()), if due.is_some() => None,
        };
        while let Some(joined) = ended {
            let lost = |cause| Error::caused(ErrorKind::Environment, "an attempt was lost", cause);
            self.record(joined.map_err(lost)?).await?;
            ended = self.running.try_join_next();
        }
        Ok(())
    }

    async fn record(&mut self, (key, end): Ended) -> Result<()> {
        let step_move = match end {
            Ok(StepEnd::Moved(step_move)) => step_move,
            Ok(StepEnd::AncestorsConflict(conflict)) => {
                let is_current = self
                    .leased
                    .plan()
                    .step(key.as_str())
                    .is_some_and(|step| !step.stage.is_stale());
                self.leased.stage(Command::Step(key.clone(), StepMove::Withdrawn))?;
                self.last_inputs = None;
                return if is_current {
                    self.services.resolve(self.leased, conflict, Some(&key)).await
                } else {
                    Ok(())
                };
            }
            // The stop is what ended it, so it costs no retry.
            Err(error) if self.leased.stop_token().is_cancelled() => {
                if let Some(spend) = spending(&error) {
                    self.leased.stage(spend)?;
                }
                return Ok(());
            }
            Err(error) => self.failed(&key, error),
        };
        let is_outdated = matches!(step_move, StepMove::Outdated(_));
        self.leased.stage(Command::Step(key.clone(), step_move))?;
        if is_outdated {
            self.last_inputs = None;
            if let Some(tree) = self.leased.plan().without_repairs_from(&key) {
                self.leased.stage(Command::Decide(Arc::new(tree?)))?;
            }
        }
        Ok(())
    }

    fn failed(
        &mut self,
        key: &StepKey,
        ActorError { mut failure, source, .. }: ActorError,
    ) -> StepMove {
        let plan = self.leased.plan();
        let components = &self.executor.components;
        failure.step = Some(key.clone());
        let count = plan.step(key.as_str()).map_or(0, |step| step.failures) + 1;
        let record = FailureRecord {
            plan_id: plan.id(),
            phase: Phase::Execute,
            count,
            failure: (*failure).clone(),
        };
        let delay = components
            .recovery
            .as_ref()
            .and_then(|recovery| recovery.retry_delay(&plan.retry_policy(key), &record));
        match source {
            Some(source) => self.sources.insert(key.clone(), source),
            None => self.sources.remove(key),
        };
        self.leased.report(record);
        StepMove::Failed {
            failure: failure.into(),
            retry_at: delay.map(|delay| components.clock.after(delay)),
        }
    }

    /// Stops the attempts in flight, and keeps the result of any that finishes all the same.
    async fn wind_down(&mut self) {
        let unstarted = self.starting.drain(..).map(|(task, _)| task.attempt.step.key);
        let mut commands: Vec<_> =
            unstarted.map(|key| Command::Step(key, StepMove::Withdrawn)).collect();
        self.admission = None;
        self.stop_tasks.cancel();
        while let Some(joined) = self.running.join_next().await {
            commands.extend(match joined {
                Ok((key, Ok(StepEnd::Moved(step_move)))) => Some(Command::Step(key, step_move)),
                Ok((_, Err(error))) => spending(&error),
                _ => None,
            });
        }
        for command in commands {
            // The run is ending for another reason, which a refusal here must not hide.
            _ = self.leased.stage(command);
        }
    }
}

/// An attempt that was stopped leaves no failure on record, but it has been paid for.
fn spending(stopped: &ActorError) -> Option<Command> {
    stopped.failure.usage.map(Command::Spend)
}
