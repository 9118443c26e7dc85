//! What every use case that moves a plan does before and after its call to the engine.

use tokio_util::sync::CancellationToken;

use super::{hints::why_asleep, status::PlanStatus};
use crate::{
    Plan, PlanId, Result, State,
    app::{App, live::PlanLogs, signals::on_stop},
};

/// How far a plan goes on after an approval or a correction.
#[derive(Debug, Clone, Copy)]
pub(in crate::app) enum Until {
    /// To the end of Execute. It is never applied.
    Executed,
    /// As far as it was asked to go when it was created.
    Goal,
}

/// The engine takes a sleep for a success. For a command, the plan has stopped short of its goal.
fn unless_asleep(plan: Plan) -> Result<Plan> {
    if plan.state() == State::Sleeping { Err(why_asleep(&plan)) } else { Ok(plan) }
}

impl App {
    /// Moves the plan by `call`. If it then waits for an approval that a person gives at the
    /// terminal, it goes on `until` the given point.
    pub(in crate::app) async fn drive(
        &self,
        id: PlanId,
        call: impl Future<Output = Result<Plan>>,
        until: Until,
    ) -> Result<PlanStatus> {
        self.repository()?;
        let stop = self.interrupt_on_signal()?;
        self.show_progress(id).await?;
        let mut status = self.conclude(id, call.await.and_then(unless_asleep)).await?;
        // The plan is on record as waiting meanwhile, so any other terminal can answer too.
        while self.ask_for_approval(&status, &stop).await? {
            status = match self.engine.plan(id).await?.error_details() {
                Some(rejection) => self.conclude(id, Err(rejection.into())).await?,
                None => self.carry_on(id, until).await?,
            };
        }
        Ok(status)
    }

    /// Carries on a plan that an approval or a correction has queued.
    pub(super) async fn carry_on(&self, id: PlanId, until: Until) -> Result<PlanStatus> {
        self.show_progress(id).await?;
        let outcome = match until {
            Until::Executed => self.engine.execute(id).await,
            Until::Goal => self.engine.run(id).await,
        };
        self.conclude(id, outcome.and_then(unless_asleep)).await
    }

    /// The status that `outcome` leaves the plan in. It also runs any `--notify` that is due.
    pub(in crate::app) async fn conclude(
        &self,
        id: PlanId,
        outcome: Result<Plan>,
    ) -> Result<PlanStatus> {
        if let Some(terminal) = &self.terminal {
            terminal.clear();
        }
        let (mut status, error) = match outcome {
            Ok(plan) => (self.status_of(plan).await?, None),
            Err(error) => match self.load_status(id).await {
                Ok(status) => (status, Some(error)),
                Err(_) => return Err(error),
            },
        };
        self.notify(&status).await;
        status.error = error.map(|error| self.with_command(error, &status));
        Ok(status)
    }

    /// In a terminal, has Ctrl-C interrupt the engine and cancel the token that this returns.
    pub(in crate::app) fn interrupt_on_signal(&self) -> Result<CancellationToken> {
        let stop = CancellationToken::new();
        if self.terminal.is_some() {
            let engine = self.engine.clone();
            let stop = stop.clone();
            on_stop(move || {
                engine.interrupt();
                stop.cancel();
            })?;
        }
        Ok(stop)
    }

    pub(super) fn logs(&self, id: PlanId) -> Option<PlanLogs> {
        Some(PlanLogs(self.engine.context().ok()?.files(id)))
    }

    pub(in crate::app) async fn show_progress(&self, id: PlanId) -> Result<()> {
        if let Some(terminal) = &self.terminal {
            terminal.follow(self.engine.plan(id).await?, self.logs(id));
        }
        Ok(())
    }
}
