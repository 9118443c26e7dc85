//! When a failed attempt is tried again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a failure itself says about trying again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Retry {
    /// Try again as the policy allows.
    #[default]
    Allowed,
    /// Try again as the policy allows, but no sooner than this.
    After(Duration),
    /// Try again after this, without spending a retry.
    Postponed(Duration),
    /// Trying again cannot help.
    Never,
}

/// How often a step is tried, and how long it waits in between.
///
/// ```
/// use std::time::Duration;
/// use planloom::{Retry, RetryPolicy};
///
/// let policy = RetryPolicy::new(2, Duration::from_secs(1));
/// assert_eq!(policy.delay(2, Retry::Allowed, 0.0), Some(Duration::from_secs(2)));
/// assert_eq!(policy.delay(3, Retry::Allowed, 0.0), None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RetryPolicy {
    /// How many attempts may follow the first.
    pub retries: u32,
    /// The wait before the first retry. Each later one doubles it.
    pub first_delay: Duration,
    /// Where the doubling stops.
    pub max_delay: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self::new(3, Duration::from_secs(1))
    }
}

impl RetryPolicy {
    /// A policy whose doubling stops at five minutes, or at `first_delay` if that is longer.
    pub fn new(retries: u32, first_delay: Duration) -> Self {
        Self { retries, first_delay, max_delay: first_delay.max(Duration::from_secs(300)) }
    }

    pub(crate) fn allows(&self, failures: u32, retry: Retry) -> bool {
        matches!(retry, Retry::Postponed(_)) || (failures <= self.retries && retry != Retry::Never)
    }

    /// How long attempt number `attempt` waits after a rate limit whose end is unknown.
    #[cfg(feature = "git")]
    pub(crate) fn rate_limit_wait(&self, attempt: u32) -> Duration {
        let factor = 2u32.saturating_pow(attempt).saturating_mul(30);
        self.first_delay.saturating_mul(factor).min(Duration::from_secs(30 * 60))
    }

    /// The wait after failure number `failures`, or `None` if the step has failed for good.
    ///
    /// `jitter`, from 0 to 1, adds up to a quarter, so that plans that failed together retry apart.
    pub fn delay(&self, failures: u32, retry: Retry, jitter: f64) -> Option<Duration> {
        if !self.allows(failures, retry) {
            return None;
        }
        let doubling = 2u32.saturating_pow(failures.saturating_sub(1));
        let backoff = self.first_delay.saturating_mul(doubling).min(self.max_delay);
        let wait = match retry {
            Retry::After(asked) => backoff.max(asked),
            Retry::Postponed(asked) => asked,
            Retry::Allowed | Retry::Never => backoff,
        };
        let spread =
            Duration::try_from_secs_f64(backoff.as_secs_f64() * jitter.clamp(0.0, 1.0) / 4.0);
        Some(wait.saturating_add(spread.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn the_wait_doubles_until_the_retries_run_out() {
        let waits = [1, 2, 3, 4].map(|n| RetryPolicy::default().delay(n, Retry::Allowed, 0.0));
        assert_eq!(waits, [Some(SECOND), Some(2 * SECOND), Some(4 * SECOND), None]);
    }

    #[test]
    fn the_wait_is_capped_and_cannot_overflow() {
        let patient = RetryPolicy::new(u32::MAX, SECOND);
        assert_eq!(patient.delay(u32::MAX, Retry::Allowed, 0.0), Some(300 * SECOND));
        let endless = RetryPolicy::new(9, Duration::MAX);
        assert_eq!(endless.delay(9, Retry::Allowed, 1.0), Some(Duration::MAX));
    }

    #[test]
    fn jitter_adds_at_most_a_quarter() {
        let wait = |jitter| RetryPolicy::default().delay(3, Retry::Allowed, jitter);
        assert_eq!(wait(0.5), Some(9 * SECOND / 2));
        assert_eq!([1.0, 7.0].map(wait), [Some(5 * SECOND); 2]);
        assert_eq!([-1.0, f64::NAN].map(wait), [Some(4 * SECOND); 2]);
    }

    #[test]
    fn a_failure_may_lengthen_the_wait_or_forbid_the_retry() {
        let wait = |retry| RetryPolicy::default().delay(2, retry, 0.0);
        assert_eq!(wait(Retry::After(600 * SECOND)), Some(600 * SECOND));
        assert_eq!(wait(Retry::After(SECOND)), Some(2 * SECOND));
        assert_eq!(wait(Retry::Never), None);
    }

    #[test]
    fn a_postponement_spends_no_retry() {
        let wait = RetryPolicy::default().delay(9, Retry::Postponed(SECOND), 0.0);
        assert_eq!(wait, Some(SECOND));
    }

    #[test]
    #[cfg(feature = "git")]
    fn the_wait_for_a_rate_limit_doubles_up_to_half_an_hour() {
        let waits = [1, 2, u32::MAX].map(|attempt| RetryPolicy::default().rate_limit_wait(attempt));
        assert_eq!(waits, [60 * SECOND, 120 * SECOND, 1800 * SECOND]);
    }
}
