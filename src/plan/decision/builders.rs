//! Describing a step in code.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::{Condition, StrategyDecision};
use crate::plan::{id::StepKey, retry::RetryPolicy};

impl StrategyDecision {
    /// Declares that it needs the results of these steps.
    #[must_use]
    pub fn after(mut self, keys: impl IntoIterator<Item = impl Into<StepKey>>) -> Self {
        self.after.extend(keys.into_iter().map(Into::into));
        self
    }

    /// Sets the arguments for a host's actor.
    #[must_use]
    pub fn with_input(self, input: Value) -> Self {
        Self { input, ..self }
    }

    /// Names the actor that carries it out, in place of the plan's.
    #[must_use]
    pub fn actor(self, name: impl Into<String>) -> Self {
        Self { actor: Some(name.into()), ..self }
    }

    /// Sets how it is retried, in place of the plan's policy.
    #[must_use]
    pub fn retry(self, policy: RetryPolicy) -> Self {
        Self { retry: Some(policy), ..self }
    }

    /// Sets how long one attempt may take, in place of the plan's limit.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
    }

    /// Has it wait this long once its dependencies are done.
    #[must_use]
    pub fn delay(self, wait: Duration) -> Self {
        Self { delay: Some(wait), ..self }
    }

    /// Has it wait until this time.
    #[must_use]
    pub fn not_before(self, time: Timestamp) -> Self {
        Self { not_before: Some(time), ..self }
    }

    /// Has it wait for a [signal](crate::Engine::signal) with this name.
    ///
    /// It takes the oldest such signal that no step before it has taken. So steps that follow each
    /// other take one signal each, and steps side by side share one.
    #[must_use]
    pub fn awaits(self, signal: impl Into<String>) -> Self {
        Self { awaits: Some(signal.into()), ..self }
    }

    /// Has it start without its signal once it has waited this long. Any timer runs first.
    #[must_use]
    pub fn deadline(self, limit: Duration) -> Self {
        Self { deadline: Some(limit), ..self }
    }

    /// Has it run only if the output of `step` has `value` at the JSON `pointer`. Otherwise it is skipped.
    ///
    /// `step` becomes a dependency. If there are several conditions, all must hold.
    #[must_use]
    pub fn when(
        mut self,
        step: impl Into<StepKey>,
        pointer: impl Into<String>,
        value: impl Into<Value>,
    ) -> Self {
        let step = step.into();
        if !self.after.contains(&step) {
            self.after.push(step.clone());
        }
        self.when.push(Condition { step, pointer: pointer.into(), value: value.into() });
        self
    }

    /// Names the actor that reverses it, if the plan is [undone](crate::Engine::undo).
    #[must_use]
    pub fn undo(self, actor: impl Into<String>) -> Self {
        Self { undo: Some(actor.into()), ..self }
    }
}
