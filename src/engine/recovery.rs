//! What happens after a failure.

use std::time::Duration;

use async_trait::async_trait;

use crate::{
    lifecycle::Phase,
    plan::{
        id::{Digest, PlanId},
        record::Failure,
        retry::RetryPolicy,
    },
};

/// One failure, and where it happened.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FailureRecord {
    /// The plan.
    pub plan_id: PlanId,
    /// The phase.
    pub phase: Phase,
    /// How many times in a row this step or phase has now failed.
    pub count: u32,
    /// The failure, with its hint.
    pub failure: Failure,
}

/// Hears of each failure, and decides whether to try again. Without one, a step gets one attempt.
#[async_trait]
pub trait ErrorRecovery: Send + Sync {
    /// Called once for each failure, after it is in the plan's log.
    async fn record(&self, record: &FailureRecord) {
        let FailureRecord { plan_id, phase, count, failure } = record;
        let step = failure.step.as_ref().map(|key| key.as_str());
        tracing::warn!(%plan_id, %phase, step, count, hint = failure.hint, "{}", failure.message);
    }

    /// How long a failed step waits for its next attempt, or `None` to give it up.
    ///
    /// Whatever this says, no step is tried more often than the plan's `policy` allows.
    fn retry_delay(&self, policy: &RetryPolicy, record: &FailureRecord) -> Option<Duration> {
        // A hash spreads plans apart as well as chance does, and gives the same run twice.
        let hash = Digest::of(&(record.plan_id, &record.failure.step, record.count));
        let jitter = u16::from_str_radix(&hash.as_str()[..4], 16).unwrap_or_default();
        policy.delay(record.count, record.failure.retry, f64::from(jitter) / f64::from(u16::MAX))
    }
}

/// Follows each plan's retry policy, and reports failures through `tracing`.
#[derive(Debug, Clone, Copy, Default)]
pub struct PolicyRecovery;

impl ErrorRecovery for PolicyRecovery {}
