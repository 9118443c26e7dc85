//! What a person is shown, and what their answer holds for.

use super::{script::*, walk::result};
use crate::{
    lifecycle::*,
    plan::{
        decision::{Invariant, Role, Strategy, StrategyDecision},
        error::ErrorKind,
        record::{ApprovalPoint, Correction, PlanSpec},
    },
};

fn waiting_at(point: ApprovalPoint, text: &str) -> Script {
    executing_with(text, |spec| spec.settings.approve = [point].into())
}

fn approved(plan: Script) -> Script {
    let subject = plan.approval().unwrap().subject;
    plan.halt().then(Command::Approve(Some(subject))).start()
}

fn reject(why: &str) -> Command {
    Command::Reject(None, why.to_owned())
}

#[test]
fn only_what_has_been_shown_can_be_approved() {
    let plan = waiting_at(ApprovalPoint::Strategy, ONE);
    plan.refuses(Command::Approve(None), Refusal::NothingToApprove);
    let plan = plan.halt();
    assert_eq!(plan.why().message, "the strategy waits for approval");
    plan.refuses(Command::Approve(Some("another".into())), Refusal::NotWhatWasShown);
    assert!(!plan.is_approved());
    let plan = plan.then(Command::Approve(None));
    assert!(plan.is_approved());
    assert_eq!(decide(&plan, Command::Approve(None)), Ok(vec![]), "a repeat is harmless");
}

#[test]
fn there_is_no_strategy_to_approve_until_one_is_decided() {
    let plan = Script::new(origin(ONE, |_| {}));
    let asking = plan.configure(|it| it.approve = [ApprovalPoint::Strategy].into());
    assert_eq!(plan.then(asking).approval(), None);
}

#[test]
fn an_approval_holds_for_the_planned_steps_as_they_were_worded() {
    let plan = approved(waiting_at(ApprovalPoint::Strategy, ONE));
    assert_eq!(plan.clone().corrected(amend(None)).approval(), None);
    assert!(plan.adopt(Strategy::new([step("1", &[])])).approval().is_some());
}

#[test]
fn a_rejection_needs_a_reason_and_stands_until_a_correction() {
    let plan = waiting_at(ApprovalPoint::Strategy, CHAIN).halt();
    plan.refuses(reject(" "), Refusal::NoReason);
    let plan = plan.then(reject("too long"));
    assert_eq!(plan.why().message, "the strategy was rejected: too long");
    plan.refuses(Command::Approve(None), Refusal::Rejected);
    assert_eq!(plan.corrected(Correction::skip("3")).rejection(), None);
}

#[test]
fn commands_that_the_user_did_not_write_are_shown_first() {
    let asked = |edit: fn(&mut PlanSpec)| {
        let text = "## Invariants\n- r\n  check: `lint`\n\n## Work\n- [ ] a\n  shell: `make`";
        let plan = executing_with(text, |spec| {
            let own = Invariant { checks: vec!["mine".to_owned()], ..Invariant::new("own") };
            spec.settings.invariants.push(own);
            edit(spec);
        });
        plan.approval_request().map(|request| request.to_string())
    };
    assert_eq!(asked(|_| {}), None);
    assert_eq!(
        asked(|spec| spec.strategist = Some(PlanSpec::RUNTIME_ACTOR.to_owned())).unwrap(),
        "the strategist proposes these commands:\n  step 1: \"make\""
    );
    assert_eq!(
        asked(|spec| spec.untrusted = true).unwrap(),
        "a stranger's text proposes these commands:\n  step 1: \"make\"\n  after every step: \"lint\""
    );
}

#[test]
fn results_are_shown_one_by_one_once_nothing_is_running() {
    let plan = waiting_at(ApprovalPoint::Steps, APART).begin("2").finish("1");
    assert_eq!(next(&plan, NOW), Next::Wait(None));
    let mut plan = plan.moved("2", StepMove::Finished(result()));
    for key in ["1", "2"] {
        assert_eq!(plan.approval().unwrap().step, Some(key.into()));
        plan = approved(plan);
    }
    assert_eq!(next(&plan, NOW), Next::Attempt("3".into()));
}

#[test]
fn a_tick_or_a_persons_own_work_needs_no_approval() {
    let tick = StrategyDecision { role: Role::Tick, ..step("1", &[]) };
    let plan = waiting_at(ApprovalPoint::Steps, ONE);
    for plan in [plan.clone().adopt(Strategy::new([tick])), plan.corrected(amend(Some("1")))] {
        assert_eq!(plan.finish("1").approval(), None);
    }
}

#[test]
fn a_rejected_result_is_made_again_with_the_reason() {
    let plan = waiting_at(ApprovalPoint::Steps, ONE).finish("1").halt().then(reject("ugly"));
    assert_eq!((plan.at("1").state, plan.approval()), (StepState::Pending, None));
    assert_eq!(plan.tree().decisions()[0].guidance, ["A person rejected the last result: ugly"]);
}

#[test]
fn apply_names_its_target_and_can_be_approved_ahead() {
    let plan = executing_with(ONE, |spec| {
        spec.settings.approve = [ApprovalPoint::Apply].into();
        spec.settings.target = Some("main".to_owned());
    });
    let plan = plan.ready_to_apply();
    let request = plan.approval_request().unwrap();
    assert_eq!(request.kind(), ErrorKind::Approval);
    assert_eq!(request.to_string(), "Apply waits for approval to land on main");
    assert_eq!(plan.then(Command::Approve(None)).approval(), None);
}
