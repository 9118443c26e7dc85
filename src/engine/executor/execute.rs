//! Execute: the only loop.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, OptionFuture},
};
use jiff::Timestamp;
use tokio::{sync::mpsc, task::JoinSet};
use tracing::Instrument;

use super::{
    attempt::StepTask,
    execution::{Execution, RunningTask},
    leased::LeasedPlan,
    phases::PlanExecutor,
};
use crate::{
    actor::{ExecuteActor, ExecuteStubActor, RuntimeActor},
    engine::{
        components::{Components, registered},
        guard::PhaseResult,
        limits::Permit,
    },
    lifecycle::{Command, Inputs, Next, Refusal, Request, State, StepMove, next},
    plan::{
        error::{Error, ErrorKind, Result},
        id::StepKey,
        record::ActorError,
    },
};

/// A worker lets go of a plan whose next retry is further off than this.
const WORTH_PARKING: Duration = Duration::from_secs(10);
/// Any owner lets go of a plan whose next timer is further off than this.
const WORTH_SLEEPING: Duration = Duration::from_millis(500);

impl PlanExecutor {
    pub(super) async fn execute(&self, leased: &mut LeasedPlan) -> PhaseResult {
        let is_undoing = leased.plan().is_undoing();
        if !is_undoing && let Some(strategy) = self.changed_decisions(leased.plan()).await? {
            self.adopt(leased, strategy)?;
        }
        let only_actor = self.only_actor()?;
        let (sender, move_requests) = mpsc::unbounded_channel();
        let services = Arc::new(self.components.step_services(leased.plan(), sender).await?);
        services.write_out(leased.plan())?;
        if !is_undoing {
            self.preflight(leased).await?;
        }
        let mut execution = Execution {
            executor: self,
            services,
            verifiers: self.components.all_verifiers(),
            only_actor,
            starting: Vec::new(),
            admission: None,
            running: JoinSet::new(),
            tasks: BTreeMap::new(),
            stop_tasks: leased.stop_token().child_token(),
            last_inputs: None,
            frozen_tree: None,
            sources: HashMap::new(),
            move_requests,
            saving: Vec::new(),
            inbox_read_at: Timestamp::MIN,
            leased,
        };
        let outcome = execution.work().await;
        execution.wind_down().await;
        outcome
    }

    fn only_actor(&self) -> Result<Option<Arc<dyn ExecuteActor>>> {
        if self.components.actors.is_some() {
            return Ok(None);
        }
        match (&self.components.actor, self.has_runtime(), &self.components.tools) {
            (Some(actor), ..) => Ok(Some(Arc::clone(actor))),
            (None, false, _) => Ok(Some(Arc::new(ExecuteStubActor))),
            (None, true, Some(_)) => Ok(Some(Arc::new(RuntimeActor))),
            (None, true, None) => {
                Err(Error::new(ErrorKind::Plan, "the runtime actor needs a ToolRunner")
                    .with_hint("give the executor a ToolRunner, or an actor of your own"))
            }
        }
    }
}

