//! How attempts are counted and retried, and what `next` makes of them.

use crate::plan::record::TargetKind;
use std::{sync::Arc, time::Duration};

use super::{
    script::*,
    walk::{conflicted, result},
};
use crate::{
    lifecycle::*,
    plan::{
        decision::Invariant,
        error::ErrorKind::{Actor, Blocked, OverBudget},
        record::{Correction, Failure},
        retry::Retry,
    },
};

const HOUR: Duration = Duration::from_secs(60 * 60);

fn outdated() -> StepMove {
    StepMove::Outdated(String::new())
}

/// Step 2 has clashed with step 1, and has run again on top of it.
fn after_a_clash() -> Script {
    executing(APART).finish_all().moved("2", conflicted(&"1".into())).finish("2")
}

fn waits_for(plan: &Plan, key: &str) -> String {
    listed(plan.tree().dependencies(key).into_iter().map(|step| &step.key))
}

#[test]
fn neither_a_recheck_nor_a_withdrawn_attempt_is_counted() {
    let plan = executing(ONE).begin("1").moved("1", StepMove::Withdrawn).finish("1");
    assert_eq!(plan.at("1").attempts, 1);
    let plan = plan.corrected(again("1")).moved("1", StepMove::Rechecking);
    assert_eq!(plan.moved("1", StepMove::Withdrawn).at("1").attempts, 1);
}

#[test]
fn a_retry_is_waited_for_until_it_is_due() {
    let due = NOW + HOUR;
    let plan = executing(ONE).fail("1", fault(Actor), Some(due));
    assert_eq!(next(&plan, NOW), Next::Sleep(Some(due)));
    assert_eq!(next(&plan, due), Next::Attempt("1".into()));
}

#[test]
fn a_step_out_of_retries_halts_the_plan_until_it_is_resumed() {
    let plan =
        (0..4).fold(executing(ONE), |plan, _| plan.fail("1", fault(Actor), Some(NOW))).halt();
    assert_eq!(plan.why().message, "step 1 failed 4 times: it went wrong");
    assert_eq!(plan.why().step, Some("1".into()));
    let plan = plan.then(Command::Resume);
    assert_eq!((plan.at("1").state, plan.at("1").failures), (StepState::Pending, 0));
}

#[test]
fn a_failure_outweighs_a_block() {
    let plan = executing(APART).fail("1", fault(Blocked), Some(NOW)).finish("3");
    assert_eq!(plan.clone().finish("2").halt().why().message, "step 1 is blocked: it went wrong");
    let plan = plan.fail("2", fault(Actor), None);
    assert_eq!(plan.halt().why().message, "step 2 failed: it went wrong");
}

#[test]
fn a_postponed_step_spends_no_retry_and_blocks_past_the_longest_wait() {
    let limited = Failure { retry: Retry::Postponed(HOUR), ..fault(Actor) };
    let mut plan = executing_with(ONE, |spec| spec.settings.max_wait = 2 * HOUR);
    for state in [StepState::Pending, StepState::Pending, StepState::Blocked] {
        plan = plan.fail("1", limited.clone(), Some(NOW));
        assert_eq!((plan.at("1").state, plan.at("1").failures), (state, 0));
    }
}

#[test]
fn a_spent_budget_stops_only_the_steps_that_cost_money() {
    let spent = |cost| {
        let text = "- [ ] a\n  shell: `make`\n- [ ] b\n  after: none";
        executing_with(text, |spec| spec.settings.budget = Some(2.0))
            .then(Command::Spend(dollars(cost)))
    };
    assert_eq!(next(&spent(1.0).finish("1"), NOW), Next::Attempt("2".into()));
    assert_eq!(next(&spent(2.0), NOW), Next::Attempt("1".into()));
    assert_eq!(next(&spent(2.0).begin("1"), NOW), Next::Wait(None));
    assert_eq!(spent(2.0).finish("1").halt().why().kind, OverBudget);
}

#[test]
fn failed_attempts_count_towards_what_is_consumed() {
    let mut made = Arc::unwrap_or_clone(result());
    made.outcome.usage = Some(dollars(2.0));
    let costly = Failure { usage: Some(dollars(1.0)), ..fault(Actor) };
    let plan = executing(ONE).fail("1", costly, Some(NOW));
    let plan = plan.begin("1").moved("1", StepMove::Finished(Arc::new(made)));
    assert_eq!([plan.usage(), plan.at("1").usage], [Some(dollars(3.0)); 2]);
}

