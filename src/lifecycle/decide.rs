//! Every transition of a plan: the events that a command gives, or why it is refused.

use std::{mem::discriminant, sync::Arc};

use jiff::Timestamp;

use super::{
    children::take_report,
    command::{Command, StepMove},
    draft::Draft,
    event::Event,
    pause::{pause, paused},
    plan::Plan,
    rebase::rebase,
    refusal::Refusal,
    state::{Phase, State, StepState},
    step::{Stage, StepProgress, Work},
};
use crate::plan::{
    decision::{Change, DecisionTree, Delta, StrategyDecision},
    error::{Error, ErrorKind},
    id::{Digest, StepKey},
    record::{Approval, ApprovalPoint, Correction, Edit, Failure, Judgement, OnFailure, Settings},
    retry::Retry,
};

const MAX_RECOVERIES: u32 = 5;

type Decision = Result<Vec<Event>, Refusal>;

/// Decides every transition: the events that `command` gives, or why it is refused.
///
/// A harmless repeat, such as cancelling a cancelled plan, gives no events.
pub fn decide(plan: &Plan, command: Command) -> Decision {
    let mut events = match (plan.state(), command) {
        (_, Command::Delivered) if plan.outbox().is_empty() => Vec::new(),
        (_, Command::Delivered) => vec![Event::Delivered],
        (_, Command::Signal(signal)) if plan.has_signal(&signal.delivery_key) => Vec::new(),
        (_, Command::Correct(correction, _)) if plan.has_taken(&correction) => Vec::new(),
        (_, Command::Approve(Some(subject))) if plan.has_just_granted(&subject) => Vec::new(),
        (State::Cancelled, Command::Cancel) | (State::Undone, Command::Undo) => Vec::new(),
        (State::Applied | State::Complete, Command::Resume) => Vec::new(),
        (State::Cancelled | State::Complete, Command::Undo) => begin_undo(plan),
        (state @ (State::Applied | State::Cancelled | State::Undone), _) => {
            return Err(Refusal::Finished(state));
        }
        (_, command) => in_any_phase(plan, command)?,
    };
    for event in &mut events {
        event.make_readable()?;
    }
    Ok(events)
}

/// What a person or an owner may ask of a plan that has not ended for good.
fn in_any_phase(plan: &Plan, command: Command) -> Decision {
    let state = plan.state();
    match command {
        Command::Start(needed) if needed != plan.phase() => wrong_phase(plan, needed),
        Command::Start(phase) => {
            only_if(state == State::Queued, Refusal::NotQueued(state), Event::Started(phase))
        }
        Command::Cancel
        | Command::Undo
        | Command::Configure { .. }
        | Command::Correct(..)
        | Command::BeginPause
        | Command::Pause
        | Command::Rebase(_)
            if plan.is_applying() =>
        {
            Err(Refusal::Applying)
        }
        Command::Correct(..) | Command::Signal(_) | Command::Rebase(_) if plan.is_undoing() => {
            Err(Refusal::Undoing)
        }
        Command::Correct(correction, tree) => correct(plan, correction, &tree),
        // A complete plan can only be corrected.
        _ if state == State::Complete => Err(Refusal::Finished(state)),
        Command::Cancel => Ok(vec![Event::Cancelled]),
        Command::BeginPause if state == State::Processing => Ok(paused(plan)),
        Command::BeginPause | Command::Pause => Ok(pause(plan)),
        Command::Rebase(tip) => rebase(plan, tip),
        Command::Push(push) => offer(plan, Event::Pushing(push)),
        Command::Publish(url) => offer(plan, Event::Published(url)),
        Command::Signal(signal) => Ok(vec![Event::Signalled(signal)]),
        Command::Report(report) => Ok(take_report(plan, &report)),
        Command::Wake => only_if(plan.is_asleep(), Refusal::NotAsleep, Event::Woke),
        Command::Undo if !plan.is_undoing() => Ok(begin_undo(plan)),
        Command::Undo if plan.error_details().is_some() => Ok(vec![Event::Resumed]),
        Command::Retry(version) if state == State::Errored && plan.stopped_at <= version => {
            Ok(vec![Event::Resumed])
        }
        Command::Undo | Command::Retry(_) => Ok(Vec::new()),
        Command::Approve(None) if plan.approvals.is_fresh => Ok(Vec::new()),
        Command::Approve(shown) => Ok(approve(plan, awaited(plan, shown)?)),
        Command::Reject(shown, why) => reject(plan, awaited(plan, shown)?, why),
        Command::Resume if state == State::Queued && !has_retries_to_renew(plan) => Ok(Vec::new()),
        Command::Resume => Ok(vec![Event::Resumed]),
        Command::Configure { .. } if state != State::Queued => Err(Refusal::NotQueued(state)),
        Command::Configure { goal, settings, gated } => {
            check_new_settings(plan, &settings)?;
            Ok(vec![Event::Configured { goal, settings, gated }])
        }
        _ if state != State::Processing => Err(Refusal::NotProcessing(state)),
        command => while_processing(plan, command),
    }
}

