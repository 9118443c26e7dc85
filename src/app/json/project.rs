//! The answers of `gate`, `doctor` and `init`.

use std::borrow::Cow;

use serde::Serialize;

use super::common::{ErrorJson, VerdictJson};
use crate::app::{
    project::{Finding, GateResult, Initialized},
    remedy::hint_of,
};

#[derive(Serialize)]
pub(crate) struct GateJson<'a> {
    #[serde(flatten)]
    verdict: VerdictJson<'a>,
    settings_from_base: bool,
    error: Option<ErrorJson>,
}

impl<'a> From<&'a GateResult> for GateJson<'a> {
    fn from(gate: &'a GateResult) -> Self {
        Self {
            verdict: VerdictJson::from(&gate.verdict),
            settings_from_base: gate.settings_from_base,
            error: gate.error.as_ref().map(ErrorJson::from),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct DoctorJson<'a> {
    ok: bool,
    checks: Vec<FindingJson<'a>>,
    error: Option<ErrorJson>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    name: &'a str,
    ok: bool,
    detail: String,
    remedy: String,
}

impl<'a> DoctorJson<'a> {
    pub(crate) fn new(findings: &'a [Finding]) -> Self {
        let checks = findings.iter().map(|Finding { name, result }| match result {
            Ok(detail) => {
                FindingJson { name, ok: true, detail: detail.clone(), remedy: String::new() }
            }
            Err(error) => {
                FindingJson { name, ok: false, detail: error.to_string(), remedy: hint_of(error) }
            }
        });
        let error = findings.iter().find_map(|finding| finding.result.as_ref().err());
        Self { ok: error.is_none(), checks: checks.collect(), error: error.map(ErrorJson::from) }
    }
}

#[derive(Serialize)]
pub(crate) struct InitJson<'a> {
    path: Cow<'a, str>,
    test: Option<&'a str>,
    setup: Option<&'a str>,
    included: &'a [String],
    sandbox: bool,
    gate: Option<VerdictJson<'a>>,
}

impl<'a> From<&'a Initialized> for InitJson<'a> {
    fn from(Initialized { path, trial, why_no_sandbox }: &'a Initialized) -> Self {
        let trial = trial.as_ref();
        Self {
            path: path.to_string_lossy(),
            test: trial.map(|trial| trial.recipe.test.as_str()),
            setup: trial.and_then(|trial| trial.recipe.setup.as_deref()),
            included: trial.map_or(&[], |trial| &trial.included),
            sandbox: why_no_sandbox.is_none(),
            gate: trial.and_then(|trial| trial.verdict.as_ref()).map(VerdictJson::from),
        }
    }
}
