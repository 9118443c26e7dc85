//! The rows of the transition table that no property or diagram pins down.

use super::{
    script::*,
    walk::{assemble, conflicted, failure, result},
};
use crate::{
    lifecycle::*,
    plan::{
        error::{Error, ErrorKind},
        record::ApprovalPoint,
    },
};

#[test]
fn only_the_phase_that_is_queued_starts() {
    let wrong = Refusal::WrongPhase { needed: Phase::Apply, actual: Phase::Strategize };
    Script::new(origin(ONE, |_| {})).refuses(Command::Start(Phase::Apply), wrong);
}

#[test]
fn resuming_a_queued_plan_does_nothing_unless_a_stop_left_a_step_given_up() {
    let given_up = executing(APART).fail("1", fault(ErrorKind::Actor), None);
    let resume = |plan: Script, stop| decide(&plan.then(stop), Command::Resume).unwrap();
    assert_eq!(resume(given_up.clone(), Command::Suspend), [Event::Resumed]);
    assert_eq!(resume(given_up, Command::Defer(NOW)), []);
    assert_eq!(resume(executing(APART), Command::Suspend), []);
}

#[test]
fn a_plan_is_recovered_five_times_for_each_new_result() {
    let crash = |plan| (0..5).fold(plan, |plan: Script, _| plan.then(Command::Recover).start());
    let plan = crash(crash(executing(CHAIN)).finish("1")).then(Command::Recover);
    assert_eq!((plan.state(), plan.why().kind), (State::Errored, ErrorKind::Environment));
}

#[test]
fn an_apply_that_has_begun_to_write_cannot_be_called_off() {
    let plan = executing(ONE).ready_to_apply().start().then(Command::Intend);
    plan.refuses(Command::Cancel, Refusal::Applying);
}

#[test]
fn new_settings_keep_the_mode_and_the_approval_points() {
    let plan =
        Script::new(origin(ONE, |spec| spec.settings.approve = [ApprovalPoint::Apply].into()));
    plan.refuses(plan.configure(|it| it.read_only = true), Refusal::ReadOnlyIsFixed);
    plan.refuses(plan.configure(|it| it.approve.clear()), Refusal::ApprovalIsFixed);
    let stricter = plan.configure(|it| it.approve.extend([ApprovalPoint::Steps]));
    assert_eq!(plan.then(stricter).settings().approve.len(), 2);
}

#[test]
fn a_plan_that_would_land_no_change_is_refused_unless_it_may_be_empty() {
    let complete = |applies, allow_empty| {
        let origin = origin(ONE, |spec| spec.settings.allow_empty = allow_empty);
        let plan = Script::new(NewPlan { applies, gated: false, ..origin }).strategize();
        decide(&plan.finish_all().then(assemble("base")), Command::Complete).err()
    };
    assert_eq!(complete(true, false), Some(Refusal::NoChange));
    assert_eq!([complete(true, true), complete(false, false)], [None, None]);
}

#[test]
fn no_step_starts_while_every_job_is_taken() {
    let plan = executing_with(APART, |spec| spec.settings.jobs = 1).begin("1");
    plan.refuses(Command::Step("2".into(), StepMove::Started), Refusal::StepOutOfTurn("2".into()));
}

#[test]
fn an_attempt_and_a_recheck_each_have_their_own_moves() {
    let allowed = |plan: &Script| {
        let moves =
            [StepMove::Started, StepMove::Finished(result()), StepMove::Rechecking, StepMove::Kept];
        moves.map(|it| decide(plan, Command::Step("1".into(), it)).is_ok())
    };
    let fresh = executing(ONE);
    let reopened = executing(ONE).finish("1").corrected(again("1"));
    assert_eq!(allowed(&fresh), [true, false, false, false]);
    assert_eq!(allowed(&fresh.begin("1")), [false, true, false, false]);
    assert_eq!(allowed(&reopened), [false, false, true, false]);
    assert_eq!(allowed(&reopened.moved("1", StepMove::Rechecking)), [false, false, false, true]);
}

#[test]
fn only_a_result_conflicts_and_only_with_earlier_steps() {
    let plan = executing(APART).finish("1").finish("2");
    let with_nothing = StepMove::Conflicted { met: vec![], failure: failure(ErrorKind::Conflict) };
    let with = |met: &str| conflicted(&met.into());
    for (key, clash) in [("3", with("1")), ("1", with("2")), ("2", with("2")), ("2", with_nothing)]
    {
        plan.refuses(Command::Step(key.into(), clash), Refusal::StepOutOfTurn(key.into()));
    }
}

#[test]
fn a_refusal_becomes_the_kind_of_error_that_a_caller_can_act_on() {
    for (refusal, kind) in [
        (Refusal::UnknownStep("1".into()), ErrorKind::NotFound),
        (Refusal::NoChange, ErrorKind::NoChange),
        (Refusal::NoReason, ErrorKind::Validation),
        (Refusal::Unfinished, ErrorKind::Plan),
    ] {
        assert_eq!(Error::from(refusal).kind(), kind);
    }
}