/// What only the plan's owner does, once it has started a phase.
fn while_processing(plan: &Plan, command: Command) -> Decision {
    let phase = plan.phase();
    let is_idle = plan.is_idle();
    match command {
        Command::Halt(failure) => Ok(vec![Event::Halted(phase, failure)]),
        Command::Suspend => Ok(vec![Event::Suspended]),
        Command::Spend(usage) => Ok(vec![Event::Spent(usage)]),
        Command::Recover if plan.fruitless_recoveries < MAX_RECOVERIES => {
            Ok(vec![Event::Recovered])
        }
        Command::Recover => Ok(vec![Event::Halted(phase, keeps_crashing())]),
        Command::Defer(until) if phase != Phase::Apply => {
            only_if(is_idle, Refusal::Unfinished, Event::Deferred(until))
        }
        Command::Sleep(_) if phase == Phase::Execute && !is_idle => Err(Refusal::Unfinished),
        Command::Sleep(until) if phase == Phase::Execute => {
            let halted = plan.stuck_failure().map(|failure| Event::Halted(phase, failure));
            Ok(halted.into_iter().chain([Event::Slept(until)]).collect())
        }
        command if plan.is_undoing() => while_undoing(plan, command),
        Command::UndoStep(_) => Err(Refusal::UndoOutOfTurn),
        Command::Decide(tree) if phase != Phase::Apply && plan.decision_root_id().is_none() => {
            Ok(vec![Event::Decided(tree)])
        }
        Command::Decide(tree) if phase != Phase::Apply => {
            only_if(is_idle, Refusal::Unfinished, Event::Replanned(delta_to(plan, &tree)?))
        }
        command if phase == Phase::Strategize => in_strategize(plan, &command),
        command if goes_forward(&command) && plan.approval().is_some() => Err(Refusal::Unapproved),
        command if phase == Phase::Execute => in_execute(plan, command),
        command => in_apply(plan, command),
    }
}

/// The owner must first stop the steps that a live correction reaches.
fn correct(plan: &Plan, correction: Arc<Correction>, tree: &Arc<DecisionTree>) -> Decision {
    if correction.is_live {
        if plan.state() != State::Processing {
            return Err(Refusal::NotProcessing(plan.state()));
        }
        if let Some(step) = plan.running_steps_reached_by(tree).pop() {
            return Err(Refusal::StepOutOfTurn(step));
        }
    }
    Ok(vec![Event::Corrected(correction, Change::Delta(delta_to(plan, tree)?))])
}

/// A pull request may hold only what Apply could land.
fn offer(plan: &Plan, event: Event) -> Decision {
    if plan.phase() != Phase::Apply {
        return wrong_phase(plan, Phase::Apply);
    }
    if plan.approval().is_some() {
        return Err(Refusal::Unapproved);
    }
    only_if(plan.state() == State::Queued, Refusal::NotQueued(plan.state()), event)
}

