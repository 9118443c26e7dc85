//! The transition table.

use std::sync::Arc;

use super::{
    Command as Do, Event,
    Phase::{self, Apply, Execute, Strategize},
    Plan, Refusal,
    State::{Applied, Cancelled, Complete, Errored, Processing, Queued, Waiting},
    StepMove, StepState,
};
use crate::plan::{
    decision::DecisionTree,
    error::{Error, ErrorKind},
    id::{Digest, StepKey},
    record::{Approval, Edit, Failure, Judgement, Settings},
    retry::Retry,
};

const MAX_RECOVERIES: u32 = 5;

type Decision = Result<Vec<Event>, Refusal>;

/// Decides every transition: the events that `command` gives, or why it is refused.
///
/// A harmless repeat, such as cancelling a cancelled plan, gives no events.
#[rustfmt::skip] // One row of the table to a line.
pub fn decide(plan: &Plan, command: Do) -> Decision {
    let (phase, state) = (plan.phase(), plan.state());
    match (phase, state, command) {
        (_, Queued, Do::Resume) if plan.was_suspended() && has_given_up_a_step(plan) => Ok(vec![Event::Resumed]),
        (_, Cancelled, Do::Cancel) | (_, Applied | Complete | Queued, Do::Resume) => Ok(vec![]),
        (_, Applied | Cancelled, _) => Err(Refusal::Finished(state)),
        (_, _, Do::Start(needed)) if needed != phase => Err(Refusal::WrongPhase { needed, actual: phase }),
        (_, Queued, Do::Start(_)) => Ok(vec![Event::Started(phase)]),
        (_, _, Do::Start(_)) => Err(Refusal::NotQueued(state)),
        (_, _, Do::Cancel | Do::Configure { .. } | Do::Correct(..)) if plan.is_applying() => Err(Refusal::Applying),
        (_, _, Do::Correct(correction, tree)) => Ok(vec![Event::Corrected(correction, tree)]),
        (_, Complete, _) => Err(Refusal::Finished(state)),
        (_, _, Do::Cancel) => Ok(vec![Event::Cancelled]),
        (_, _, Do::Approve(None)) if plan.approvals.is_fresh => Ok(vec![]),
        (_, _, Do::Approve(shown)) => Ok(vec![Event::Approved(awaited(plan, shown)?)]),
        (_, _, Do::Reject(shown, why)) => reject(plan, awaited(plan, shown)?, why),
        (_, Processing | Waiting | Errored, Do::Resume) => Ok(vec![Event::Resumed]),
        (_, Queued, Do::Configure { goal, settings, gated }) => may_become(plan, &settings).map(|()| vec![Event::Configured { goal, settings, gated }]),
        (_, _, Do::Configure { .. }) => Err(Refusal::NotQueued(state)),
        (_, Queued | Waiting | Errored, _) => Err(Refusal::NotProcessing(state)),

        (_, Processing, Do::Halt(failure)) => Ok(vec![Event::Halted(phase, failure)]),
        (_, Processing, Do::Suspend) => Ok(vec![Event::Suspended]),
        (_, Processing, Do::Spend(usage)) => Ok(vec![Event::Spent(usage)]),
        (_, Processing, Do::Recover) if plan.fruitless_recoveries < MAX_RECOVERIES => Ok(vec![Event::Recovered]),
        (_, Processing, Do::Recover) => Ok(vec![Event::Halted(phase, keeps_crashing())]),

        (Strategize | Execute, _, Do::Decide(tree)) => only_if(plan.board.running == 0, Refusal::Unfinished, Event::Decided(tree)),
        (Strategize | Execute, _, Do::Defer(until)) => only_if(plan.board.running == 0, Refusal::Unfinished, Event::Deferred(until)),
        (Strategize, _, Do::Complete) => only_if(plan.decision_root_id().is_some(), Refusal::NoDecisions, Event::Completed(phase)),

        (Execute | Apply, _, Do::Step(_, StepMove::Started | StepMove::Reviewing) | Do::Assemble(_) | Do::Intend | Do::Complete)
            if plan.approval().is_some() => Err(Refusal::Unapproved),
        (Execute, _, Do::Preflight(verdict)) => Ok(vec![Event::Preflighted(verdict)]),
        (Execute, _, Do::Step(key, step_move)) => move_step(plan, key, step_move),
        (Execute, _, Do::Assemble(head)) => only_if(plan.board.is_settled(), Refusal::Unfinished, Event::Assembled(head)),
        (Execute, _, Do::Judge(verdict)) => Ok(vec![Event::Judged(plan.head().ok_or(Refusal::Unfinished)?.digest.clone(), verdict)]),
        (Execute, _, Do::Complete) => fit_to_land(plan).map(|()| vec![Event::Completed(phase)]),
        (Execute | Apply, _, Do::Retarget(tip)) => Ok(vec![Event::Retargeted(tip)]),

        (Apply, _, Do::Intend) => Ok(vec![Event::Intended]),
        (Apply, _, Do::Complete) => Ok(vec![Event::Completed(phase)]),

        (_, _, Do::Intend) => wrong_phase(plan, Apply),
        (_, _, Do::Decide(_) | Do::Defer(_) | Do::Preflight(_) | Do::Step(..) | Do::Assemble(_) | Do::Judge(_) | Do::Retarget(_)) => wrong_phase(plan, Execute),
    }
}

