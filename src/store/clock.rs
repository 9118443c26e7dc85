//! The time of day.

use std::time::Duration;

use jiff::Timestamp;

/// Where the time of day comes from.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    virtual_start: Option<tokio::time::Instant>,
}

impl Clock {
    /// A clock that starts at the Unix epoch and follows tokio's, so that a test can pause and advance it.
    pub fn following_tokio() -> Self {
        Self { virtual_start: Some(tokio::time::Instant::now()) }
    }

    /// The time now.
    pub fn now(&self) -> Timestamp {
        match self.virtual_start {
            Some(start) => later(Timestamp::UNIX_EPOCH, start.elapsed()),
            None => Timestamp::now(),
        }
    }

    /// The time once `wait` has passed.
    pub fn after(&self, wait: Duration) -> Timestamp {
        later(self.now(), wait)
    }

    /// Sleeps in short spells, because timers stop while the machine is suspended and the clock does not.
    pub(crate) async fn sleep_until(&self, due: Timestamp) {
        while let Ok(left) = Duration::try_from(due.duration_since(self.now()))
            && !left.is_zero()
        {
            tokio::time::sleep(left.min(Duration::from_secs(5))).await;
        }
    }
}

fn later(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}