fn delta_to(plan: &Plan, tree: &DecisionTree) -> Result<Arc<Delta>, Refusal> {
    if tree.decisions().is_empty() {
        return Err(Refusal::NoDecisions);
    }
    Ok(Arc::new(Delta::between(plan.tree(), tree)))
}

fn begin_undo(plan: &Plan) -> Vec<Event> {
    let is_automatic = plan.settings().on_failure == OnFailure::Undo && plan.schedule.failed > 0;
    let began = Event::UndoBegan(if is_automatic { plan.stuck_failure() } else { None });
    if plan.effects().is_empty() { vec![began, Event::Undone] } else { vec![began] }
}

fn while_undoing(plan: &Plan, command: Command) -> Decision {
    let (effect, mut step_move) = match (plan.effects.current(), command) {
        (None, Command::Complete) => return Ok(vec![Event::Undone]),
        (Some(effect), Command::UndoStep(step_move)) => (effect, step_move),
        _ => return Err(Refusal::Undoing),
    };
    limit_retries(plan, &effect.step, &effect.undo, &mut step_move);
    let needed = match step_move {
        StepMove::Started => StepState::Pending,
        StepMove::Finished(_) | StepMove::Failed { .. } | StepMove::Checkpointed(_) => {
            StepState::Running
        }
        _ => return Err(Refusal::UndoOutOfTurn),
    };
    let event = Event::Undo(effect.step.key.clone(), step_move);
    only_if(effect.undo.state == needed, Refusal::UndoOutOfTurn, event)
}

fn in_strategize(plan: &Plan, command: &Command) -> Decision {
    match command {
        Command::Complete => {
            let has_decided = plan.decision_root_id().is_some();
            only_if(has_decided, Refusal::NoDecisions, Event::Completed(Phase::Strategize))
        }
        Command::Intend => wrong_phase(plan, Phase::Apply),
        _ => wrong_phase(plan, Phase::Execute),
    }
}

fn in_execute(plan: &Plan, command: Command) -> Decision {
    match command {
        Command::Preflight(verdict) => Ok(vec![Event::Preflighted(verdict)]),
        Command::Step(key, step_move) => move_step(plan, key, step_move),
        Command::Assemble(head) => {
            only_if(plan.schedule.is_settled(), Refusal::Unfinished, Event::Assembled(head))
        }
        Command::Judge(verdict) => {
            let head = plan.head().ok_or(Refusal::Unfinished)?;
            Ok(vec![Event::Judged(head.digest.clone(), verdict)])
        }
        Command::Review(review) => {
            let event = Event::Reviewed(plan.review_subject(), review);
            only_if(plan.needs_review(), Refusal::NothingToReview, event)
        }
        Command::Retarget(tip) => Ok(vec![Event::Retargeted(tip)]),
        Command::Complete => {
            fit_to_land(plan)?;
            Ok(vec![Event::Completed(Phase::Execute)])
        }
        _ => wrong_phase(plan, Phase::Apply),
    }
}

fn in_apply(plan: &Plan, command: Command) -> Decision {
    match command {
        Command::Retarget(tip) => Ok(vec![Event::Retargeted(tip)]),
        Command::Intend => Ok(vec![Event::Intended]),
        Command::Complete => Ok(vec![Event::Completed(Phase::Apply)]),
        _ => wrong_phase(plan, Phase::Execute),
    }
}

/// Whether a command starts new work, which an awaited approval forbids.
fn goes_forward(command: &Command) -> bool {
    matches!(
        command,
        Command::Step(_, StepMove::Started | StepMove::Rechecking)
            | Command::Assemble(_)
            | Command::Intend
            | Command::Complete
    )
}

/// A plan that was interrupted or woken is queued, yet may have failed or blocked steps.
fn has_retries_to_renew(plan: &Plan) -> bool {
    (plan.was_suspended() || plan.woken) && plan.has_stuck_steps()
}

