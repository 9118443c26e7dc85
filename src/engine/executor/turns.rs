//! Lets a plan's checks run side by side, or one of them alone.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::SeqCst},
};

use tokio::sync::RwLock;

#[derive(Default)]
pub(super) struct Turns {
    lock: RwLock<()>,
    /// Each shared turn holds a clone while it lasts, so they can be counted.
    running: Arc<()>,
    started: AtomicU64,
}

impl Turns {
    /// Runs `work` beside any others. Also says whether another ran at some time during it.
    pub(super) async fn shared<T>(&self, work: impl Future<Output = T>) -> (T, bool) {
        let _turn = self.lock.read().await;
        let running = Arc::clone(&self.running);
        let number = self.started.fetch_add(1, SeqCst) + 1;
        // The count includes the original, and this turn's clone.
        let joined_another = Arc::strong_count(&running) > 2;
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
