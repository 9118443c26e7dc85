//! What steps, invariants and strategies say of themselves.

mod tree;

use serde_json::json;

use super::*;

fn step(key: &str, after: &[&str]) -> StrategyDecision {
    StrategyDecision::new(key, key).after(after.iter().copied())
}

fn keys<'a>(steps: impl IntoIterator<Item = &'a StrategyDecision>) -> Vec<&'a str> {
    steps.into_iter().map(|step| step.key.as_str()).collect()
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().copied().map(String::from).collect()
}

fn by_hand() -> StrategyDecision {
    StrategyDecision { by_hand: Some(Changeset::new("old".into(), "new".into())), ..step("a", &[]) }
}

#[test]
fn a_decision_is_stored_without_its_defaults_and_read_back_whole() {
    let plain = step("a", &[]);
    assert_eq!(json!(plain), json!({"key": "a", "title": "a", "sequence": 0}));
    let full = StrategyDecision { version: 1, role: Role::Repair, ..plain }.with_input(json!(7));
    assert_eq!(full.input, 7);
    assert_eq!(StrategyDecision::from_json(&json!(full).to_string()).unwrap(), full);
}

#[test]
fn only_a_step_that_nothing_else_carries_out_needs_an_agent() {
    let shell = StrategyDecision { shell: texts(&["make"]), ..step("a", &[]) };
    let tick = StrategyDecision { role: Role::Tick, ..step("a", &[]) };
    assert!(step("a", &[]).needs_agent());
    assert_eq!([shell, tick, by_hand()].map(|step| step.needs_agent()), [false; 3]);
}

#[test]
fn a_superseded_step_is_a_new_version_for_an_actor_to_run() {
    let mut old = StrategyDecision { skipped: true, shell: texts(&["make"]), ..by_hand() };
    old.supersede(Some("gently".to_owned()), Some("just".to_owned()));
    let guidance = texts(&["gently"]);
    let shell = texts(&["just"]);
    assert_eq!(old, StrategyDecision { version: 1, guidance, shell, ..step("a", &[]) });
}

#[test]
fn a_command_or_a_glob_makes_an_invariant_checked() {
    let stated = Invariant::new("be kind");
    let run = Invariant { checks: texts(&["lint"]), ..stated.clone() };
    let guarded = Invariant { protect: texts(&["docs"]), ..stated.clone() };
    assert_eq!([stated, run, guarded].map(|rule| rule.record().checked), [false, true, true]);
}

#[test]
fn a_glob_protects_what_it_names_and_all_within() {
    let rule = Invariant { protect: texts(&["./docs/", "*.lock"]), ..Invariant::new("") };
    let paths = texts(&["docs/a/b.md", "src/docs", "Cargo.lock"]);
    assert_eq!(rule.protected(&paths).unwrap(), ["docs/a/b.md", "Cargo.lock"]);
}

#[test]
fn an_invariant_is_held_once() {
    let strategy = Strategy::default().with_invariants(["a", "b", "a"].map(Invariant::new));
    assert_eq!(strategy.invariants, ["a", "b"].map(Invariant::new));
}

#[test]
fn the_commands_are_those_of_live_steps_and_of_invariants() {
    let shell = texts(&["make"]);
    let checks = texts(&["test"]);
    let live = StrategyDecision { shell, checks, ..step("a", &[]) };
    let skipped = StrategyDecision { shell: texts(&["rm"]), skipped: true, ..step("b", &[]) };
    let rule = Invariant { checks: texts(&["lint"]), ..Invariant::new("") };
    let strategy = Strategy::new([live, skipped]).with_invariants([rule]);
    assert_eq!(Vec::from_iter(strategy.commands()), ["make", "test", "lint"]);
}
