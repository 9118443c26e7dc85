//! Which corrections are taken, and what a revised text carries over.

use super::script::*;
use crate::plan::{
    decision::{Role, Strategy, StrategyDecision},
    record::{Correction, Edit, Settlement},
};

fn with_tick() -> Script {
    let tick = StrategyDecision { role: Role::Tick, ..step("tick", &["1"]) };
    executing(ONE).adopt(Strategy::new([StrategyDecision::new("1", "a"), tick]))
}

/// For each step of `text`, the key of the step that it carries on from, or else `new`.
fn forebears(plan: &Script, text: &str) -> String {
    let revised = plan.clone().corrected(Correction::revise(text));
    let new = "new".into();
    listed(
        revised
            .steps()
            .map(|(step, _)| plan.tree().get(step.lineage().as_str()).map_or(&new, |old| &old.key)),
    )
}

#[test]
fn an_unsound_correction_is_refused_with_its_fault() {
    let plan = with_tick();
    for (correction, fault) in [
        (Correction::of("1"), "needs guidance or a command"),
        (Correction::of("1").with(" "), "the guidance is empty"),
        (Correction::of("1").shell(" "), "the command is empty"),
        (again("9"), "no step 9"),
        (again("tick"), "no actor carries out step tick"),
        (again("1").foreseen_at(plan.version() - 1), "has changed since"),
    ] {
        assert!(plan.correct(correction).unwrap_err().to_string().contains(fault), "{fault}");
    }
    for sound in [
        again("1").foreseen_at(plan.version()),
        Correction::skip("tick"),
        amend(Some("tick")).into(),
    ] {
        assert!(plan.correct(sound.clone()).is_ok(), "{sound:?}");
    }
}

#[test]
fn an_amendment_of_the_whole_is_a_last_step_done_by_hand() {
    let plan = executing(ONE).corrected(amend(None));
    let last = plan.tree().get("amend-1").unwrap();
    assert_eq!((last.role, &last.by_hand), (Role::Amendment, &Some(change("base", "by hand"))));
}

#[test]
fn a_settlement_and_a_revised_text_are_kept_with_the_plan() {
    let settlement = Settlement { work: "work".into(), changeset: change("moved", "fitted") };
    let plan = executing(ONE).corrected(Edit::Settle(settlement.clone()));
    assert_eq!(plan.settlement(), Some(&settlement));
    assert_eq!(plan.corrected(Correction::revise(CHAIN)).spec().definition, CHAIN);
}

#[test]
fn a_revised_step_is_known_by_its_wording_then_its_title_and_never_by_its_key_alone() {
    let plan = executing(CHAIN);
    for (text, expected) in [
        ("- [ ] z\n- [ ] a\n- [ ] b\n- [ ] c", "new 1 2 3"),
        ("- [ ] b\n  more\n- [ ] b", "new 2"),
        ("- [ ] c\n  more\n- [ ] z", "3 new"),
        ("- [ ] a\n- [ ] b\n- [ ] c\n- [ ] a", "1 2 3 new"),
    ] {
        assert_eq!(forebears(&plan, text), expected, "{text}");
    }
}

#[test]
fn a_typo_can_be_mended_and_a_like_title_is_another_step() {
    let plan = executing("- [ ] Add the lgoin page for a.txt");
    for (text, expected) in [
        ("- [ ] Add the login page for a.txt.", "1"),
        ("- [ ] Add the logout page for a.txt", "new"),
        ("- [ ] Add the login page for b.txt", "new"),
    ] {
        assert_eq!(forebears(&plan, text), expected, "{text}");
    }
}

#[test]
fn steps_that_did_not_come_from_the_text_are_not_known_by_it() {
    let by_strategist = executing_with("- [ ] goal", |it| it.strategist = Some("own".to_owned()));
    for plan in [by_strategist, executing("- [ ] goal\n- [ ] another")] {
        let plan = plan.adopt(Strategy::new([step("a", &[])]));
        assert_eq!(forebears(&plan, "- [ ] z\n- [ ] a"), "new a");
    }
}

#[test]
fn a_corrected_command_stands_until_the_text_changes_that_command() {
    let plan = executing("- [ ] a\n  shell: `old`").corrected(Correction::of("1").shell("mine"));
    for (written, expected) in [("old", "mine"), ("new", "new")] {
        let revision = Correction::revise(format!("- [ ] a\n  shell: `{written}`"));
        assert_eq!(plan.clone().corrected(revision).tree().decisions()[0].shell, [expected]);
    }
}

#[test]
fn a_tick_in_a_revised_text_undoes_nothing_that_happened_in_the_plan() {
    const TICKED: &str = "- [x] a";
    let skipped = || executing(ONE).corrected(Correction::skip("1"));
    for (case, plan, text, is_skipped) in [
        ("left open", executing(ONE), ONE, false),
        ("ticked", executing(ONE), TICKED, true),
        ("left ticked", executing(TICKED), TICKED, true),
        ("unticked", executing(TICKED), ONE, false),
        ("done here", executing(ONE).finish("1"), TICKED, false),
        ("brought back", executing(TICKED).corrected(again("1")), TICKED, false),
        ("skipped", skipped(), ONE, true),
        ("skipped, then reworded", skipped(), "- [ ] b", false),
    ] {
        let revised = plan.corrected(Correction::revise(text));
        assert_eq!(revised.tree().decisions()[0].skipped, is_skipped, "{case}");
    }
}

#[test]
fn added_steps_outlast_a_revision() {
    for (text, expected) in [(ONE, "1 tick amend-1"), ("- [ ] b", "1 tick amend-1")] {
        let plan = with_tick().corrected(amend(None)).corrected(Correction::revise(text));
        assert_eq!(listed(plan.steps().map(|(step, _)| &step.key)), expected);
    }
}
