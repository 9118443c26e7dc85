//! Which steps a correction runs again, replays and keeps.

use super::{script::*, walk::result};
use crate::{lifecycle::*, plan::record::Correction};

/// The steps that are rerun, replayed and kept.
fn lists(impact: &Impact) -> [String; 3] {
    [&impact.rerun, &impact.replayed, &impact.kept].map(listed)
}

fn foreseen(plan: Script, correction: Correction) -> [String; 3] {
    lists(&plan.finish_all().foresee(correction).unwrap().1)
}

#[test]
fn what_merely_follows_is_replayed_and_what_needs_the_result_runs_again() {
    assert_eq!(foreseen(executing(CHAIN), again("1")), ["1", "2 3", ""]);
    assert_eq!(foreseen(executing(CHAIN), again("2").rerun_all()), ["2 3", "", "1"]);
    assert_eq!(foreseen(executing(CHAIN), Correction::skip("2")), ["", "3", "1"]);
    let needy = executing("- [ ] a\n- [ ] b\n- [ ] c\n  after: 2");
    assert_eq!(foreseen(needy, again("2")), ["2 3", "", "1"]);
}

#[test]
fn a_step_that_changed_nothing_is_expected_to_change_something_next_time() {
    let plan = executing(CHAIN).finish_with("1", Some(change("base", "base")));
    assert_eq!(foreseen(plan, again("1")), ["1", "2 3", ""]);
}

#[test]
fn a_command_runs_again_on_new_files() {
    let plan = executing("- [ ] a\n- [ ] b\n  shell: `make`");
    assert_eq!(foreseen(plan, again("1")), ["1 2", "", ""]);
}

#[test]
fn a_persons_changeset_is_replayed_on_new_files() {
    let plan = executing(ONE).corrected(amend(None));
    assert_eq!(foreseen(plan, again("1")), ["1", "amend-1", ""]);
}

#[test]
fn without_changesets_every_later_step_runs_again() {
    let fileless = NewPlan { base: None, ..origin(CHAIN, |_| {}) };
    for origin in [fileless, origin(CHAIN, |spec| spec.settings.read_only = true)] {
        let plan = Script::new(origin).strategize();
        let plan = ["1", "2", "3"].into_iter().fold(plan, |plan, key| plan.finish_with(key, None));
        assert_eq!(foreseen(plan, again("2")), ["2 3", "", "1"]);
    }
}

#[test]
fn a_step_that_joins_the_same_changesets_is_kept() {
    let text = "- [ ] a\n  after: none\n- [ ] b\n  after: none\n- [ ] c\n  after:";
    let plan = executing(&format!("{text} 1, 2"));
    let shifted = Correction::revise(format!("- [ ] z\n{text} 2, 3"));
    assert_eq!(foreseen(plan, shifted), ["1", "", "2 3 4"]);
}

#[test]
fn a_step_that_joins_other_changesets_is_kept_only_if_they_give_the_same_files() {
    let join = || executing_steps([step("a", &[]), step("b", &[]), step("c", &["a", "b"])]);
    assert_eq!(foreseen(join(), again("a")), ["a", "c", "b"]);
    let plan = join().finish("a").finish_with("b", Some(change("base", "base")));
    let plan = plan.finish_with("c", Some(change("after a", "after c")));
    assert_eq!(foreseen(plan, Correction::skip("b")), ["", "", "a c"]);
}

#[test]
fn what_came_of_a_correction_is_read_from_the_log_since() {
    let plan = executing(CHAIN).finish_all().corrected(again("2"));
    let plan = plan.moved("2", StepMove::Rechecking).moved("2", StepMove::Outdated(String::new()));
    let plan =
        plan.finish("2").moved("3", StepMove::Rechecking).moved("3", StepMove::Replayed(result()));
    let log = Vec::from_iter(Recorded::batch(0, NOW, plan.log.clone()));
    assert_eq!(lists(&Impact::of(&plan, &log)), ["2", "3", "1"]);
}
