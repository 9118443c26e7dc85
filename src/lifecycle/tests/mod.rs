//! What holds for any plan, whatever is asked of it.

mod approval;
mod changed_tests;
mod correction;
mod diagram;
mod event;
mod fallback;
mod gate;
mod impact;
mod inputs;
mod readable;
mod repairs;
mod review;
mod script;
mod steps;
mod table;
mod walk;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use self::walk::{Dice, Turn, conflicted, for_all_turns, for_all_walks, sensible};
use super::*;
use crate::plan::{
    error::ErrorKind,
    id::StepKey,
    record::{Approval, ApprovalPoint, Edit, Judgement},
    retry::Retry,
};

fn is_settled(step: &StepProgress) -> bool {
    matches!(step.state, StepState::Done | StepState::Skipped)
}

/// Worked out from the graph alone, with none of the schedule's counts.
fn has_its_inputs(plan: &Plan, key: &StepKey) -> bool {
    let ancestors = plan.tree().ancestors(key.as_str());
    ancestors.iter().all(|step| is_settled(plan.step(step.key.as_str()).unwrap()))
}

#[test]
fn any_commands_leave_a_legal_plan() {
    for_all_turns(|Turn { after: plan, .. }| {
        let phase = plan.phase();
        let state = plan.state();
        let running = plan.steps().filter(|(_, step)| step.state == StepState::Running).count();
        assert_eq!(running, plan.schedule.running);
        assert!(running <= plan.settings().jobs);
        assert!(running == 0 || (phase, state) == (Phase::Execute, State::Processing));
        assert!(state != State::Applied || phase == Phase::Apply);
        assert!(state != State::Complete || (phase == Phase::Execute && !plan.applies()));
        assert!(phase == Phase::Strategize || plan.decision_root_id().is_some());
        assert!(!plan.is_applying() || (phase == Phase::Apply && !state.is_finished()));
        assert_eq!(
            plan.error_details().is_some(),
            matches!(state, State::Errored | State::Waiting)
        );
        assert!(plan.head().is_none() || plan.steps().all(|(_, step)| is_settled(step)));
        for (decision, step) in plan.steps() {
            assert_eq!(step.state == StepState::Skipped, decision.skipped);
            assert!(step.state != StepState::Done || step.result.is_some());
            assert!(!step.stage.is_for_recheck() || step.result.is_some());
        }
    });
}

#[test]
fn only_a_head_that_passed_reaches_apply() {
    for_all_walks(|walk| {
        let mut passed = None;
        for Turn { decision, after: plan, .. } in &walk.turns {
            if let Ok([Event::Judged(digest, verdict)]) = decision.as_deref() {
                let judged = (digest, plan.base(), plan.settings().squash);
                passed = (verdict.judgement() == Judgement::Passed).then_some(judged);
            }
            if plan.phase() == Phase::Apply || plan.state() == State::Complete {
                let landing = (&plan.head().unwrap().digest, plan.base(), plan.settings().squash);
                assert!(!plan.is_gated() || passed == Some(landing));
            }
        }
    });
}

/// Worked out from the log alone.
#[test]
fn nothing_passes_a_point_without_its_approval() {
    for_all_walks(|walk| {
        let mut strategy = false;
        let mut head = None;
        let mut unseen = HashSet::new();
        for Turn { before: plan, decision, .. } in &walk.turns {
            let waits_at = |point| plan.settings().approve.contains(&point);
            match decision.as_deref().unwrap_or_default() {
                [Event::Approved(Approval { step: Some(key), .. })] => _ = unseen.remove(key),
                [Event::Approved(Approval { point: ApprovalPoint::Apply, .. })] => {
                    head = plan.head()
                }
                [Event::Approved(_)] => strategy = true,
                [Event::Corrected(correction, _)] => {
                    strategy &= !matches!(correction.edit, Edit::Correct { .. });
                    head = None;
                }
                [Event::Step(key, StepMove::Finished(_))] if waits_at(ApprovalPoint::Steps) => {
                    unseen.insert(key);
                }
                [Event::Step(_, StepMove::Started) | Event::Assembled(_)] => {
                    assert!(strategy || !waits_at(ApprovalPoint::Strategy));
                    assert!(plan.results().all(|(step, _)| !unseen.contains(&step.key)));
                }
                [Event::Intended | Event::Completed(Phase::Apply)] => {
                    assert!(head == plan.head() || !waits_at(ApprovalPoint::Apply));
                }
                _ => {}
            }
        }
    });
}

#[test]
fn a_refused_command_changes_nothing() {
    for_all_walks(|walk| {
        let mut plan = walk.turns[0].before.clone();
        for turn in walk.turns.iter().filter(|turn| turn.decision.is_ok()) {
            assert_eq!(decide(&plan, turn.command.clone()), turn.decision);
            turn.decision.iter().flatten().for_each(|event| plan.apply(event));
        }
        assert_eq!(plan, walk.turns.last().unwrap().after, "the walk without its refused commands");
    });
}

#[test]
fn replaying_the_stored_log_gives_the_same_plan() {
    for_all_walks(|walk| {
        let json = serde_json::to_string(&walk.log).unwrap();
        let log: Vec<Event> = serde_json::from_str(&json).unwrap();
        for Turn { after: plan, .. } in walk.turns.iter().rev().step_by(20) {
            assert_eq!(&Plan::replay(plan.id(), &log[..plan.version() as usize]).unwrap(), plan);
        }
    });
}

#[test]
fn an_ended_plan_stays_ended() {
    for_all_turns(|Turn { before, command, after, .. }| {
        let is_reopened =
            before.state() == State::Complete && matches!(command, Command::Correct(..));
        if before.state().is_finished() && !is_reopened {
            assert_eq!(before, after);
        }
    });
}

