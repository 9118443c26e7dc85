//! What holds for every plan, whatever has been asked of it.

use crate::{
    lifecycle::{Phase, Plan, State, StepProgress, StepState},
    plan::{
        decision::StrategyDecision,
        error::{Error, ErrorKind, Result},
    },
};

/// Whether a rule is broken, and what is wrong if so.
type Breach = (bool, &'static str);

/// Fails if `plan` is in a state that the lifecycle forbids, and says which rule is broken.
///
/// The rules hold after every command. For example, a step is done only if all that it needs is done or
/// skipped and its conditions hold, and an undo goes from the latest effect to the first.
pub fn check_invariants(plan: &Plan) -> Result<()> {
    check("the plan", of_plan(plan))?;
    check("the undo", of_undo(plan))?;
    plan.steps().try_for_each(|(step, progress)| {
        check(&format!("step {}", step.key), of_step(plan, step, progress))
    })
}

fn check(subject: &str, breaches: Vec<Breach>) -> Result<()> {
    match breaches.into_iter().find(|(is_broken, _)| *is_broken) {
        Some((_, fault)) => Err(Error::new(ErrorKind::Plan, format!("{subject} {fault}"))),
        None => Ok(()),
    }
}

fn is_settled(step: &StepProgress) -> bool {
    matches!(step.state, StepState::Done | StepState::Skipped)
}

fn of_plan(plan: &Plan) -> Vec<Breach> {
    let state = plan.state();
    let running = plan.steps().filter(|(_, step)| step.state == StepState::Running).count();
    let is_executing = plan.phase() == Phase::Execute && state == State::Processing;
    let is_stuck = matches!(state, State::Errored | State::Waiting);
    let has_finished_work = state == State::Complete || plan.phase() == Phase::Apply;
    let has_open_steps = plan.steps().any(|(_, step)| !is_settled(step));
    let has_open_child = plan.steps().any(|(_, step)| step.open_child().is_some());
    vec![
        (running > plan.settings().jobs, "runs more steps than it has jobs"),
        (running > 0 && !is_executing, "runs a step while it is not executing"),
        (is_stuck && plan.error_details().is_none(), "has stopped and does not say why"),
        (!is_stuck && plan.error_details().is_some(), "has an error and has not stopped"),
        (state == State::Sleeping && !plan.is_asleep(), "is sleeping and cannot be woken"),
        (plan.is_asleep() && state != State::Sleeping && !is_stuck, "is asleep in a wrong state"),
        (state == State::Applied && plan.phase() != Phase::Apply, "is applied outside Apply"),
        (has_finished_work && plan.head().is_none(), "is past Execute with no head"),
        (plan.head().is_some() && has_open_steps, "has a head while a step is unfinished"),
        (state.is_finished() && has_open_child, "has ended while a child may still run"),
    ]
}

fn of_undo(plan: &Plan) -> Vec<Breach> {
    let states = Vec::from_iter(plan.effects().iter().map(|effect| effect.undo.state));
    let has_begun = states.iter().any(|state| *state != StepState::Pending);
    let is_out_of_turn =
        |pair: &[StepState]| pair[0] != StepState::Pending && pair[1] != StepState::Done;
    let is_whole = states.iter().all(|state| *state == StepState::Done);
    vec![
        (has_begun && !plan.is_undoing(), "has begun unasked"),
        (states.windows(2).any(is_out_of_turn), "has reached an effect before a later one"),
        (plan.state() == State::Undone && !is_whole, "has ended while an effect stands"),
        (plan.is_undoing() && plan.head().is_some(), "has left the plan its head"),
    ]
}

fn of_step(plan: &Plan, step: &StrategyDecision, progress: &StepProgress) -> Vec<Breach> {
    let state = progress.state;
    let is_done = state == StepState::Done;
    if plan.is_undoing() {
        return vec![(state == StepState::Running, "goes forward during the undo")];
    }
    let ancestors = plan.tree().ancestors(step.key.as_str());
    let lacks_input = !ancestors.iter().filter_map(|it| plan.step(it.key.as_str())).all(is_settled);
    let is_ruled_out =
        step.when.iter().any(|it| it.failure(plan.output(it.step.as_str())).is_some());
    let wait = progress.wait.clone().unwrap_or_default();
    let lacks_signal = step.awaits.is_some() && wait.signal.is_none() && !wait.expired;
    let has_effect = plan.effects().iter().any(|effect| effect.step.key == step.key);
    let may_have_acted =
        step.undo.is_some() && state == StepState::Running && progress.attempts > 0;
    vec![
        (state == StepState::Undone, "is undone, and its plan is not"),
        (is_done && progress.result.is_none(), "is done with no result"),
        (is_done && lacks_input, "is done before a step that it needs"),
        (is_done && is_ruled_out, "is done though its condition does not hold"),
        (is_done && lacks_signal, "is done before its signal or its deadline"),
        (state == StepState::Waiting && lacks_input, "has begun to wait before it is ready"),
        (wait.signal.is_some() && wait.expired, "has both its signal and a missed deadline"),
        (may_have_acted && !has_effect, "has started, and an undo would miss it"),
        (step.skipped && state != StepState::Skipped, "was left out, and is not skipped"),
    ]
}
