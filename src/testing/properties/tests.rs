//! The strategies' own promises, and the lifecycle under them. Set `PROPTEST_CASES` for more cases.

use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

use proptest::{
    prelude::{Just, Strategy},
    prop_assert, prop_assert_eq,
    test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner},
};
use uuid::Uuid;

use super::{any_plan, any_walk, check_invariants, legal_commands, walks_of};
use crate::{
    lifecycle::{Command, Event, Phase, Plan, State, StepMove, StepState, decide},
    plan::{
        decision::StrategyDecision,
        record::{Outcome, PlanSpec, StepResult},
    },
    testing::{
        harness::Harness,
        time::{DAY, block_on},
    },
};

/// Checks the same values on every run.
fn for_all<S: Strategy>(cases: u32, values: S, check: impl Fn(S::Value) -> TestCaseResult) {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    if let Err(failure) = TestRunner::new_with_rng(config, rng).run(&values, check) {
        panic!("{failure}");
    }
}

#[test]
fn walks_reach_every_state_and_every_kind_of_workflow_event() {
    let seen = RefCell::new(BTreeSet::new());
    for_all(256, any_walk(), |walk| {
        let mut seen = seen.borrow_mut();
        for plan in walk.plans() {
            seen.insert(format!("plan {}", plan.state()));
            seen.extend(plan.steps().map(|(_, step)| format!("step {}", step.state)));
        }
        seen.extend(walk.log().iter().map(|event| format!("event {}", event.name())));
        Ok(())
    });
    let events = "step_skipped step_waiting step_signalled step_deadline_passed child_started \
        checkpointed signalled slept woke child_reported delivered undo_began undo_started \
        undo_failed step_undone undone corrected approved rejected recovered";
    let wanted = variants::<State>().into_iter().map(|name| format!("plan {name}"));
    let wanted = wanted
        .chain(variants::<StepState>().into_iter().map(|name| format!("step {name}")))
        .chain(events.split(' ').map(|name| format!("event {name}")));
    let missed = Vec::from_iter(wanted.filter(|it| !seen.borrow().contains(it)));
    assert!(missed.is_empty(), "no walk reached {missed:?}");
}

/// Serde lists the variants when it meets an unknown one, so a new state cannot be overlooked.
fn variants<T: serde::de::DeserializeOwned + std::fmt::Debug>() -> Vec<String> {
    let error = serde_json::from_str::<T>("\"?\"").unwrap_err().to_string();
    let names = Vec::from_iter(error.split('`').skip(3).step_by(2).map(str::to_owned));
    assert!(names.len() >= 8, "{error}");
    names
}

#[test]
fn every_command_keeps_the_invariants() {
    for_all(256, any_walk(), |walk| {
        walk.plans().try_for_each(check_invariants)?;
        Ok(())
    });
}

#[test]
fn the_log_as_json_replays_to_the_same_plan() {
    for_all(256, any_walk(), |walk| {
        let Some(plan) = walk.plans().last() else { return Ok(()) };
        let log: Vec<Event> = serde_json::from_str(&serde_json::to_string(&walk.log())?)?;
        prop_assert!(Plan::replay(plan.id(), &log)? == *plan);
        Ok(())
    });
}

#[test]
fn only_a_plan_that_has_ended_for_good_has_no_legal_command() {
    for_all(24, any_walk(), |walk| {
        for plan in walk.plans() {
            let commands = legal_commands(plan);
            let has_ended = matches!(plan.state(), State::Applied | State::Undone);
            prop_assert_eq!(commands.is_empty(), has_ended && plan.outbox().is_empty());
            for command in commands {
                let mut after = plan.clone();
                decide(plan, command)?.iter().for_each(|event| after.apply(event));
                prop_assert!(after.version() > plan.version());
                check_invariants(&after)?;
            }
        }
        Ok(())
    });
}

#[test]
fn walks_of_a_hosts_plan_take_both_sides_of_its_condition() {
    let review = StrategyDecision::new("review", "Review").when("pay", "/order/a~1b", 7);
    let spec = PlanSpec::from_steps("shop", [StrategyDecision::new("pay", "Pay"), review]);
    let seen = RefCell::new(BTreeSet::new());
    for_all(32, walks_of(Just(spec)), |walk| {
        let log = walk.log();
        let moves = log.iter().filter(|event| event.step().is_some_and(|key| key == "review"));
        seen.borrow_mut().extend(moves.map(Event::name));
        Ok(())
    });
    assert!(seen.borrow().is_superset(&["step_started", "step_skipped"].into()));
}

#[test]
fn an_engine_takes_any_plan_to_its_end_and_back() {
    for_all(32, any_plan(), |mut spec| {
        spec.settings.approve.clear();
        block_on(async {
            let mut kit = Harness::default();
            let id = kit.start(spec).await?;
            for round in 0..8 {
                kit.advance(5 * DAY).await;
                let plan = kit.plan(id).await?;
                check_invariants(&plan)?;
                for (step, name) in plan.awaited_signals() {
                    kit.engine().signal(id, name, &round, format!("{step}/{round}")).await?;
                }
                kit.crash().await;
            }
            kit.advance(50 * DAY).await;
            prop_assert_eq!(kit.plan(id).await?.state(), State::Complete);
            let undone = kit.engine().undo(id).await?;
            check_invariants(&undone)?;
            for (step, _) in undone.steps().filter(|(step, _)| step.undo.is_some()) {
                prop_assert_eq!(kit.undos(step.key.as_str()), kit.calls(step.key.as_str()));
            }
            Ok(())
        })
    });
}

#[test]
fn a_log_that_decide_would_refuse_breaks_an_invariant() {
    let ship = StrategyDecision::new("ship", "Ship").after(["pay"]);
    let spec = PlanSpec::from_steps("shop", [StrategyDecision::new("pay", "Pay"), ship]);
    let mut plan = Plan::new(Uuid::nil().into(), spec.into());
    while plan.phase() != Phase::Execute || plan.state() != State::Processing {
        let command: Command = legal_commands(&plan).remove(0);
        decide(&plan, command).unwrap().iter().for_each(|event| plan.apply(event));
    }
    check_invariants(&plan).unwrap();
    let result = Arc::new(StepResult::new(Outcome::default()));
    for step_move in [StepMove::Started, StepMove::Finished(result)] {
        plan.apply(&Event::Step("ship".into(), step_move));
    }
    let broken = check_invariants(&plan).unwrap_err();
    assert_eq!(broken.to_string(), "step ship is done before a step that it needs");
}