#[test]
fn no_agent_takes_up_the_work_of_a_session() {
    let plan =
        executing_with(ONE, |spec| spec.target_kind = TargetKind::LiveFiles("mine".to_owned()));
    assert_eq!(plan.halt().why().message, "its step is the work of session 'mine'");
}

#[test]
fn only_a_step_that_is_done_gives_its_output_and_changeset() {
    let plan = executing(CHAIN).finish_all().corrected(again("2"));
    assert_eq!([plan.output("1"), plan.output("2")], [Some(&"1".into()), None]);
    assert_eq!(plan.changesets(), [("1".into(), change("base", "after 1"))]);
}

#[test]
fn the_latest_changeset_may_be_that_of_a_failed_attempt() {
    let plan = executing(ONE).finish("1");
    assert_eq!(plan.at("1").latest_changeset(), Some(&change("base", "after 1")));
    let half = Failure { changeset: Some(change("base", "half")), ..fault(Actor) };
    let plan = plan.corrected(again("1")).moved("1", StepMove::Rechecking).moved("1", outdated());
    assert_eq!(
        plan.fail("1", half, None).at("1").latest_changeset(),
        Some(&change("base", "half"))
    );
}

#[test]
fn a_change_reopens_what_it_could_reach_with_fresh_retries() {
    let states =
        |plan: &Plan| Vec::from_iter(plan.steps().map(|(_, step)| step.stage.is_for_recheck()));
    let plan = executing(CHAIN).finish_all();
    assert_eq!(states(&plan.clone().corrected(again("2"))), [false, true, true]);
    let stricter = plan.tree().strategy().clone().with_invariants([Invariant::new("be kind")]);
    assert_eq!(states(&plan.adopt(stricter)), [true; 3]);

    let limited = Failure { retry: Retry::Postponed(HOUR), ..fault(Actor) };
    let plan = executing(ONE).fail("1", fault(Actor), Some(NOW)).fail("1", limited, Some(NOW));
    let step = plan.corrected(again("1")).at("1").clone();
    assert_eq!((step.failures, step.retry_at, step.postponed), (0, None, Duration::ZERO));
}

#[test]
fn new_words_in_a_parent_reopen_its_steps() {
    let text = "- [ ] parent\n  - [ ] a";
    let plan = executing(text).finish_all();
    let plan = plan.corrected(Correction::revise(text.replace("parent", "mother")));
    assert!(matches!(next(&plan, NOW), Next::Recheck(_)));
}

#[test]
fn a_step_that_clashed_waits_until_the_other_is_done() {
    let ready = |plan: &Plan| listed(plan.ready_steps().map(|step| &step.key));
    let plan = executing(APART).finish("2").moved("2", conflicted(&"1".into()));
    assert_eq!(ready(&plan), "1 3");
    assert_eq!(ready(&plan.finish("1")), "2 3");
}

#[test]
fn a_conflict_edge_outlasts_a_correction_unless_either_end_is_skipped() {
    let edge = |correction| waits_for(&after_a_clash().corrected(correction), "2");
    assert_eq!([again("3"), Correction::skip("1"), Correction::skip("2")].map(edge), ["1", "", ""]);
}

#[test]
fn a_conflict_edge_lapses_when_either_end_is_to_run_again() {
    for key in ["1", "2"] {
        let plan = after_a_clash().corrected(again(key)).moved(key, StepMove::Rechecking);
        assert_eq!(waits_for(&plan.moved(key, outdated()), "2"), "", "step {key}");
    }
}

#[test]
fn a_recheck_of_inputs_that_were_taken_back_decides_nothing() {
    let plan = executing("- [ ] a\n- [ ] b\n  after: none\n- [ ] c").finish_all();
    let plan = plan.corrected(again("3")).moved("3", StepMove::Rechecking);
    let plan = plan.moved("2", conflicted(&"1".into())).moved("3", outdated()).finish("2");
    assert_eq!(next(&plan, NOW), Next::Recheck("3".into()));
}
