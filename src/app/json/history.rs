//! A plan's report, its log, and the explanation of a step.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    common::{UsageJson, depends_on},
    plan::PlanJson,
    workflow::StepFlowJson,
};
use crate::{
    Event, Finding, PlanId, StepKey, StepState,
    app::{
        plans::{AttemptOutput, LoggedEvent, PlanLog, PlanReport, PlanStatus, StepExplanation},
        view::{Diffstat, FilePatch, added_by, closing_message, shown_state},
    },
};

#[derive(Serialize)]
pub(crate) struct ReportJson<'a> {
    #[serde(flatten)]
    plan: PlanJson<'a>,
    attention: &'a [String],
    markdown: String,
}

impl<'a> From<&'a PlanReport> for ReportJson<'a> {
    fn from(report: &'a PlanReport) -> Self {
        Self {
            plan: PlanJson::from(&report.status),
            attention: &report.attention,
            markdown: report.markdown.join("\n"),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct ExplanationJson<'a> {
    id: PlanId,
    key: &'a StepKey,
    title: &'a str,
    state: Option<StepState>,
    rationale: &'a str,
    guidance: &'a [String],
    depends_on: Vec<&'a StepKey>,
    dependents: Vec<&'a StepKey>,
    added: Vec<&'a StepKey>,
    #[serde(flatten)]
    flow: StepFlowJson<'a>,
    attempts: Vec<AttemptJson<'a>>,
    text: String,
}

#[derive(Serialize)]
struct AttemptJson<'a> {
    number: u32,
    agent: Option<&'a str>,
    started_at: Timestamp,
    seconds: Option<f64>,
    ending: &'a str,
    message: Option<&'a str>,
    guidance: &'a [String],
    changed: Option<&'a Diffstat>,
    usage: Option<UsageJson>,
    summary: Option<&'a str>,
    notes: &'a [String],
    findings: &'a [Finding],
}

impl<'a> ExplanationJson<'a> {
    pub(crate) fn new(status: &'a PlanStatus, explained: &'a StepExplanation) -> Self {
        let StepExplanation { step, stats, lines } = explained;
        let plan = &status.plan;
        let decision = &step.decision;
        let progress = step.progress(plan);
        let state = progress.map(|progress| shown_state(plan, progress, status.interrupted));
        let attempts = step.attempts.iter().map(|attempt| {
            let is_latest = progress.is_some_and(|progress| progress.attempts == attempt.number);
            let (ending, message) = attempt.outcome(is_latest && state == Some(StepState::Running));
            AttemptJson {
                number: attempt.number,
                agent: attempt.agent.as_deref(),
                started_at: attempt.started,
                seconds: attempt.took().map(|took| took.as_secs_f64()),
                ending,
                message,
                guidance: &attempt.decision.guidance,
                changed: attempt.changeset().and_then(|changeset| stats.get(changeset)),
                usage: attempt.usage().map(UsageJson::from),
                summary: attempt.summary(),
                notes: attempt.notes(),
                findings: attempt.review().map_or(&[], |review| &review.findings),
            }
        });
        let mut json = Self {
            id: plan.id(),
            key: &decision.key,
            title: &decision.title,
            state,
            rationale: &decision.rationale,
            guidance: &decision.guidance,
            depends_on: Vec::new(),
            dependents: Vec::new(),
            added: Vec::new(),
            flow: StepFlowJson::new(decision, progress),
            attempts: attempts.collect(),
            text: lines.join("\n"),
        };
        // A step that has dropped out has no place in the graph.
        if progress.is_some() {
            let dependents = plan.tree().dependents(decision.key.as_str());
            json.depends_on = depends_on(plan.tree(), decision);
            json.dependents = dependents.into_iter().map(|step| &step.key).collect();
            json.added = added_by(plan.tree(), decision).into_iter().map(|it| &it.key).collect();
        }
        json
    }
}

#[derive(Serialize)]
pub(crate) struct StatJson<'a> {
    pub files: &'a [FilePatch<'a>],
}

#[derive(Serialize)]
pub(crate) struct LogJson<'a> {
    id: PlanId,
    events: Vec<EventJson<'a>>,
    attempts: &'a [AttemptOutput],
}

#[derive(Serialize)]
struct EventJson<'a> {
    seq: u64,
    at: Timestamp,
    name: &'static str,
    step: Option<&'a StepKey>,
    text: &'a str,
    usage: Option<UsageJson>,
    summary: Option<&'a str>,
}

impl<'a> From<&'a PlanLog> for LogJson<'a> {
    fn from(log: &'a PlanLog) -> Self {
        let events = log.events.iter().map(EventJson::from);
        Self { id: log.id, events: events.collect(), attempts: &log.attempts }
    }
}

impl<'a> From<&'a LoggedEvent> for EventJson<'a> {
    fn from(LoggedEvent { entry, text }: &'a LoggedEvent) -> Self {
        let (usage, summary) = match &entry.event {
            Event::Step(_, step_move) => (step_move.usage(), closing_message(step_move)),
            Event::Spent(usage) => (Some(*usage), None),
            _ => (None, None),
        };
        Self {
            seq: entry.seq,
            at: entry.at,
            name: entry.event.name(),
            step: entry.event.step(),
            text,
            usage: usage.map(UsageJson::from),
            summary,
        }
    }
}
