//! How long a verdict stands, and the repairs that a failed one brings.

use super::{
    script::*,
    walk::{failure, revision},
};
use crate::{
    lifecycle::*,
    plan::{
        decision::{Role, StrategyDecision},
        error::ErrorKind,
        record::{PlanSpec, Settings, TestSettings, Verdict},
    },
};

fn resumed(plan: Script) -> Script {
    plan.then(Command::Halt(failure(ErrorKind::Environment))).then(Command::Resume)
}

fn configured(plan: Script, edit: fn(&mut Settings)) -> Script {
    let command = plan.configure(edit);
    plan.then(Command::Suspend).then(command)
}

fn new_tests(settings: &mut Settings) {
    settings.test = Some(TestSettings::new("make test"));
}

/// Fails the gate, and adopts the repair that `next` then asks for.
pub(super) fn repaired(plan: Script) -> Script {
    let plan = plan.judged(failed());
    let Next::Repair(strategy) = next(&plan, NOW) else { panic!("no repair is asked for") };
    plan.adopt(strategy)
}

#[test]
fn the_base_is_tried_only_ahead_of_an_agents_planned_work() {
    assert!(executing(ONE).needs_preflight());
    for (case, plan) in [
        ("no gate", Script::new(NewPlan { gated: false, ..origin(ONE, |_| {}) }).strategize()),
        ("turned off", executing_with(ONE, |spec| spec.settings.preflight = false)),
        ("tried", executing(ONE).then(Command::Preflight(passed()))),
        ("no agent", executing("- [ ] a\n  shell: `make`")),
        ("done", executing(ONE).finish("1")),
        ("a repair", executing_steps([StrategyDecision { role: Role::Repair, ..step("a", &[]) }])),
    ] {
        assert!(!plan.needs_preflight(), "{case}");
    }
}

#[test]
fn the_base_is_tried_again_unless_it_passed_the_same_tests() {
    let tried = |verdict| executing(ONE).then(Command::Preflight(verdict));
    for (verdict, is_due) in [(passed(), false), (failed(), true)] {
        assert_eq!(resumed(tried(verdict.clone())).needs_preflight(), is_due);
        assert_eq!(tried(verdict).corrected(again("1")).needs_preflight(), is_due);
    }
    assert!(configured(tried(passed()), new_tests).needs_preflight());
    assert!(!configured(tried(passed()), |it| it.jobs = 9).needs_preflight());
}

#[test]
fn a_verdict_on_the_base_is_reported_only_if_it_stopped_the_plan() {
    let latest = |it| executing(ONE).then(Command::Preflight(it)).latest_verdict().cloned();
    assert_eq!([passed(), failed()].map(latest), [None, Some(failed())]);
}

#[test]
fn a_pass_stands_until_the_rules_that_gave_it_change() {
    let plan = executing(ONE).judged(passed());
    assert_eq!(resumed(plan.clone()).verdict(), Some(&passed()));
    assert_eq!(configured(plan.clone(), |it| it.jobs = 9).verdict(), Some(&passed()));
    assert_eq!(configured(plan, new_tests).head(), None);
}

#[test]
fn resuming_builds_the_head_again_only_in_execute_on_a_moved_target() {
    let plan = executing(ONE).then(Command::Retarget(revision("moved")));
    assert_eq!(plan.base(), Some(&revision("moved")));
    assert_eq!(resumed(plan.clone().judged(failed())).head(), None);
    assert!(resumed(plan.ready_to_apply().start()).head().is_some());
    assert!(resumed(executing(ONE).judged(failed())).head().is_some());
}

#[test]
fn each_failed_verdict_adds_a_repair_until_they_run_out() {
    let plan = repaired(repaired(executing_with(ONE, |spec| spec.settings.repairs = 2)));
    assert_eq!(listed(plan.steps().map(|(step, _)| &step.key)), "1 repair-1 repair-2");
    let repair = plan.tree().get("repair-2").unwrap();
    assert_eq!(repair.rationale, "the gate failed: one broke");
    assert!(repair.body.contains("one broke"));
    assert_eq!(plan.judged(failed()).halt().why().kind, ErrorKind::GateFailed);
}

#[test]
fn a_repair_needs_a_measured_failure_an_agent_and_the_first_base() {
    let plan = |actor: &str| {
        executing_with(ONE, |spec| (spec.actor, spec.settings.repairs) = (actor.to_owned(), 1))
    };
    let moved = plan("actor").then(Command::Retarget(revision("moved")));
    for (plan, verdict, kind) in [
        (plan("actor"), Verdict::new([]), ErrorKind::CouldNotMeasure),
        (plan(PlanSpec::RUNTIME_ACTOR), failed(), ErrorKind::GateFailed),
        (moved, failed(), ErrorKind::GateFailed),
    ] {
        assert_eq!(plan.judged(verdict).halt().why().kind, kind);
    }
}

#[test]
fn an_outdated_repair_drops_out_alone_unless_it_is_a_persons() {
    let plan = (0..4).fold(executing_with(ONE, |it| it.settings.repairs = 4), |it, _| repaired(it));
    let plan = plan.corrected(again("repair-4")).corrected(amend(None));
    let outdated = StepMove::Outdated("it conflicts".to_owned());
    let left = |key: &str| {
        let tree = plan.without_stale_repairs(&key.into(), &outdated)?.unwrap();
        Some(listed(tree.decisions().iter().map(|step| &step.key)))
    };
    assert_eq!(left("repair-2").unwrap(), "1 repair-1 repair-3 repair-4 amend-1");
    assert_eq!(["1", "repair-4"].map(left), [None, None]);
}