fn only_if(allowed: bool, refusal: Refusal, event: Event) -> Decision {
    if allowed { Ok(vec![event]) } else { Err(refusal) }
}

fn wrong_phase(plan: &Plan, needed: Phase) -> Decision {
    Err(Refusal::WrongPhase { needed, actual: plan.phase() })
}

fn keeps_crashing() -> Arc<Failure> {
    let message =
        format!("its owner has died after each of {MAX_RECOVERIES} recoveries, with no new result");
    let error = Error::new(ErrorKind::Environment, message)
        .with_hint("find out what kills it, then resume the plan");
    Arc::new(Failure::from(&error))
}

/// What a person may now answer: what the plan has asked about, or the work that is ready to apply.
fn awaited(plan: &Plan, shown: Option<Digest>) -> Result<Approval, Refusal> {
    if plan.rejection().is_some() {
        return Err(Refusal::Rejected);
    }
    let has_asked = plan.error_details().is_some_and(|why| why.kind == ErrorKind::Approval);
    let is_ready = plan.phase() == Phase::Apply && plan.state() == State::Queued;
    let approval = match plan.approval() {
        Some(approval) if has_asked || is_ready => approval,
        // The plan has stopped at a blocked step, which asks as much.
        Some(approval) if approval.point == ApprovalPoint::Review && approval.step.is_some() => {
            approval
        }
        _ => return Err(Refusal::NothingToApprove),
    };
    if shown.is_some_and(|shown| shown != approval.subject) {
        return Err(Refusal::NotWhatWasShown);
    }
    Ok(approval)
}

fn approve(plan: &Plan, approval: Approval) -> Vec<Event> {
    let mut events = Vec::new();
    if let Some(key) = &approval.step
        && let Some(result) = plan.step(key.as_str()).and_then(StepProgress::disputed_result)
    {
        events.push(Event::Step(key.clone(), StepMove::Overruled(Arc::new(result))));
    }
    events.push(Event::Approved(approval));
    events
}

fn reject(plan: &Plan, approval: Approval, why: String) -> Decision {
    if why.trim().is_empty() {
        return Err(Refusal::NoReason);
    }
    if let Some(step) = approval.step {
        let tree = plan
            .with_step_rejected(&step, &why)
            .map_err(|_| Refusal::StepOutOfTurn(step.clone()))?;
        let correction = Correction::from(Edit::Reject { step, why });
        return decide(plan, Command::Correct(Arc::new(correction), Arc::new(tree)));
    }
    if !plan.repairs_on_rejecting(&approval) {
        return Ok(vec![Event::Rejected(approval, why)]);
    }
    let strategy = match plan.objection() {
        Some(review) if approval.point == ApprovalPoint::Review => {
            plan.with_repair_of_findings(review, Some(&why))
        }
        _ => plan.with_repair_of_tests(&why),
    };
    let tree = DecisionTree::new(strategy).map_err(|_| Refusal::NoRoomForRepair)?;
    Ok(vec![Event::Rejected(approval, why), Event::Replanned(delta_to(plan, &tree)?)])
}

fn check_new_settings(plan: &Plan, new: &Settings) -> Result<(), Refusal> {
    let old = plan.settings();
    if old.read_only != new.read_only {
        return Err(Refusal::ReadOnlyIsFixed);
    }
    if !old.approve.is_subset(&new.approve) {
        return Err(Refusal::ApprovalIsFixed);
    }
    Ok(())
}

