//! For a server: recording what a person decides, and carrying the plan on in the background.

use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use super::{drive::Until, status::PlanStatus};
use crate::{
    Correction, Digest, Error, ErrorKind, Plan, PlanId, Result, State,
    app::{App, notes::note, remedy::hint_of, view::headline},
};

/// What a person decides about a plan.
pub(crate) enum Action {
    Approve(Digest),
    Reject(Digest, String),
    Correct(Correction),
    Cancel,
}

#[derive(Clone)]
pub(crate) struct Controller {
    pub app: App,
    tasks: TaskTracker,
}

impl Controller {
    pub(crate) fn new(app: App) -> Self {
        Self { app, tasks: TaskTracker::new() }
    }

    /// Returns once `action` is recorded or refused. What follows from it goes on in the background.
    pub(crate) async fn submit(&self, id: PlanId, action: Action) -> Result<()> {
        self.app.repository()?;
        let app = self.app.clone();
        let (sender, receiver) = oneshot::channel();
        // On a task of its own, since a request is dropped when its browser goes away.
        self.tasks.spawn(async move {
            let until = match action {
                Action::Correct(_) => Until::Executed,
                _ => Until::Goal,
            };
            let recorded = record(&app, id, action).await;
            let is_queued = recorded.as_ref().is_ok_and(|plan| plan.state() == State::Queued);
            _ = sender.send(recorded.map(drop));
            if is_queued {
                match app.carry_on(id, until).await.and_then(PlanStatus::into_result) {
                    Ok(plan) => note(headline(&plan)),
                    Err(error) => {
                        note(format!("Plan {}: {error}\nhint: {}", id.short(), hint_of(&error)));
                    }
                }
            }
        });
        let lost = |cause| Error::caused(ErrorKind::Interrupted, "the order ended early", cause);
        receiver.await.map_err(lost)?
    }

    /// Interrupts the plans that it drives, and waits until they are ready to resume.
    pub(crate) async fn stop(&self) {
        self.app.engine.interrupt();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

async fn record(app: &App, id: PlanId, action: Action) -> Result<Plan> {
    let name = id.to_string();
    let status = match action {
        Action::Approve(subject) => app.approve(&name, Some(subject)).await?,
        Action::Reject(subject, why) => app.reject(&name, Some(subject), why).await?,
        Action::Correct(correction) => app.record_correction(&name, correction).await?,
        Action::Cancel => app.cancel(&name).await?,
    };
    status.into_result()
}
