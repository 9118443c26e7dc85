//! A plan's steps: as its file is read, and as they were decided.

use serde::Serialize;

use super::{
    common::depends_on,
    workflow::{PlanFlowJson, StepFlowJson},
};
use crate::{
    Format, Invariant, InvariantRecord, PlanId, StepKey, StepState,
    app::{
        plans::{ParsedPlan, PlanStatus},
        view::shown_state,
    },
};

#[derive(Serialize)]
pub(crate) struct ParsedJson<'a> {
    format: Format,
    title: &'a str,
    invariants: Vec<&'a str>,
    steps: Vec<ParsedStepJson<'a>>,
    context: &'a str,
    warnings: &'a [String],
    doubtful: bool,
}

#[derive(Serialize)]
struct ParsedStepJson<'a> {
    key: &'a StepKey,
    title: &'a str,
    done: bool,
    depends_on: Vec<&'a StepKey>,
    wait_for: Option<&'a str>,
    shell: &'a [String],
    check: &'a [String],
    timeout_seconds: Option<f64>,
    retries: Option<u32>,
}

impl<'a> From<&'a ParsedPlan> for ParsedJson<'a> {
    fn from(ParsedPlan { imported, tree }: &'a ParsedPlan) -> Self {
        let steps = tree.decisions().iter().map(|step| ParsedStepJson {
            key: &step.key,
            title: &step.title,
            done: step.skipped,
            depends_on: depends_on(tree, step),
            wait_for: step.awaits.as_deref(),
            shell: &step.shell,
            check: &step.checks,
            timeout_seconds: step.timeout.map(|timeout| timeout.as_secs_f64()),
            retries: step.retries,
        });
        Self {
            format: imported.format,
            title: &imported.title,
            invariants: tree.strategy().invariants.iter().map(|rule| rule.text.as_str()).collect(),
            steps: steps.collect(),
            context: &tree.strategy().context,
            warnings: &imported.warnings,
            doubtful: !imported.doubts.is_empty(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct TreeJson<'a> {
    id: PlanId,
    root: Option<&'a StepKey>,
    decisions: Vec<DecisionJson<'a>>,
    invariants: Vec<InvariantRecord>,
    #[serde(flatten)]
    flow: PlanFlowJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mermaid: Option<String>,
}

#[derive(Serialize)]
struct DecisionJson<'a> {
    key: &'a StepKey,
    title: &'a str,
    parent: Option<&'a StepKey>,
    sequence: u32,
    depends_on: Vec<&'a StepKey>,
    state: StepState,
    alternatives: &'a [String],
    rationale: &'a str,
    guidance: &'a [String],
    #[serde(flatten)]
    flow: StepFlowJson<'a>,
}

impl<'a> TreeJson<'a> {
    pub(crate) fn new(status: &'a PlanStatus, mermaid: Option<String>) -> Self {
        let plan = &status.plan;
        let decisions = plan.steps().map(|(step, progress)| DecisionJson {
            key: &step.key,
            title: &step.title,
            parent: step.parent.as_ref(),
            sequence: step.sequence,
            depends_on: depends_on(plan.tree(), step),
            state: shown_state(plan, progress, status.interrupted),
            alternatives: &step.alternatives,
            rationale: &step.rationale,
            guidance: &step.guidance,
            flow: StepFlowJson::new(step, Some(progress)),
        });
        Self {
            id: plan.id(),
            root: plan.decision_root_id(),
            decisions: decisions.collect(),
            invariants: plan.tree().strategy().invariants.iter().map(Invariant::record).collect(),
            flow: PlanFlowJson::from(plan),
            mermaid,
        }
    }
}