/// The only way out of Execute, and so the only way into Apply.
pub(super) fn fit_to_land(plan: &Plan) -> Result<(), Refusal> {
    let head = plan.head().ok_or(Refusal::Unfinished)?;
    let is_unchanged =
        head.revision.as_ref().zip(plan.base()).is_some_and(|(head, base)| head.tree == base.tree);
    if is_unchanged && plan.applies() && !plan.settings().allow_empty {
        return Err(Refusal::NoChange);
    }
    let has_passed = plan.verdict().is_some_and(|verdict| verdict.judgement() == Judgement::Passed);
    if plan.is_gated() && !has_passed {
        return Err(Refusal::NotPassed);
    }
    if plan.needs_review() || plan.objection().is_some() {
        return Err(Refusal::NotReviewed);
    }
    Ok(())
}

fn move_step(plan: &Plan, key: StepKey, mut step_move: StepMove) -> Decision {
    let schedule = &plan.schedule;
    let node = schedule.step_node(key.as_str()).ok_or_else(|| Refusal::UnknownStep(key.clone()))?;
    let step = &schedule.steps[node];
    let may_start = schedule.is_ready(node) && schedule.running < plan.settings().jobs;
    let running = match step.stage {
        Stage::Running(work) | Stage::Stale(work) => Some(work),
        _ => None,
    };
    limit_retries(plan, plan.step_at(node).0, step, &mut step_move);
    let needed = || schedule.preparation(node, Timestamp::MAX);
    let needs_attempt = matches!(step.stage, Stage::Pending(Work::Attempt) | Stage::Waiting);
    let allowed = match &step_move {
        StepMove::Started => may_start && needs_attempt,
        StepMove::Rechecking => may_start && step.stage == Stage::Pending(Work::Recheck),
        StepMove::Failed { failure, .. } if failure.review.is_some() => {
            running.is_some() && matches!(step.draft, Some(Draft::Submitted(_)))
        }
        StepMove::Withdrawn | StepMove::Interrupted | StepMove::Failed { .. } => running.is_some(),
        StepMove::Submitted(_)
        | StepMove::Finished(_)
        | StepMove::Stopped(_)
        | StepMove::Checkpointed(_) => running == Some(Work::Attempt),
        // Only an approval gives this.
        StepMove::Overruled(_) => false,
        StepMove::Delegated { .. } => step.stage == Stage::Running(Work::Attempt),
        StepMove::Kept | StepMove::Replayed(_) | StepMove::Outdated(_) => {
            running == Some(Work::Recheck)
        }
        StepMove::Received(_) | StepMove::Expired => needed().as_ref() == Some(&step_move),
        StepMove::Bypassed(_) | StepMove::Armed { .. } => {
            needed().is_some_and(|needed| discriminant(&needed) == discriminant(&step_move))
        }
        StepMove::Conflicted { met, .. } => {
            let is_earlier = |key: &StepKey| {
                schedule
                    .step_node(key.as_str())
                    .is_some_and(|met| schedule.tree.precedes(met, node))
            };
            step.stage == Stage::Done && !met.is_empty() && met.iter().all(is_earlier)
        }
    };
    if allowed && let StepMove::Finished(result) | StepMove::Replayed(result) = &step_move {
        schedule.check_result(node, result).map_err(|why| Refusal::CannotAdd(why.to_string()))?;
    }
    only_if(allowed, Refusal::StepOutOfTurn(key.clone()), Event::Step(key, step_move))
}

/// The plan's own policy is the ceiling, whatever a host's recovery asks for.
fn limit_retries(
    plan: &Plan,
    step: &StrategyDecision,
    progress: &StepProgress,
    step_move: &mut StepMove,
) {
    let StepMove::Failed { failure, retry_at } = step_move else { return };
    if let Retry::Postponed(wait) = failure.retry
        && progress.postponed.saturating_add(wait) > plan.settings().max_wait
    {
        Arc::make_mut(failure).block_for_waiting_too_long();
    }
    let policy = plan.retry_policy(step);
    progress.limit_rounds(failure, plan.settings());
    progress.limit_going_on(failure, &policy);
    let has_retry = policy.allows(progress.failures + 1, failure.retry);
    if !has_retry || failure.kind == ErrorKind::Blocked {
        *retry_at = None;
    }
}
