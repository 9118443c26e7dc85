//! Child plans: what a child reports, and what its parent makes of that.

use std::sync::Arc;

use serde_json::Value;

use super::{
    command::StepMove,
    event::Event,
    plan::Plan,
    request::{ChildEnding, ChildReport},
    state::{Phase, State, StepState},
    step::{Child, Stage, Work},
};
use crate::plan::{
    decision::Node,
    error::{Error, ErrorKind},
    id::{PlanId, StepKey},
    json::check_depth,
    record::{Failure, Goal, Outcome, StepResult},
    retry::Retry,
};

impl Plan {
    /// How it has ended, for now or for good. It is `None` while it goes on by itself.
    pub(crate) fn report(&self) -> Option<ChildReport> {
        let is_at_goal = self.phase() == Phase::Apply && self.spec().goal != Goal::Apply;
        let ending = match (self.state(), self.error_details()) {
            (State::Complete | State::Applied, _) => ChildEnding::Finished(self.outputs()),
            (State::Queued, _) if is_at_goal => ChildEnding::Finished(self.outputs()),
            (State::Undone, _) => ChildEnding::Undone(self.undo_cause().cloned().map(Arc::new)),
            (State::Cancelled, _) => ChildEnding::Cancelled,
            (_, Some(why)) if self.is_undoing() => ChildEnding::NotUndone(Arc::new(why.clone())),
            (_, Some(why)) => ChildEnding::Stopped(Arc::new(why.clone())),
            (_, None) => return None,
        };
        Some(ChildReport::new(self.id(), self.stopped_at, ending))
    }

    fn outputs(&self) -> Value {
        let outputs = self.results().map(|(step, it)| (step.key.to_string(), &it.outcome.output));
        outputs.map(|(key, output)| (key, output.clone())).collect()
    }
}

/// The events that a child's report gives. One that nothing waits for gives none.
pub(super) fn take_report(plan: &Plan, report: &ChildReport) -> Vec<Event> {
    let moved = if plan.is_undoing() { move_undo(plan, report) } else { move_step(plan, report) };
    match moved {
        Some(event) => vec![Event::Reported(report.child, report.version), event],
        None => Vec::new(),
    }
}

fn move_step(plan: &Plan, report: &ChildReport) -> Option<Event> {
    let node = *plan.schedule.children.get(&report.child)?;
    let (step, progress) = plan.step_at(node);
    let child = progress.child.as_ref().filter(|child| child.is_open)?;
    let is_new = report.version > child.reported_at;
    let is_awaited = match progress.stage {
        Stage::InChild => true,
        Stage::Failed(Work::Attempt) | Stage::Blocked(Work::Attempt) => is_new,
        _ => false,
    };
    if !is_awaited {
        return None;
    }
    let step_move = match &report.ending {
        ChildEnding::Finished(outputs) => match result_with(plan, node, child, outputs) {
            Ok(result) => StepMove::Finished(Arc::new(result)),
            Err(error) => failed(&step.key, child.id, "is finished, but", &(&error).into()),
        },
        // The child has been asked to try again since it said so.
        ChildEnding::Stopped(why) if !is_new && !why.kind.needs_a_person() => return None,
        ChildEnding::NotUndone(_) if !is_new => return None,
        ChildEnding::Stopped(why) | ChildEnding::NotUndone(why) => {
            failed(&step.key, child.id, "has stopped", why)
        }
        ChildEnding::Cancelled => ended_for_good(&step.key, child.id, "was cancelled", None),
        ChildEnding::Undone(why) => {
            ended_for_good(&step.key, child.id, "was undone", why.as_deref())
        }
    };
    Some(Event::Step(step.key.clone(), step_move))
}

fn result_with(
    plan: &Plan,
    node: Node,
    child: &Child,
    outputs: &Value,
) -> Result<StepResult, Error> {
    check_depth("its outputs", outputs)?;
    let (step, progress) = plan.step_at(node);
    let mut result = StepResult::clone(&child.result);
    result.outcome.output = outputs.clone();
    // It was counted when the child was started.
    result.outcome.usage = None;
    result.identity = StepResult::identity_of_output(step, outputs, progress.result.as_deref());
    plan.schedule.check_result(node, &result)?;
    Ok(result)
}

fn move_undo(plan: &Plan, report: &ChildReport) -> Option<Event> {
    let effect = plan.effects.current().filter(|effect| effect.child == Some(report.child))?;
    let key = &effect.step.key;
    let is_new = report.version > plan.effects.child_reported_at;
    let step_move = match (&report.ending, effect.undo.state) {
        (_, StepState::Pending) => return None,
        (ChildEnding::Undone(_), _) => {
            StepMove::Finished(Arc::new(StepResult::new(Outcome::default())))
        }
        (ChildEnding::NotUndone(why), StepState::Waiting) if is_new => {
            failed(key, report.child, "could not be undone", why)
        }
        // It ended before it was asked, or somebody has cancelled its undo, so it is asked again.
        (ChildEnding::Finished(_) | ChildEnding::Cancelled, StepState::Waiting) => {
            StepMove::Started
        }
        _ => return None,
    };
    Some(Event::Undo(key.clone(), step_move))
}

/// The child can be carried on. If it waits for a person, the step is blocked.
fn failed(step: &StepKey, child: PlanId, what: &str, why: &Failure) -> StepMove {
    let kind = if why.kind.needs_a_person() { ErrorKind::Blocked } else { ErrorKind::Actor };
    let message = format!("its child plan {} {what}: {}", child.short(), why.message);
    let hint = format!("for plan {}, {}", child.short(), why.hint);
    with_no_retry(step, &Error::new(kind, message).with_hint(hint))
}

fn ended_for_good(step: &StepKey, child: PlanId, what: &str, why: Option<&Failure>) -> StepMove {
    let cause = why.map(|why| format!(": {}", why.message)).unwrap_or_default();
    let message = format!("its child plan {} {what}{cause}", child.short());
    let hint = "correct the step, so that it starts a new child";
    with_no_retry(step, &Error::new(ErrorKind::Actor, message).with_hint(hint))
}

/// The child has had its own retries, so the step has none.
fn with_no_retry(step: &StepKey, error: &Error) -> StepMove {
    let failure = Failure { retry: Retry::Never, step: Some(step.clone()), ..Failure::from(error) };
    StepMove::Failed { failure: Arc::new(failure), retry_at: None }
}
