//! The task that renews an owner's lease and watches the plan's inbox.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{sync::watch, task::AbortHandle};
use tokio_util::sync::CancellationToken;

use crate::{
    engine::{components::Components, service::LifecycleService},
    lifecycle::Request,
    plan::error::ErrorKind,
    store::{Envelope, Lease},
};

/// How often a run looks at its row. Many runs each look less often, which bounds the load on the store.
const HEARTBEAT: Duration = Duration::from_millis(400);
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const SLOWEST_HEARTBEAT: Duration = Duration::from_secs(4);

pub(super) struct Heartbeat {
    /// Fires when the run must end early: the host says so, the plan is to be cancelled, or the lease is lost.
    pub(super) stop: CancellationToken,
    /// The inbox, as it was last seen.
    pub(super) inbox: watch::Receiver<Vec<Envelope>>,
    is_lease_lost: Arc<AtomicBool>,
    task: AbortHandle,
}

impl Heartbeat {
    /// A store that is out of reach is simply asked again.
    pub(super) fn start(
        service: Arc<dyn LifecycleService>,
        lease: Lease,
        components: &Components,
    ) -> Self {
        let stop = components.stop.child_token();
        let (seen, inbox) = watch::channel(Vec::new());
        let is_lease_lost = Arc::new(AtomicBool::new(false));
        let sent = components.wakers.owners.register(lease.plan_id);
        let clock = components.clock;
        let heartbeats = components.heartbeats.clone();
        let stop_run = stop.clone();
        let lost = Arc::clone(&is_lease_lost);
        let task = components.heartbeats.spawn(async move {
            let term = service.lease_ttl() / 3;
            // A lease runs out while the machine sleeps, so this goes by the wall clock too.
            let mut due = clock.after(term);
            loop {
                let shared = BETWEEN_LOOKS.saturating_mul(heartbeats.len() as u32);
                let pause = shared.clamp(HEARTBEAT, SLOWEST_HEARTBEAT).min(term / 2);
                _ = tokio::time::timeout(pause, sent.notified()).await;
                if clock.now() >= due && service.renew(&lease).await.is_ok() {
                    due = clock.after(term);
                }
                match service.requests(&lease).await {
                    Ok(requests) => {
                        let is_cancelled = requests.iter().any(|it| it.request == Request::Cancel);
                        if *seen.borrow() != requests {
                            seen.send_replace(requests);
                        }
                        if is_cancelled {
                            stop_run.cancel();
                        }
                    }
                    Err(error)
                        if matches!(error.kind(), ErrorKind::LeaseLost | ErrorKind::NotFound) =>
                    {
                        lost.store(true, Ordering::Release);
                        return stop_run.cancel();
                    }
                    Err(_) => {}
                }
            }
        });
        Self { stop, inbox, is_lease_lost, task: task.abort_handle() }
    }

    pub(super) fn is_lease_lost(&self) -> bool {
        self.is_lease_lost.load(Ordering::Acquire)
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        self.task.abort();
        self.stop.cancel();
    }
}
