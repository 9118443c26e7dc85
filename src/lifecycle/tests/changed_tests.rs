//! A verdict with changed tests, and what a person says of them.

use proptest::{
    collection::vec,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use super::{
    script::*,
    walk::{Dice, assemble, revision, sensible},
};
use crate::{
    lifecycle::*,
    plan::{
        decision::Role,
        record::{ApprovalPoint, Check, PlanSpec, TestCheck, Verdict},
    },
};

fn changed(subject: &str) -> Verdict {
    let checks = [Check::passed("tests", ""), Check::blind(TestCheck::OriginalTests, "", "")];
    Verdict {
        changed_tests: vec!["a::b".into()],
        test_changes: Some(subject.into()),
        ..Verdict::new(checks)
    }
}

fn with_agent(spec: &mut PlanSpec) {
    spec.settings.agent_cmd = Some("agent".into());
}

fn repairs(plan: &Plan) -> usize {
    plan.tree().decisions().iter().filter(|step| step.role == Role::Repair).count()
}

#[test]
fn they_wait_only_if_nothing_else_is_wrong() {
    let point = |verdict| executing(ONE).judged(verdict).approval().map(|it| it.point);
    assert_eq!(point(changed("one")), Some(ApprovalPoint::Tests));
    let mut blind = changed("one");
    blind.checks.push(Check::blind("coverage", "", ""));
    assert_eq!(point(blind), None);
}

#[test]
fn with_nobody_to_repair_them_a_rejection_waits_for_a_correction() {
    let without_agent = |spec: &mut PlanSpec| {
        spec.actor = PlanSpec::RUNTIME_ACTOR.into();
        spec.settings.agent_cmd = None;
    };
    let plan = executing_with(ONE, without_agent).judged(changed("one")).halt();
    let plan = plan.then(Command::Reject(None, "no".into()));
    assert_eq!((plan.state(), plan.rejection(), repairs(&plan)), (State::Waiting, Some("no"), 0));
}

/// Worked out from the log alone.
#[test]
fn they_land_only_once_approved_and_are_repaired_only_once_rejected() {
    let config = Config { failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let landings = std::cell::Cell::new(0);
    let walk = |rolls: Vec<u64>| {
        let mut plan = Plan::clone(&executing_with(ONE, with_agent));
        let mut judged = None;
        let mut approved = None;
        let mut rejections = 0;
        for mut dice in rolls.into_iter().map(Dice) {
            let command = match dice.below(16) {
                0 => Command::Reject(None, "no".into()),
                1 => Command::Resume,
                2 => Command::Complete,
                3 => assemble("other"),
                4 if dice.below(4) == 0 => Command::Retarget(revision("moved")),
                _ => match sensible(&plan, plan.tree(), &mut dice) {
                    Command::Judge(_) => Command::Judge(changed(["one", "two"][dice.below(2)])),
                    command => command,
                },
            };
            for event in decide(&plan, command).unwrap_or_default() {
                match &event {
                    Event::Judged(_, verdict) => judged = verdict.test_changes.clone(),
                    Event::Approved(approval) => approved = Some(approval.subject.clone()),
                    Event::Rejected(..) if !plan.target_has_moved() => rejections += 1,
                    Event::Completed(Phase::Execute) => {
                        assert!(approved.is_some() && approved == judged);
                        landings.set(landings.get() + 1);
                    }
                    _ => {}
                }
                plan.apply(&event);
            }
            assert_eq!(repairs(&plan), rejections);
        }
        Ok(())
    };
    runner.run(&vec(proptest::num::u64::ANY, 1..80), walk).unwrap();
    assert!(landings.get() > 0);
}
