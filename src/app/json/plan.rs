//! A plan, and lists of plans.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{
    common::{ErrorJson, UsageJson, VerdictJson, depends_on},
    workflow::{PlanFlowJson, StepFlowJson},
};
use crate::{
    ApprovalPoint, Digest, Finding, Phase, PlanId, State, StepKey, StepState,
    app::{
        plans::{CreatedPlan, ListedPlan, PlanStatus, SentSignal},
        view::{last_summary, shown_state},
    },
};

#[derive(Serialize)]
pub(crate) struct PlanJson<'a> {
    id: PlanId,
    title: &'a str,
    phase: Phase,
    state: State,
    interrupted: bool,
    target: Option<&'a str>,
    base: Option<&'a str>,
    head: Option<&'a str>,
    rolled_back: Option<&'a str>,
    /// The target's tip, if the work is not built on that.
    target_moved_to: Option<&'a str>,
    paused: bool,
    pull_request: Option<PullRequestJson<'a>>,
    steps: Vec<StepJson<'a>>,
    usage: Option<UsageJson>,
    gate: Option<VerdictJson<'a>>,
    /// Those of the review of the whole change.
    findings: &'a [Finding],
    approval: Option<ApprovalJson<'a>>,
    #[serde(flatten)]
    flow: PlanFlowJson<'a>,
    error: Option<ErrorJson>,
}

#[derive(Serialize)]
struct StepJson<'a> {
    key: &'a StepKey,
    title: &'a str,
    depends_on: Vec<&'a StepKey>,
    state: StepState,
    attempts: u32,
    agent: Option<&'a str>,
    output: Option<&'a Value>,
    summary: Option<&'a str>,
    usage: Option<UsageJson>,
    retry_at: Option<Timestamp>,
    warnings: &'a [String],
    findings: &'a [Finding],
    #[serde(flatten)]
    flow: StepFlowJson<'a>,
}

#[derive(Serialize)]
struct PullRequestJson<'a> {
    url: &'a str,
    branch: &'a str,
}

#[derive(Serialize)]
struct ApprovalJson<'a> {
    point: ApprovalPoint,
    step: Option<StepKey>,
    subject: Digest,
    rejected: Option<&'a str>,
}

impl<'a> From<&'a PlanStatus> for PlanJson<'a> {
    fn from(status: &'a PlanStatus) -> Self {
        let plan = &status.plan;
        let steps = plan.steps().map(|(step, progress)| StepJson {
            key: &step.key,
            title: &step.title,
            depends_on: depends_on(plan.tree(), step),
            state: shown_state(plan, progress, status.interrupted),
            attempts: progress.attempts,
            agent: progress.agent.as_deref(),
            output: plan.output(step.key.as_str()),
            summary: last_summary(progress),
            usage: progress.usage.map(UsageJson::from),
            retry_at: progress.retry_at,
            warnings: progress.result.as_ref().map_or(&[], |result| &result.warnings),
            findings: progress.findings(),
            flow: StepFlowJson::new(step, Some(progress)),
        });
        let approval = plan.approval().map(|approval| ApprovalJson {
            point: approval.point,
            step: approval.step,
            subject: approval.subject,
            rejected: plan.rejection(),
        });
        let head = plan.head().and_then(|head| head.revision.as_ref());
        Self {
            id: plan.id(),
            title: &plan.spec().title,
            phase: plan.phase(),
            state: plan.state(),
            interrupted: status.interrupted,
            target: plan.settings().target.as_deref(),
            base: plan.base().map(|base| base.commit.as_str()),
            head: head.map(|head| head.commit.as_str()),
            rolled_back: status.rolled_back.as_deref(),
            target_moved_to: status.moved_target.as_ref().map(|tip| tip.commit.as_str()),
            paused: plan.is_paused(),
            pull_request: plan
                .pull_request()
                .and_then(|it| Some(PullRequestJson { url: it.url.as_ref()?, branch: &it.branch })),
            steps: steps.collect(),
            usage: plan.usage().map(UsageJson::from),
            gate: plan.latest_verdict().map(VerdictJson::from),
            findings: plan.review().map_or(&[], |review| &review.findings),
            approval,
            flow: PlanFlowJson::from(plan),
            error: status.error.as_ref().map(ErrorJson::from),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct CreatedJson<'a> {
    #[serde(flatten)]
    plan: PlanJson<'a>,
    warnings: &'a [String],
}

impl<'a> From<&'a CreatedPlan> for CreatedJson<'a> {
    fn from(created: &'a CreatedPlan) -> Self {
        Self { plan: PlanJson::from(&created.status), warnings: &created.warnings }
    }
}

#[derive(Serialize)]
pub(crate) struct SignalledJson<'a> {
    #[serde(flatten)]
    plan: PlanJson<'a>,
    signal: DeliveryJson<'a>,
    warnings: &'a [String],
    next: &'a str,
}

#[derive(Serialize)]
struct DeliveryJson<'a> {
    name: &'a str,
    key: &'a str,
    repeat: bool,
}

impl<'a> From<&'a SentSignal> for SignalledJson<'a> {
    fn from(sent: &'a SentSignal) -> Self {
        Self {
            plan: PlanJson::from(&sent.status),
            signal: DeliveryJson { name: &sent.name, key: &sent.key, repeat: sent.is_repeat },
            warnings: sent.warning.as_slice(),
            next: &sent.status.next,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct PlansJson<'a> {
    plans: Vec<RowJson<'a>>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    id: PlanId,
    title: &'a str,
    phase: Phase,
    state: State,
    interrupted: bool,
    standing: &'a str,
    reason: Option<&'a str>,
    created_at: Timestamp,
    wakes_at: Option<Timestamp>,
}

impl<'a> PlansJson<'a> {
    pub(crate) fn new(plans: &'a [ListedPlan]) -> Self {
        let rows =
            plans.iter().map(|ListedPlan { row, interrupted, wakes_at, standing, reason }| {
                RowJson {
                    id: row.id,
                    title: &row.title,
                    phase: row.standing.phase,
                    state: row.standing.state,
                    interrupted: *interrupted,
                    standing,
                    reason: reason.as_deref(),
                    created_at: row.created_at,
                    wakes_at: *wakes_at,
                }
            });
        Self { plans: rows.collect() }
    }
}

/// The plans that a worker drove.
#[derive(Serialize)]
pub(crate) struct WorkedJson {
    plans: Vec<IdJson>,
}

#[derive(Serialize)]
struct IdJson {
    id: PlanId,
}

impl WorkedJson {
    pub(crate) fn new(ids: &[PlanId]) -> Self {
        Self { plans: ids.iter().map(|id| IdJson { id: *id }).collect() }
    }
}

#[derive(Serialize)]
pub(crate) struct PurgedJson {
    pub purged: PlanId,
}
