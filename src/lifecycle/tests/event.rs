//! What stores, workers and listeners read from events.

use super::{script::*, walk::failure};
use crate::{
    lifecycle::*,
    plan::{error::ErrorKind, record::ApprovalPoint},
};

#[test]
fn a_plan_needs_each_part_that_it_was_created_with() {
    let origin = origin(ONE, |spec| spec.strategist = Some("own".to_owned()));
    let origin = NewPlan { home: Some("repo".to_owned()), applies: false, ..origin };
    assert_eq!(
        origin.needs(&origin.actors()),
        ["actor:actor", "strategist:own", "files:repo", "gate"]
    );
    assert_eq!(Script::new(origin).home(), Some("repo"));
}

#[test]
fn moves_approvals_and_corrections_name_their_step() {
    let plan = executing_with(ONE, |spec| spec.settings.approve = [ApprovalPoint::Steps].into());
    let plan = plan.finish("1").halt().then(Command::Approve(None)).corrected(again("1"));
    let named = plan.log.iter().filter(|event| event.step() == Some(&"1".into())).map(Event::name);
    assert_eq!(Vec::from_iter(named), ["step_started", "execute_step", "approved", "corrected"]);
}

#[test]
fn a_halt_that_needs_a_person_is_not_called_a_failure() {
    let name = |kind| Event::Halted(Phase::Apply, failure(kind)).name();
    assert_eq!([ErrorKind::Conflict, ErrorKind::Store].map(name), ["waiting", "apply_failed"]);
}

#[test]
fn a_batch_is_numbered_on_from_the_log() {
    let batch = Recorded::batch(7, NOW, [Event::Suspended, Event::Resumed]);
    assert_eq!(Vec::from_iter(batch.map(|entry| entry.seq)), [8, 9]);
}
