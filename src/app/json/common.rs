//! The parts that many documents share.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    DecisionTree, Error, ErrorKind, Judgement, StepKey, StrategyDecision, Usage, Verdict,
    app::{remedy::hint_of, view::named_dependencies},
};

/// Any document as a JSON value.
pub(crate) fn to_value(document: impl Serialize) -> Value {
    // Only a map whose keys are not text could fail, and no document has one.
    serde_json::to_value(document).unwrap_or_default()
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ErrorJson {
    kind: ErrorKind,
    message: String,
    hint: String,
}

impl From<&Error> for ErrorJson {
    fn from(error: &Error) -> Self {
        Self { kind: error.kind(), message: error.to_string(), hint: hint_of(error) }
    }
}

impl From<ErrorJson> for Error {
    fn from(error: ErrorJson) -> Self {
        Self::new(error.kind, error.message).with_hint(error.hint)
    }
}

/// The whole answer of a call that has nothing else to show.
#[derive(Serialize)]
pub(crate) struct FailedJson {
    pub error: ErrorJson,
}

#[derive(Serialize)]
pub(super) struct UsageJson {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
    cost_usd: Option<f64>,
}

impl From<Usage> for UsageJson {
    fn from(usage: Usage) -> Self {
        let Usage { input_tokens, cached_input_tokens, output_tokens, cost_usd, .. } = usage;
        Self { input_tokens, cached_input_tokens, output_tokens, cost_usd }
    }
}

#[derive(Serialize)]
pub(super) struct VerdictJson<'a> {
    verdict: Judgement,
    ok: bool,
    headline: String,
    could_not_measure: Vec<&'a str>,
    checks: Vec<CheckJson<'a>>,
    touched_tests: &'a [String],
    changed_tests: &'a [String],
    excused_failures: &'a [String],
}

#[derive(Serialize)]
struct CheckJson<'a> {
    name: &'a str,
    ok: bool,
    could_not_measure: bool,
    detail: &'a str,
    remedy: &'a str,
}

impl<'a> From<&'a Verdict> for VerdictJson<'a> {
    fn from(verdict: &'a Verdict) -> Self {
        let checks = verdict.checks.iter().map(|check| CheckJson {
            name: &check.name,
            ok: check.judgement == Judgement::Passed,
            could_not_measure: check.judgement == Judgement::CouldNotMeasure,
            detail: &check.detail,
            remedy: &check.remedy,
        });
        let checks: Vec<_> = checks.collect();
        let unmeasured = checks.iter().filter(|check| check.could_not_measure);
        Self {
            verdict: verdict.judgement(),
            ok: verdict.judgement() == Judgement::Passed,
            headline: verdict.headline(),
            could_not_measure: unmeasured.map(|check| check.name).collect(),
            checks,
            touched_tests: &verdict.touched_tests,
            changed_tests: &verdict.changed_tests,
            excused_failures: &verdict.excused_failures,
        }
    }
}

pub(super) fn depends_on<'a>(tree: &'a DecisionTree, step: &StrategyDecision) -> Vec<&'a StepKey> {
    named_dependencies(tree, step).into_iter().map(|step| &step.key).collect()
}
