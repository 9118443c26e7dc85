//! What a plan in Execute needs next.

use std::{fmt::Display, sync::Arc};

use jiff::Timestamp;

use super::{Plan, Refusal, StepMove, StepState, decide::fit_to_land};
use crate::plan::{
    decision::Strategy,
    error::{Error, ErrorKind},
    id::StepKey,
    record::{Failure, OnFailure, Verdict},
};

/// The next thing to do for a plan that is executing.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Next {
    /// Make this move, which takes no actor: skip the step, begin its wait, or end that.
    Move(StepKey, StepMove),
    /// Start an attempt of this step.
    Attempt(StepKey),
    /// See whether this step's earlier result still stands.
    Recheck(StepKey),
    /// Wait for a running step to end, or until this time, when a timer, a deadline or a retry is due.
    Wait(Option<Timestamp>),
    /// Nothing is running. Wait for a signal or a child plan, or until this time.
    Sleep(Option<Timestamp>),
    /// Stop the running steps and begin to undo the plan, since a step has failed for good.
    BeginUndo,
    /// Start to reverse the latest effect that still stands, which is this step's.
    Undo(StepKey),
    /// Put the results together.
    Assemble,
    /// Have the gate judge the head.
    Judge,
    /// Have the reviewer read the plan's whole change.
    ReviewPlan,
    /// Adopt this strategy, which adds a step to mend what the gate or the reviewer found.
    Repair(Strategy),
    /// Finish the phase.
    Complete,
    /// Stop: nothing more can be done until this is cleared.
    Halt(Arc<Failure>),
}

/// Says what an executing plan needs at the time `now`.
pub fn next(plan: &Plan, now: Timestamp) -> Next {
    let schedule = &plan.schedule;
    if plan.is_paused() {
        let paused = Next::Halt(Arc::new(Failure::paused()));
        return if plan.is_idle() { paused } else { Next::Wait(None) };
    }
    if plan.is_undoing() {
        return next_in_undo(plan, now);
    }
    if schedule.failed > 0 && plan.settings().on_failure == OnFailure::Undo {
        return Next::BeginUndo;
    }
    if let Some(request) = plan.approval_request() {
        return if schedule.running > 0 { Next::Wait(None) } else { halt(&request) };
    }
    if let Some(awaited) = plan.spec().target_kind.awaited_work()
        && plan.steps().any(|(step, _)| step.needs_agent())
    {
        return halt(&awaited);
    }
    if plan.needs_review() {
        return over_budget(plan, "the review").map_or(Next::ReviewPlan, |error| halt(&error));
    }
    if let Some(review) = plan.objection_to_repair() {
        return Next::Repair(plan.with_repair_of_findings(review, None));
    }
    if schedule.is_settled() {
        return match (fit_to_land(plan), plan.verdict()) {
            (Ok(()), _) => Next::Complete,
            (Err(Refusal::Unfinished), _) => Next::Assemble,
            (Err(Refusal::NotPassed), None) => Next::Judge,
            (Err(Refusal::NotPassed), Some(verdict)) if plan.may_repair(verdict) => {
                Next::Repair(plan.with_repair(verdict))
            }
            (Err(refusal), verdict) => {
                halt(&verdict.and_then(Verdict::to_error).unwrap_or(refusal.into()))
            }
        };
    }
    let queue = &schedule.queue;
    if let Some(node) = queue.first_to_prepare(now)
        && let Some(step_move) = schedule.preparation(node, now)
    {
        return Next::Move(plan.step_at(node).0.key.clone(), step_move);
    }
    if schedule.running >= plan.settings().jobs {
        return Next::Wait(queue.first_deadline());
    }
    let due = queue.first_due();
    match queue.first_to_run(now).map(|node| plan.step_at(node)) {
        Some((step, progress)) if progress.stage.is_for_recheck() => {
            Next::Recheck(step.key.clone())
        }
        Some((step, _)) if !step.needs_agent() => Next::Attempt(step.key.clone()),
        Some((step, _)) => match over_budget(plan, format_args!("step {}", step.key)) {
            None => Next::Attempt(step.key.clone()),
            Some(_) if schedule.running > 0 => Next::Wait(None),
            Some(error) => halt(&error),
        },
        None if schedule.running > 0 => Next::Wait(due),
        None if due.is_some() || schedule.waiting > 0 => Next::Sleep(due),
        None => halt_at_stuck_step(plan),
    }
}

fn next_in_undo(plan: &Plan, now: Timestamp) -> Next {
    let Some(effect) = plan.effects.current() else { return Next::Complete };
    match (effect.undo.state, effect.undo.retry_at) {
        (StepState::Pending, Some(due)) if due > now => Next::Sleep(Some(due)),
        (StepState::Pending, _) => Next::Undo(effect.step.key.clone()),
        (StepState::Running, _) => Next::Wait(None),
        (StepState::Waiting, _) => Next::Sleep(None),
        _ => halt_at_stuck_step(plan),
    }
}

/// Why `work` for an agent may not start, if the plan has no money left.
fn over_budget(plan: &Plan, work: impl Display) -> Option<Error> {
    let budget = plan.settings().budget?;
    let spent = plan.usage().and_then(|usage| usage.cost_usd).unwrap_or(0.0);
    if spent < budget {
        return None;
    }
    let message = format!("{work} waits: ${spent:.4} is spent, of a budget of ${budget}");
    Some(Error::new(ErrorKind::OverBudget, message))
}

fn halt(error: &Error) -> Next {
    Next::Halt(Arc::new(error.into()))
}

/// Nothing can run, so some step has failed or is blocked.
fn halt_at_stuck_step(plan: &Plan) -> Next {
    plan.stuck_failure().map_or_else(|| halt(&Refusal::Unfinished.into()), Next::Halt)
}
