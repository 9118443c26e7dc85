//! A condition on a dependency's output.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plan::{id::StepKey, text::excerpt};

/// What [`StrategyDecision::when`](crate::StrategyDecision::when) asks of a dependency's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// The dependency.
    pub step: StepKey,
    /// A JSON pointer into its output, such as `/large`. The empty pointer is the whole output.
    pub pointer: String,
    /// The value that must be there.
    pub value: Value,
}

impl Condition {
    /// Why it does not hold for the dependency's `output`, or `None` if it does.
    pub(crate) fn failure(&self, output: Option<&Value>) -> Option<String> {
        let found = match output.map(|output| output.pointer(&self.pointer)) {
            Some(Some(found)) if is_equal(found, &self.value) => return None,
            Some(Some(found)) => format!("it is {}", excerpt(&found.to_string())),
            Some(None) => "there is no such value".to_owned(),
            None => "that step has no output".to_owned(),
        };
        Some(format!("it runs only if {self}, and {found}"))
    }
}

/// JSON has one kind of number, so 1 equals 1.0.
fn is_equal(left: &Value, right: &Value) -> bool {
    let has_float = left.is_f64() || right.is_f64();
    left == right || (has_float && left.as_f64() == right.as_f64())
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, pointer, value } = self;
        let part = if pointer.is_empty() { "the output" } else { pointer };
        write!(f, "{part} of step {step} is {}", excerpt(&value.to_string()))
    }
}
