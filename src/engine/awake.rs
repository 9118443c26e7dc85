//! Waiting that leaves out the time when this process could not run.

use std::time::Duration;

use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_secs(1);

/// Waits for `duration`. A stretch spent asleep or stopped counts as two ticks at most.
pub(crate) async fn sleep_awake(duration: Duration) {
    let mut left = duration;
    while !left.is_zero() {
        let start = Instant::now();
        sleep(left.min(TICK)).await;
        left = left.saturating_sub(start.elapsed().min(2 * TICK));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn it_waits_as_long_as_asked() {
        let start = Instant::now();
        sleep_awake(MINUTE).await;
        assert_eq!(start.elapsed(), MINUTE);
    }

    #[tokio::test(start_paused = true)]
    async fn an_hour_asleep_does_not_use_up_a_minute() {
        let start = Instant::now();
        tokio::join!(biased; sleep_awake(MINUTE), tokio::time::advance(60 * MINUTE));
        assert_eq!(start.elapsed(), 61 * MINUTE - 2 * TICK);
    }
}
