//! What holds of reviews, on any walk.

use std::cell::Cell;

use super::{
    walk::{Turn, for_all_turns, for_all_walks},
    *,
};

/// Worked out from the log alone.
#[test]
fn nothing_lands_past_the_reviewer() {
    let landed = Cell::new(0);
    for_all_walks(|walk| {
        let mut is_cleared = false;
        for Turn { before: plan, decision, .. } in &walk.turns {
            for event in decision.iter().flatten() {
                match event {
                    Event::Reviewed(_, review) => is_cleared = !review.objects(),
                    Event::Approved(it)
                        if it.point == ApprovalPoint::Review && it.step.is_none() =>
                    {
                        is_cleared = true;
                    }
                    Event::Completed(Phase::Execute) if has_work_to_review(plan) => {
                        assert!(
                            is_cleared,
                            "{:?}",
                            Vec::from_iter(walk.log.iter().map(Event::name))
                        );
                        landed.set(landed.get() + 1);
                    }
                    _ => {}
                }
            }
        }
    });
    assert!(landed.get() > 0, "no walk got a reviewed plan through");
}

fn has_work_to_review(plan: &Plan) -> bool {
    let head = plan.head().and_then(|head| head.revision.as_ref());
    let is_changed = plan.base().zip(head).is_some_and(|(base, head)| base.tree != head.tree);
    plan.settings().review.is_some() && is_changed
}

#[test]
fn a_review_spends_no_retry_keeps_the_work_and_ends_with_its_last_round() {
    let blocked = Cell::new(0);
    for_all_turns(|Turn { before, decision, after, .. }| {
        let Ok([Event::Step(key, StepMove::Failed { failure, .. })]) = decision.as_deref() else {
            return;
        };
        let old = before.step(key.as_str()).unwrap();
        let new = after.step(key.as_str()).unwrap();
        if failure.exception_type != crate::ExceptionType::Review || old.stage.is_stale() {
            return;
        }
        assert_eq!(new.failures, old.failures);
        assert!(new.draft.is_some());
        let rounds = after.settings().review.as_ref().map_or(u32::MAX, |review| review.rounds);
        let goes_on = failure.review.as_ref().is_some_and(|review| review.round < rounds);
        assert_eq!(new.state, if goes_on { StepState::Pending } else { StepState::Blocked });
        blocked.set(blocked.get() + usize::from(!goes_on && failure.review.is_some()));
    });
    assert!(blocked.get() > 0, "no walk reached a last round");
}
