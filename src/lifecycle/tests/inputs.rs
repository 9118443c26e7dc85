//! The files and outputs that a step is given.

use super::script::*;
use crate::{
    lifecycle::*,
    plan::{decision::Strategy, id::StepKey},
};

/// `b` and `c` follow `a`, `d` joins them, and `e` follows that.
fn diamond(read_only: bool) -> Script {
    let b = step("b", &["a"]);
    let c = step("c", &["a"]);
    let steps = [step("a", &[]), b, c, step("d", &["b", "c"]), step("e", &["d"])];
    let plan = executing_with("", |spec| {
        (spec.steps, spec.settings.read_only) = (Some(Strategy::new(steps)), read_only);
    });
    plan.finish_all()
}

/// The tree that the step starts from, the steps replayed on it, and those whose outputs it gets.
fn given(plan: &Plan, key: &str) -> [String; 3] {
    let Inputs { start, replays, outputs, .. } = Inputs::of(plan, &key.into());
    [start.unwrap().to_string(), listed(replays.iter().map(|(key, _)| key)), listed(outputs.keys())]
}

#[test]
fn a_step_starts_from_the_last_tree_that_all_its_ancestors_share() {
    let plan = diamond(false);
    assert_eq!(given(&plan, "a"), ["base", "", ""]);
    assert_eq!(given(&plan, "d"), ["after a", "b c", "b c"]);
    assert_eq!(given(&plan, "e"), ["after d", "", "d"]);
}

#[test]
fn the_shortcut_replays_only_what_the_largest_dependency_lacks() {
    let chain = [step("a", &[]), step("b", &["a"]), step("c", &["b"])];
    let rest = [step("far", &["a"]), step("it", &["c", "far"])];
    let plan = executing_steps(chain.into_iter().chain(rest)).finish_all();
    let Shortcut { start, replays } = Inputs::of(&plan, &"it".into()).shortcut.unwrap();
    assert_eq!(start.to_string(), "after c");
    assert_eq!(listed(replays.iter().map(|(key, _)| key)), "far");
}

#[test]
fn every_step_of_a_read_only_plan_starts_from_the_base() {
    assert_eq!(given(&diamond(true), "d"), ["base", "", "b c"]);
}

#[test]
fn steps_with_the_same_dependencies_share_their_inputs() {
    let plan = diamond(false);
    let inputs = Inputs::of(&plan, &"b".into());
    assert_eq!(["c", "d"].map(|key| inputs.also_serve(&plan, &key.into())), [true, false]);
}

#[test]
fn a_changeset_can_clash_only_with_earlier_changes_that_it_did_not_build_on() {
    let apart = ["idle", "far", "near", "own"].map(|key| step(key, &[]));
    let rest = [step("it", &["own"]), step("reader", &["near", "it"])];
    let plan = executing_steps(apart.into_iter().chain(rest));
    let plan = plan.finish_with("idle", Some(change("base", "base"))).finish_all();
    let independent = |reader: Option<&StepKey>| {
        listed(
            plan.independent_changes_before(&"it".into(), reader).into_iter().map(|(key, _)| key),
        )
    };
    assert_eq!([None, Some(&"reader".into())].map(independent), ["far near", "near"]);
}
