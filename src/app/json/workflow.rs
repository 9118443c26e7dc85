//! Timers, signals, added steps, children and undo, as several documents show them.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{Plan, PlanId, StepKey, StepProgress, StrategyDecision, app::view::reversed};

/// The fields of a plan.
#[derive(Serialize)]
pub(super) struct PlanFlowJson<'a> {
    wakes_at: Option<Timestamp>,
    awaited_signals: Vec<AwaitedJson<'a>>,
    parent: Option<ParentJson<'a>>,
    undo: Option<UndoJson<'a>>,
}

#[derive(Serialize)]
struct AwaitedJson<'a> {
    step: &'a StepKey,
    name: &'a str,
}

#[derive(Serialize)]
struct ParentJson<'a> {
    id: PlanId,
    step: &'a StepKey,
}

#[derive(Serialize)]
struct UndoJson<'a> {
    cause: Option<&'a str>,
    reversed: usize,
    total: usize,
    step: Option<&'a StepKey>,
}

impl<'a> From<&'a Plan> for PlanFlowJson<'a> {
    fn from(plan: &'a Plan) -> Self {
        let awaited = plan.awaited_signals().into_iter();
        let undo = plan.is_undoing().then(|| UndoJson {
            cause: plan.undo_cause().map(|cause| cause.message.as_str()),
            reversed: reversed(plan),
            total: plan.effects().len(),
            step: plan.effect_to_undo().map(|(_, effect)| &effect.step.key),
        });
        Self {
            wakes_at: plan.wakes_at(),
            awaited_signals: awaited.map(|(step, name)| AwaitedJson { step, name }).collect(),
            parent: plan.parent().map(|parent| ParentJson { id: parent.plan, step: &parent.step }),
            undo,
        }
    }
}

/// The fields of a step.
#[derive(Serialize)]
pub(super) struct StepFlowJson<'a> {
    added_by: Option<&'a StepKey>,
    wait_for: Option<&'a str>,
    due_at: Option<Timestamp>,
    deadline_at: Option<Timestamp>,
    deadline_passed: bool,
    signal: Option<SignalJson<'a>>,
    child: Option<PlanId>,
    skip_reason: Option<&'a str>,
}

#[derive(Serialize)]
struct SignalJson<'a> {
    value: &'a Value,
    key: &'a str,
    sent_at: Timestamp,
}

impl<'a> StepFlowJson<'a> {
    /// A step that has dropped out of its plan has no `progress`.
    pub(super) fn new(step: &'a StrategyDecision, progress: Option<&'a StepProgress>) -> Self {
        let wait = progress.and_then(|progress| progress.wait.as_ref());
        let signal = wait.and_then(|wait| wait.signal.as_deref()).map(|signal| SignalJson {
            value: &signal.value,
            key: &signal.delivery_key,
            sent_at: signal.at,
        });
        Self {
            added_by: step.added_by(),
            wait_for: step.awaits.as_deref(),
            due_at: wait.and_then(|wait| wait.due),
            deadline_at: wait.and_then(|wait| wait.deadline),
            deadline_passed: wait.is_some_and(|wait| wait.expired),
            signal,
            child: progress.and_then(|progress| Some(progress.child.as_ref()?.id)),
            skip_reason: progress.and_then(|progress| progress.skip_reason.as_deref()),
        }
    }
}
