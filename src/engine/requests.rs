//! Asking something of a plan without its lease: signals, undo, and the way to the inbox.

use std::{sync::Arc, time::Duration};

use serde::Serialize;

use super::{follow::Patience, handle::Engine, service::retry_transient, stopped::Stopped};
use crate::{
    lifecycle::{Command, Phase, Plan, Refusal, Request, Signal, State, decide},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::Envelope,
};

const INBOX_POLL: Duration = Duration::from_millis(50);
const MAX_NAME_BYTES: usize = 1024;
const MAX_SIGNAL_BYTES: usize = 1_000_000;
/// A step with files gets its signal in a variable, and the system limits the size of those.
const MAX_SIGNAL_BYTES_WITH_FILES: usize = 100_000;

impl Engine {
    /// Sends a plan a signal, for the steps that [await](crate::StrategyDecision::awaits) `name`.
    ///
    /// It needs no lease, and returns once the signal is durable. The signal is kept until a step
    /// takes it. If `delivery_key` has been used for this plan, nothing changes. Any other signal to
    /// a plan that has ended is refused.
    ///
    /// It runs no step. A [`Worker`](crate::Worker), [`run`](Self::run) or [`recover`](Self::recover)
    /// carries a sleeping plan on.
    pub fn signal(
        &self,
        id: PlanId,
        name: impl Into<String>,
        value: &(impl Serialize + ?Sized),
        delivery_key: impl Into<String>,
    ) -> impl Future<Output = Result<()>> + Send {
        let value = Signal::json(value);
        let name = name.into();
        let delivery_key = delivery_key.into();
        async move {
            let signal = Signal::new(name, value?, delivery_key, self.components().clock.now());
            let engine = self.clone();
            self.to_the_end(async move { engine.send_signal(id, Arc::new(signal)).await }).await
        }
    }

    async fn send_signal(&self, id: PlanId, signal: Arc<Signal>) -> Result<()> {
        let plan = self.plan(id).await?;
        self.check_reach(&plan).await?;
        if decide(&plan, Command::Signal(Arc::clone(&signal)))?.is_empty() {
            return Ok(());
        }
        check_size(&plan, &signal)?;
        self.refuse_secrets(plan.first_base().map(|base| &base.tree), "the signal", &signal)
            .await?;
        self.send_and_handle(id, Request::Signal(signal)).await
    }

    /// Stops a plan's running steps, and reverses every step that was attempted, the latest first.
    ///
    /// It returns the plan once it is [`Undone`](crate::State::Undone). If an undo fails for good the
    /// plan is errored, and this or [`run`](Self::run) carries on undoing. A plan that is applied is refused.
    pub async fn undo(&self, id: PlanId) -> Result<Plan> {
        let engine = self.clone();
        self.to_the_end(async move {
            let plan = engine.request_undo(id).await?;
            if plan.state() != State::Undone {
                engine.components().check_actors(plan.actors()).map_err(left_to_a_worker)?;
            }
            let stopped = Stopped { plan, error: None };
            let stopped = engine.see_through(stopped, Phase::Execute, Patience::Brief).await?;
            stopped.into_result(true)
        })
        .await
    }

    /// The plan, once its owner has begun the undo.
    async fn request_undo(&self, id: PlanId) -> Result<Plan> {
        let plan = self.plan(id).await?;
        self.check_reach(&plan).await?;
        if decide(&plan, Command::Undo)?.is_empty() {
            return Ok(plan);
        }
        let plan = self.send_and_wait(id, Request::Undo).await?;
        if plan.is_undoing() {
            return Ok(plan);
        }
        Err(decide(&plan, Command::Undo).err().unwrap_or(Refusal::Applying).into())
    }

    pub(super) async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        retry_transient(|| self.store().send(id, envelope)).await?;
        self.components().wakers.sent(id);
        Ok(())
    }

    /// Sends a request, and gives the plan once that has been taken or dropped.
    pub(super) async fn send_and_wait(&self, id: PlanId, request: Request) -> Result<Plan> {
        let envelope = Envelope::from(request);
        self.send(id, &envelope).await?;
        loop {
            self.handle_inbox(id).await?;
            let inbox = retry_transient(|| self.store().inbox(id)).await?;
            if inbox.iter().all(|waiting| waiting.id != envelope.id) {
                return self.plan(id).await;
            }
            self.sleep(INBOX_POLL).await?;
        }
    }

    /// Sends a request. If the plan has no owner to take it, this takes it.
    pub(super) async fn send_and_handle(&self, id: PlanId, request: Request) -> Result<()> {
        self.send(id, &request.into()).await?;
        if let Err(error) = self.handle_inbox(id).await {
            // The request is durable, so the plan's next owner takes it.
            tracing::warn!(plan_id = %id, %error, "a request is left in the inbox");
        }
        Ok(())
    }

    /// Passes the plan's requests through `decide`, unless it has an owner to do that. It runs no step.
    pub(super) async fn handle_inbox(&self, id: PlanId) -> Result<()> {
        let engine = self.clone();
        self.to_the_end(async move {
            let lease = match engine.0.service.claim_briefly(id).await {
                Err(held) if held.kind() == ErrorKind::Held => return Ok(()),
                lease => lease?,
            };
            engine.open(lease).await?.conclude(Ok(())).await.map(drop)
        })
        .await
    }
}

fn left_to_a_worker(cause: Error) -> Error {
    let message = format!("the undo is on record, and is left to a worker: {cause}");
    Error::new(cause.kind(), message)
        .with_hint("wait for the plan, or run it on an engine that has its actors")
}

fn check_size(plan: &Plan, signal: &Signal) -> Result<()> {
    let is_fit = |name: &str| !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES;
    if !is_fit(&signal.name) || !is_fit(&signal.delivery_key) {
        let message =
            format!("a signal's name and its key must each have 1 to {MAX_NAME_BYTES} bytes");
        return Err(Error::validation(message));
    }
    let has_files = plan.first_base().is_some();
    let limit = if has_files { MAX_SIGNAL_BYTES_WITH_FILES } else { MAX_SIGNAL_BYTES };
    if signal.value.to_string().len() > limit {
        return Err(Error::validation(format!("a signal's value may have at most {limit} bytes"))
            .with_hint("keep the value elsewhere, and send where it is"));
    }
    Ok(())
}
