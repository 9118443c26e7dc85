//! Lets a plan's checks run side by side, or one of them alone.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use tokio::sync::RwLock;
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub(super) struct Turns {
    lock: RwLock<()>,
    running: TaskTracker,
    started: AtomicU64,
}

impl Turns {
    /// Runs `work` beside any others. Also says whether another ran at some time during it.
    pub(super) async fn shared<T>(&self, work: impl Future<Output = T>) -> (T, bool) {
        let _turn = self.lock.read().await;
        let _running = self.running.token();
        let number = self.started.fetch_add(1, SeqCst) + 1;
        let joined_another = self.running.len() > 1;
        let output = work.await;
        let was_joined = self.started.load(SeqCst) > number;
        (output, joined_another || was_joined)
    }

    /// Waits until no other is running, and keeps them waiting until `work` is done.
    pub(super) async fn alone<T>(&self, work: impl Future<Output = T>) -> T {
        let _turn = self.lock.write().await;
        work.await
    }
}
