//! What an actor hands back from an attempt that succeeded.

use std::{any::Any, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    spec::PlanSpec,
    usage::{Usage, is_zero},
};
use crate::plan::decision::StrategyDecision;

/// What an actor hands back from an attempt that succeeded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The step's output, which is stored and handed to its dependents.
    pub output: Value,
    /// How many tools it called.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub tool_calls: u64,
    /// What it consumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The calls that it was not allowed to make. With any, an attempt that changed no file fails.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// What its agent wants later steps to know. Notes enter no fingerprint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The steps that it adds to the plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<StrategyDecision>,
    /// The plan to start, whose end is the step's.
    #[serde(skip)]
    pub(crate) child: Option<Arc<PlanSpec>>,
    /// Why the output could not be written as JSON. The attempt then fails.
    #[serde(skip)]
    pub(crate) fault: Option<String>,
}

impl Outcome {
    /// An outcome with this output. If that cannot be written as JSON, the attempt fails.
    pub fn new(output: impl Serialize) -> Self {
        match serde_json::to_value(output) {
            Ok(output) => Self { output, ..Self::default() },
            Err(cause) => Self { fault: Some(cause.to_string()), ..Self::default() },
        }
    }

    /// Starts a plan of its own. The step ends as that does, with an object of its steps' outputs by key.
    ///
    /// The child's id comes from the attempt's idempotency key, so a retry finds the same child.
    pub fn child(spec: PlanSpec) -> Self {
        Self { child: Some(Arc::new(spec)), ..Self::default() }
    }

    /// `value` itself if it is an outcome or `Some` outcome, and otherwise an outcome with that output.
    pub(crate) fn of_any(value: impl Serialize + 'static) -> Self {
        let any: &dyn Any = &value;
        let optional = || any.downcast_ref::<Option<Self>>()?.as_ref();
        match any.downcast_ref::<Self>().or_else(optional) {
            Some(outcome) => outcome.clone(),
            None => Self::new(value),
        }
    }

    /// Adds steps under this one. Whatever waits for this step waits for them too.
    ///
    /// Their keys must be new to the plan. They start once this step is done, and they get its
    /// output only if they name it in [`after`](StrategyDecision::after).
    #[must_use]
    pub fn then(mut self, steps: impl IntoIterator<Item = StrategyDecision>) -> Self {
        self.added.extend(steps);
        self
    }

    /// Sets what the attempt consumed.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Sets how many tools the attempt called.
    #[must_use]
    pub fn with_tool_calls(self, tool_calls: u64) -> Self {
        Self { tool_calls, ..self }
    }

    /// The closing message of an agent or a model.
    pub fn summary(&self) -> Option<&str> {
        self.output["summary"].as_str()
    }

    /// That message, or else what a command printed.
    pub(crate) fn said(&self) -> &str {
        self.summary().or(self.output["stdout"].as_str()).unwrap_or_default()
    }
}