fn has_given_up_a_step(plan: &Plan) -> bool {
    plan.steps().any(|(_, step)| matches!(step.state, StepState::Failed | StepState::Blocked))
}

fn only_if(allowed: bool, refusal: Refusal, event: Event) -> Decision {
    if allowed { Ok(vec![event]) } else { Err(refusal) }
}

fn keeps_crashing() -> Arc<Failure> {
    let message =
        format!("its owner has died after each of {MAX_RECOVERIES} recoveries, with no new result");
    let error = Error::new(ErrorKind::Environment, message)
        .with_hint("find out what kills it, then resume the plan");
    Arc::new(Failure::from(&error))
}

/// What a person may now answer: what the plan has shown, or the work that is ready to apply.
fn awaited(plan: &Plan, shown: Option<Digest>) -> Result<Approval, Refusal> {
    let has_shown = plan.error_details().is_some_and(|why| why.kind == ErrorKind::Approval);
    let is_ready = (plan.phase(), plan.state()) == (Apply, Queued);
    match plan.approval().filter(|_| has_shown || is_ready) {
        _ if plan.rejection().is_some() => Err(Refusal::Rejected),
        None => Err(Refusal::NothingToApprove),
        Some(now) if shown.is_some_and(|shown| shown != now.subject) => {
            Err(Refusal::NotWhatWasShown)
        }
        Some(now) => Ok(now),
    }
}

fn reject(plan: &Plan, approval: Approval, why: String) -> Decision {
    match approval.step {
        _ if why.trim().is_empty() => Err(Refusal::NoReason),
        None if plan.repairs_on_rejecting(&approval) => {
            let tree = DecisionTree::new(plan.with_repair_of_tests(&why));
            let tree = tree.map_err(|_| Refusal::NoRoomForRepair)?;
            Ok(vec![Event::Rejected(approval, why), Event::Decided(Arc::new(tree))])
        }
        None => Ok(vec![Event::Rejected(approval, why)]),
        Some(step) => {
            let again = plan.correct(Edit::Reject { step: step.clone(), why }.into());
            decide(plan, again.map_err(|_| Refusal::StepOutOfTurn(step))?)
        }
    }
}

fn may_become(plan: &Plan, settings: &Settings) -> Result<(), Refusal> {
    match plan.settings() {
        old if old.read_only != settings.read_only => Err(Refusal::ReadOnlyIsFixed),
        old if !old.approve.is_subset(&settings.approve) => Err(Refusal::ApprovalIsFixed),
        _ => Ok(()),
    }
}

fn wrong_phase(plan: &Plan, needed: Phase) -> Decision {
    Err(Refusal::WrongPhase { needed, actual: plan.phase() })
}

/// The only way out of Execute, and so the only way into Apply.
pub(super) fn fit_to_land(plan: &Plan) -> Result<(), Refusal> {
    let head = plan.head().ok_or(Refusal::Unfinished)?;
    let unchanged =
        head.revision.as_ref().zip(plan.base()).is_some_and(|(head, base)| head.tree == base.tree);
    if unchanged && plan.applies() && !plan.settings().allow_empty {
        return Err(Refusal::NoChange);
    }
    let passed = plan.verdict().is_some_and(|verdict| verdict.judgement() == Judgement::Passed);
    if plan.is_gated() && !passed { Err(Refusal::NotPassed) } else { Ok(()) }
}

fn move_step(plan: &Plan, key: StepKey, mut step_move: StepMove) -> Decision {
    let board = &plan.board;
    let node = board.step_node(key.as_str()).ok_or_else(|| Refusal::UnknownStep(key.clone()))?;
    let step = &board.steps[node];
    let may_start = board.is_ready(node) && board.running < plan.settings().jobs;
    let running = step.state == StepState::Running;
    let allowed = match &mut step_move {
        StepMove::Started => may_start && !step.may_stand,
        StepMove::Reviewing => may_start && step.may_stand,
        StepMove::Withdrawn => running,
        StepMove::Finished(_) => running && !step.may_stand,
        StepMove::Kept | StepMove::Replayed(_) | StepMove::Outdated(_) => running && step.may_stand,
        StepMove::Failed { failure, retry_at } => {
            if let Retry::Postponed(wait) = failure.retry
                && step.postponed.saturating_add(wait) > plan.settings().max_wait
            {
                Arc::make_mut(failure).block_for_waiting_too_long();
            }
            // The plan's own policy is the ceiling, whatever a host's recovery asks for.
            let within_policy = plan.retry_policy(&key).allows(step.failures + 1, failure.retry);
            *retry_at = retry_at.filter(|_| within_policy && failure.kind != ErrorKind::Blocked);
            running
        }
        StepMove::Conflicted { met, .. } => {
            let is_earlier = |key: &StepKey| {
                board.step_node(key.as_str()).is_some_and(|met| board.tree.precedes(met, node))
            };
            step.state == StepState::Done && !met.is_empty() && met.iter().all(is_earlier)
        }
    };
    only_if(allowed, Refusal::StepOutOfTurn(key.clone()), Event::Step(key, step_move))
}