#[test]
fn no_step_starts_or_stands_before_its_dependencies() {
    for_all_turns(|Turn { after: plan, .. }| {
        for (decision, step) in plan.steps() {
            let builds = matches!(step.state, StepState::Running | StepState::Done)
                && !step.stage.is_stale();
            assert!(!builds || has_its_inputs(plan, &decision.key), "step {}", decision.key);
        }
    });
}

#[test]
fn attempts_never_pass_the_policy() {
    for_all_walks(|walk| {
        let mut failures = HashMap::<_, u32>::new();
        let mut given_up = HashSet::new();
        for Turn { before, decision, .. } in &walk.turns {
            match decision.as_deref().unwrap_or_default() {
                [
                    Event::Resumed
                    | Event::Decided(_)
                    | Event::Replanned(_)
                    | Event::Corrected(..)
                    | Event::Step(_, StepMove::Conflicted { .. }),
                ] => {
                    failures.clear();
                    given_up.clear();
                }
                [Event::Step(key, StepMove::Failed { failure, .. })]
                    if !before.step(key.as_str()).unwrap().stage.is_stale() =>
                {
                    let count = failures.entry(key).or_default();
                    if !matches!(failure.retry, Retry::Postponed(_)) {
                        *count += 1;
                    }
                    let hopeless =
                        failure.retry == Retry::Never || failure.kind == ErrorKind::Blocked;
                    if hopeless || *count > before.settings().retry.retries {
                        given_up.insert(key);
                    }
                }
                [Event::Step(key, StepMove::Started)] => {
                    assert!(!given_up.contains(key), "step {key}")
                }
                _ => {}
            }
        }
    });
}

#[test]
fn the_ready_set_is_what_a_search_of_the_graph_finds() {
    for_all_turns(|Turn { after: plan, .. }| {
        let pending = plan.steps().filter(|(_, step)| step.state == StepState::Pending);
        let found = pending.map(|(step, _)| &step.key).filter(|key| has_its_inputs(plan, key));
        let mut kept: Vec<_> = plan.ready_steps().map(|step| &step.key).collect();
        kept.sort();
        assert_eq!(kept, Vec::from_iter(BTreeSet::from_iter(found)));
        assert_eq!(plan.schedule.is_settled(), plan.steps().all(|(_, step)| is_settled(step)));
    });
}

/// The first clash in plan order, if odd steps write one file and even steps another.
fn first_clash(plan: &Plan) -> Option<Command> {
    let done: Vec<_> = plan.results().map(|(step, _)| step).collect();
    done.iter().enumerate().find_map(|(place, later)| {
        let built_on = plan.tree().ancestors(later.key.as_str());
        let mut independent = done[..place].iter().filter(|step| !built_on.contains(step));
        let met = independent.find(|step| step.sequence % 2 == later.sequence % 2)?;
        Some(Command::Step(later.key.clone(), conflicted(&met.key)))
    })
}

#[test]
fn following_next_is_never_refused_and_always_ends() {
    for_all_walks(|walk| {
        let executing =
            |plan: &&Plan| (plan.phase(), plan.state()) == (Phase::Execute, State::Processing);
        for start in walk.turns.iter().map(|turn| &turn.after).filter(executing).step_by(16) {
            let mut plan = start.clone();
            while executing(&&plan) {
                assert!(plan.version() < start.version() + 2000, "it goes on for ever");
                let mut dice = Dice(plan.version().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24);
                let command = match sensible(&plan, plan.tree(), &mut dice) {
                    assemble @ Command::Assemble(_) => first_clash(&plan).unwrap_or(assemble),
                    command => command,
                };
                decide(&plan, command).unwrap().iter().for_each(|event| plan.apply(event));
            }
            let why = plan.error_details().map(|failure| failure.kind);
            assert_ne!(why, Some(ErrorKind::Plan), "it stopped with no step or verdict to blame");
        }
    });
}

/// The properties above are worth only as much as the states that they are tried on.
#[test]
fn the_walks_reach_the_deep_states() {
    let walks_that_saw = RefCell::new(BTreeMap::<_, u32>::new());
    for_all_walks(|walk| {
        let mut seen = HashSet::new();
        for Turn { before, decision, after, .. } in &walk.turns {
            let events = decision.as_deref().unwrap_or_default();
            let edges = |plan: &Plan| {
                plan.tree().order().iter().flat_map(|node| plan.tree().before(*node)).count()
            };
            let is_step_move = matches!(events, [Event::Step(..)]);
            let states = [
                ("a stale attempt", after.steps().any(|(_, step)| step.stage.is_stale())),
                ("a lapsed conflict", is_step_move && edges(after) < edges(before)),
                (
                    "spent retries",
                    after
                        .steps()
                        .any(|(_, step)| step.state == StepState::Failed && step.failures > 1),
                ),
                ("a return from Apply", after.phase() < before.phase()),
                ("a gated landing", after.state() == State::Applied && after.is_gated()),
            ];
            seen.extend(states.iter().filter(|(_, reached)| *reached).map(|(name, _)| *name));
            seen.extend(events.iter().map(Event::name));
        }
        seen.into_iter()
            .for_each(|name| *walks_that_saw.borrow_mut().entry(name).or_default() += 1);
    });
    let mut often = walks_that_saw.into_inner();
    often.retain(|_, walks| *walks >= 2);
    let deep = [
        "a stale attempt",
        "a lapsed conflict",
        "spent retries",
        "a return from Apply",
        "a gated landing",
        "step_withdrawn",
        "step_kept",
        "step_replayed",
        "step_outdated",
        "configured",
        "corrected",
        "approved",
        "rejected",
        "waiting",
        "cancelled",
    ];
    assert!(deep.iter().all(|name| often.contains_key(name)), "only reached {often:#?}");
}
