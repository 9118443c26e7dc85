//! What a plan in Execute needs next.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Plan, Refusal, StepState, decide::fit_to_land};
use crate::plan::{
    decision::Strategy,
    error::{Error, ErrorKind},
    id::StepKey,
    record::{Failure, Verdict},
};

/// The next thing to do for a plan that is executing.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Next {
    /// Start an attempt of this step.
    Attempt(StepKey),
    /// See whether this step's earlier result still stands.
    Review(StepKey),
    /// Wait for a running step to end, or until this time, when a retry is due.
    Wait(Option<Timestamp>),
    /// Put the results together.
    Assemble,
    /// Have the gate judge the head.
    Judge,
    /// Adopt this strategy, which adds a step to mend what the gate found.
    Repair(Strategy),
    /// Finish the phase.
    Complete,
    /// Stop: nothing more can be done until this is cleared.
    Halt(Arc<Failure>),
}

/// Says what an executing plan needs at the time `now`.
pub(crate) fn next(plan: &Plan, now: Timestamp) -> Next {
    let schedule = &plan.schedule;
    if let Some(request) = plan.approval_request() {
        return if schedule.running > 0 { Next::Wait(None) } else { halt(&request) };
    }
    if let Some(awaited) = plan.spec().target_kind.awaited_work()
        && plan.steps().any(|(step, _)| step.needs_agent())
    {
        return halt(&awaited);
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
    if schedule.running >= plan.settings().jobs {
        return Next::Wait(None);
    }
    match schedule.first_ready(now) {
        Some((key, step)) if step.stage.is_for_review() => Next::Review(key.clone()),
        Some((key, _)) => match over_budget(plan, key) {
            None => Next::Attempt(key.clone()),
            Some(_) if schedule.running > 0 => Next::Wait(None),
            Some(error) => halt(&error),
        },
        None if schedule.running > 0 || schedule.first_due().is_some() => {
            Next::Wait(schedule.first_due())
        }
        None => halt_at_stuck_step(plan),
    }
}

/// Why the step may not start, if it would spend money that the plan no longer has.
fn over_budget(plan: &Plan, key: &StepKey) -> Option<Error> {
    let budget = plan.settings().budget?;
    let spent = plan.usage().and_then(|usage| usage.cost_usd).unwrap_or(0.0);
    let step = plan.tree().get(key.as_str())?;
    if spent < budget || !step.needs_agent() {
        return None;
    }
    let message = format!("step {key} waits: ${spent:.4} is spent, of a budget of ${budget}");
    Some(Error::new(ErrorKind::OverBudget, message))
}

fn halt(error: &Error) -> Next {
    Next::Halt(Arc::new(error.into()))
}

/// Nothing can run, so some step has failed or is blocked. A failure outweighs a block.
fn halt_at_stuck_step(plan: &Plan) -> Next {
    let first = |state| plan.steps().find(|(_, step)| step.state == state);
    let culprit = first(StepState::Failed).or_else(|| first(StepState::Blocked));
    let Some((decision, step, failure)) =
        culprit.and_then(|(decision, step)| Some((decision, step, step.last_failure.as_deref()?)))
    else {
        return halt(&Refusal::Unfinished.into());
    };
    let how = match (step.state, step.failures) {
        (StepState::Blocked, _) => "is blocked".to_owned(),
        (_, 0 | 1) => "failed".to_owned(),
        (_, failures) => format!("failed {failures} times"),
    };
    let message = format!("step {} {how}: {}", decision.key, failure.message);
    Next::Halt(Arc::new(Failure { message, step: Some(decision.key.clone()), ..failure.clone() }))
}
