//! What a correction did, or would do.

use serde::Serialize;
use uuid::Uuid;

use super::{common::UsageJson, plan::PlanJson};
use crate::{
    Impact, PlanId, StepKey,
    app::{
        plans::{Forecast, PlanStatus},
        view::{last_time, totals},
    },
};

#[derive(Serialize)]
struct ImpactJson<'a> {
    rerun: &'a [StepKey],
    replayed: &'a [StepKey],
    kept: &'a [StepKey],
    dropped: &'a [StepKey],
}

impl<'a> From<&'a Impact> for ImpactJson<'a> {
    fn from(impact: &'a Impact) -> Self {
        let Impact { rerun, replayed, kept, dropped } = impact;
        Self { rerun, replayed, kept, dropped }
    }
}

/// A plan that has been moved, with the impact if that was by a correction.
#[derive(Serialize)]
pub(crate) struct OutcomeJson<'a> {
    #[serde(flatten)]
    plan: PlanJson<'a>,
    #[serde(flatten)]
    impact: Option<ImpactJson<'a>>,
}

impl<'a> OutcomeJson<'a> {
    pub(crate) fn new(status: &'a PlanStatus, impact: Option<&'a Impact>) -> Self {
        Self { plan: status.into(), impact: impact.map(ImpactJson::from) }
    }
}

#[derive(Serialize)]
struct ForecastJson<'a> {
    #[serde(flatten)]
    impact: ImpactJson<'a>,
    last_time: CostJson,
}

#[derive(Serialize)]
struct CostJson {
    seconds: f64,
    usage: Option<UsageJson>,
}

impl<'a> From<&'a Forecast> for ForecastJson<'a> {
    fn from(Forecast { corrected, impact, history, .. }: &'a Forecast) -> Self {
        let attempts = impact.rerun.iter().filter_map(|key| last_time(corrected, history, key));
        let (time, usage) = totals(attempts);
        let cost = CostJson { seconds: time.as_secs_f64(), usage: usage.map(UsageJson::from) };
        Self { impact: impact.into(), last_time: cost }
    }
}

/// A forecast, with the whole plan.
#[derive(Serialize)]
pub(crate) struct DryRunJson<'a> {
    #[serde(flatten)]
    plan: PlanJson<'a>,
    #[serde(flatten)]
    forecast: ForecastJson<'a>,
}

impl<'a> From<&'a Forecast> for DryRunJson<'a> {
    fn from(forecast: &'a Forecast) -> Self {
        Self { plan: PlanJson::from(&forecast.status), forecast: forecast.into() }
    }
}

/// A forecast, with the job that carries the correction out if one was started.
#[derive(Serialize)]
pub(crate) struct CorrectionJobJson<'a> {
    plan_id: PlanId,
    #[serde(flatten)]
    forecast: ForecastJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job_id: Option<Uuid>,
}

impl<'a> CorrectionJobJson<'a> {
    pub(crate) fn new(forecast: &'a Forecast, job_id: Option<Uuid>) -> Self {
        Self { plan_id: forecast.corrected.id(), forecast: forecast.into(), job_id }
    }
}
