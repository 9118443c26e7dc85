//! For a server: recording what a person decides, and carrying the plan on in the background.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::{Mutex, oneshot};
use tokio_util::task::TaskTracker;

use super::{correct::CorrectionMode, drive::Until, signal::SignalRequest, status::PlanStatus};
use crate::{
    Correction, Digest, Edit, Error, ErrorKind, Goal, PlanId, Refusal, Result, State,
    app::{App, notes::note, remedy::hint_of, view::headline},
};

/// What a person decides about a plan.
#[derive(Clone, PartialEq)]
pub(crate) enum Action {
    Approve(Digest),
    Reject(Digest, String),
    Correct(Correction),
    Signal(SignalRequest),
    Pause {
        now: bool,
    },
    /// Carry the plan on from the version that was shown.
    Resume(u64),
    /// Land the head with this digest.
    Apply(Digest),
    Cancel,
}

impl Action {
    /// How far the plan then goes on, if it does.
    fn goes_on(&self) -> Option<Until> {
        match self {
            Self::Correct(Correction { edit: Edit::Skip(_), .. }) => None,
            Self::Pause { .. } | Self::Cancel => None,
            Self::Correct(_) => Some(Until::Executed),
            _ => Some(Until::Goal),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Controller {
    pub app: App,
    tasks: TaskTracker,
    /// The last action that each plan took. The lock also has actions recorded one at a time.
    taken: Arc<Mutex<HashMap<PlanId, Action>>>,
}

impl Controller {
    pub(crate) fn new(app: App) -> Self {
        Self { app, tasks: TaskTracker::new(), taken: Arc::default() }
    }

    /// Returns once `action` is recorded or refused. What follows from it goes on in the background.
    pub(crate) async fn submit(&self, id: PlanId, action: Action) -> Result<()> {
        self.app.repository()?;
        let controller = self.clone();
        let (sender, receiver) = oneshot::channel();
        // On a task of its own, since a request is dropped when its browser goes away.
        self.tasks.spawn(async move {
            let until = action.goes_on();
            let recorded = controller.record_once(id, action).await;
            let is_ready = recorded.as_ref().is_ok_and(|is_ready| *is_ready);
            _ = sender.send(recorded.map(drop));
            if let Some(until) = until
                && is_ready
            {
                controller.carry_on(id, until).await;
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

    /// Says whether the plan is now ready to be driven here.
    async fn record_once(&self, id: PlanId, action: Action) -> Result<bool> {
        let mut taken = self.taken.lock().await;
        match record(&self.app, id, action.clone()).await.and_then(PlanStatus::unless_failed) {
            Ok(status) => {
                taken.insert(id, action);
                let is_queued = status.plan.state() == State::Queued;
                Ok(is_queued && !status.is_driven && !status.waits_for_its_host())
            }
            // A double click asks for what is done already.
            Err(_) if taken.get(&id) == Some(&action) => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn carry_on(&self, id: PlanId, until: Until) {
        match self.app.carry_on(id, until).await.and_then(PlanStatus::into_result) {
            Ok(plan) => note(headline(&plan)),
            Err(error) => note(format!("Plan {}: {error}\nhint: {}", id.short(), hint_of(&error))),
        }
    }
}

async fn record(app: &App, id: PlanId, action: Action) -> Result<PlanStatus> {
    let name = id.to_string();
    match action {
        Action::Approve(subject) => app.approve(&name, Some(subject)).await,
        Action::Reject(subject, why) => app.reject(&name, Some(subject), why).await,
        Action::Correct(correction) => {
            Ok(app.correct(&name, correction, CorrectionMode::Later).await?.status)
        }
        Action::Signal(request) => Ok(app.signal(&name, request).await?.status),
        Action::Pause { now } => app.pause(&name, now).await,
        Action::Resume(version) => {
            require_as_shown(app.engine.row(id).await?.version == version)?;
            app.conclude(id, app.engine.requeue(id, |_, _| ()).await).await
        }
        Action::Apply(digest) => {
            let status = app.load_status(id).await?;
            let is_same_head = status.plan.head().is_some_and(|head| head.digest == digest);
            require_as_shown(is_same_head && status.can_be_applied())?;
            app.conclude(id, app.engine.requeue(id, |goal, _| *goal = Goal::Apply).await).await
        }
        Action::Cancel => app.cancel(&name).await,
    }
}

fn require_as_shown(is_as_shown: bool) -> Result<()> {
    if is_as_shown { Ok(()) } else { Err(Refusal::NotWhatWasShown.into()) }
}