impl Execution<'_> {
    /// Works until the plan is no longer processing.
    async fn work(&mut self) -> PhaseResult {
        while self.leased.plan().state() == State::Processing {
            self.leased.check_stop()?;
            if let Some(request) = self.leased.take_requests() {
                if let Request::Correct(correction) = request {
                    self.steer(&correction).await?;
                } else {
                    self.wind_down().await;
                    self.leased.take_all_requests();
                }
                continue;
            }
            let Components { clock, drain, .. } = &self.executor.components;
            let now = clock.now();
            let admission = self.admission.take();
            match next(self.leased.plan(), now) {
                Next::Wait(_) | Next::Sleep(_) if self.leased.can_deliver() => {
                    self.leased.deliver().await?;
                }
                Next::Sleep(due) if self.should_sleep(due) => {
                    self.leased.stage(Command::Sleep(due))?
                }
                Next::Attempt(_)
                | Next::Recheck(_)
                | Next::Undo(_)
                | Next::Wait(_)
                | Next::Sleep(_)
                    if drain.is_cancelled() =>
                {
                    if self.starting.is_empty() && self.running.is_empty() {
                        self.leased.stop_token().cancel()
                    } else {
                        self.wait(None).await?
                    }
                }
                Next::Move(key, step_move) => {
                    self.admission = admission;
                    self.prepare(key, step_move, now).await?;
                }
                Next::Attempt(key) | Next::Undo(key) => {
                    self.admit(admission, key, StepMove::Started).await?;
                }
                Next::Recheck(key) => self.admit(admission, key, StepMove::Rechecking).await?,
                Next::Sleep(Some(due))
                    if self.leased.may_park && due > clock.after(WORTH_PARKING) =>
                {
                    self.leased.stage(Command::Defer(due))?;
                }
                Next::Wait(due) | Next::Sleep(due) => self.wait(due).await?,
                Next::BeginUndo => {
                    self.wind_down().await;
                    self.leased.stage(Command::Undo)?;
                }
                Next::Assemble => {
                    self.services.assemble(self.leased).await?;
                    self.last_inputs = None;
                }
                Next::Judge => self.executor.judge(self.leased).await?,
                Next::ReviewPlan => self.review_plan().await?,
                Next::Repair(strategy) => {
                    self.executor.adopt(self.leased, strategy)?;
                    self.frozen_tree = None;
                }
                Next::Complete => self.leased.stage(Command::Complete)?,
                Next::Halt(failure) => {
                    let source = failure.step.as_ref().and_then(|key| self.sources.remove(key));
                    return Err(ActorError { source, ..Arc::unwrap_or_clone(failure).into() });
                }
            }
        }
        Ok(())
    }

    /// A plan that only waits for a retry is held through that. But one that has a stuck step sleeps, to show it.
    fn should_sleep(&self, due: Option<Timestamp>) -> bool {
        let plan = self.leased.plan();
        let clock = self.executor.components.clock;
        let is_beyond = |wait| due.is_none_or(|due| due > clock.after(wait));
        if plan.has_waiting_steps() {
            return is_beyond(WORTH_SLEEPING);
        }
        is_beyond(WORTH_PARKING) && plan.has_stuck_steps()
    }

    async fn prepare(&mut self, key: StepKey, step_move: StepMove, now: Timestamp) -> Result<()> {
        let wait = self.leased.plan().step(key.as_str()).and_then(|step| step.wait.as_ref());
        let deadline = wait.and_then(|wait| wait.deadline).unwrap_or(now);
        // A signal that was sent in time may still be in the inbox.
        if step_move == StepMove::Expired && self.inbox_read_at < deadline.min(now) {
            self.inbox_read_at = now;
            return self.leased.read_inbox().await;
        }
        self.leased.stage(Command::Step(key, step_move))
    }

    /// Starts the step if the engine's caps allow it, and otherwise waits. Its timeout starts only when it does.
    async fn admit(
        &mut self,
        admission: Option<BoxFuture<'static, Permit>>,
        key: StepKey,
        how: StepMove,
    ) -> Result<()> {
        if self.leased.plan().effect_to_undo().is_some_and(|(_, effect)| effect.child.is_some()) {
            return self.leased.stage(Command::UndoStep(how));
        }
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
        let actor = self.actor_for(&key)?;
        self.leased.stage(self.command_for(key.clone(), how))?;
        let plan = self.leased.plan();
        let shared = self.last_inputs.take().filter(|shared| shared.inputs.also_serve(plan, &key));
        let inputs = self
            .last_inputs
            .insert(shared.unwrap_or_else(|| Arc::new(Inputs::of(plan, &key).into())));
        let stop = self.stop_tasks.child_token();
        let inputs = Arc::clone(inputs);
        let mut task =
            StepTask::new(&self.services, &self.verifiers, actor, plan, &key, inputs, stop)
                .ok_or(Refusal::UnknownStep(key))?;
        if let Some(tree) = &self.frozen_tree {
            task.attempt.tree = Arc::clone(tree);
        }
        self.starting.push((Box::new(task), permit));
        Ok(())
    }

    fn actor_for(&self, key: &StepKey) -> Result<Arc<dyn ExecuteActor>> {
        let plan = self.leased.plan();
        let own = match plan.effect_to_undo() {
            Some((_, effect)) => effect.step.undo.as_ref(),
            None => plan.tree().get(key.as_str()).and_then(|step| step.actor.as_ref()),
        };
        match (&self.executor.components.actors, &self.only_actor, own) {
            (Some(actors), ..) => registered(actors, "actor", own.unwrap_or(&plan.spec().actor)),
            (None, Some(actor), None) => Ok(Arc::clone(actor)),
            (None, ..) => Err(Error::validation(format!("step {key} names an actor of its own"))
                .with_hint("run the plan on an Engine, which knows its actors by name")),
        }
    }

    /// A result and the starts that it unlocks go in one commit. Then this waits for something to happen.
    pub(super) async fn wait(&mut self, due: Option<Timestamp>) -> Result<()> {
        self.commit().await?;
        for (task, permit) in self.starting.drain(..) {
            let step = tracing::info_span!("step", key = %task.attempt.step.key);
            let attempt =
                tracing::info_span!(parent: &step, "attempt", number = task.attempt.number);
            let running = RunningTask {
                key: task.attempt.step.key.clone(),
                stop: task.attempt.cancellation.clone(),
                is_interrupted: false,
            };
            self.tasks.insert(task.attempt.step.lineage().clone(), running);
            let work = async move {
                let _permit = permit; // Held until the attempt ends.
                task.run().await
            };
            self.running.spawn(work.instrument(attempt));
        }
        let is_idle = self.running.is_empty();
        let stop = self.leased.stop_token().clone();
        let mut ended = tokio::select! {
            biased;
            Some(ended) = self.running.join_next() => Some(ended),
            () = stop.cancelled() => None,
            () = self.executor.components.drain.cancelled(), if is_idle => None,
            Some(request) = self.move_requests.recv() => {
                self.stage_requested_moves(request);
                None
            }
            () = self.leased.inbox_changed() => None,
            Some(permit) = OptionFuture::from(self.admission.as_mut()) => {
                self.admission = Some(std::future::ready(permit).boxed());
                None
            }
            () = self.executor.components.clock.sleep_until(due.unwrap_or_default()), if due.is_some() => None,
        };
        if let Ok(request) = self.move_requests.try_recv() {
            self.stage_requested_moves(request);
        }
        while let Some(joined) = ended {
            let lost = |cause| Error::caused(ErrorKind::Environment, "an attempt was lost", cause);
            self.record(joined.map_err(lost)?).await?;
            ended = self.running.try_join_next();
        }
        Ok(())
    }
}
