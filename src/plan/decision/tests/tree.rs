//! What a tree refuses, and what it says of its graph.

use petgraph::Direction::{Incoming, Outgoing};
use serde_json::json;

use super::{keys, step};
use crate::plan::decision::tree::FIRST_GROUP;
use crate::plan::decision::*;

/// `c` needs the group of `a` and `b`, `d` merely follows `c`, and `e` stands alone.
fn sample() -> DecisionTree {
    let d = StrategyDecision { follows: vec!["c".into()], ..step("d", &[]) };
    let steps = [step("a", &[]), step("b", &[]), step("c", &["ab"]), d, step("e", &[])];
    let groups = vec![Group::new("ab", vec!["a".into(), "b".into()])];
    DecisionTree::new(Strategy { groups, ..Strategy::new(steps) }).unwrap()
}

fn edited(edit: impl FnOnce(&mut Strategy)) -> Strategy {
    let mut strategy = sample().strategy().clone();
    edit(&mut strategy);
    strategy
}

fn refusal(strategy: Strategy) -> String {
    DecisionTree::new(strategy).unwrap_err().to_string()
}

#[test]
fn a_group_stands_for_its_members_and_delays_nothing() {
    let mut strategy =
        Strategy::new([step("a", &[]), step("b", &[]), step("c", &["ab"]), step("d", &[])]);
    strategy.groups.push(Group::new("ab", vec!["b".into(), "a".into()]));
    let tree = DecisionTree::new(strategy).unwrap();
    assert_eq!(keys(tree.plan_order()), ["a", "b", "c", "d"]);
    assert_eq!(keys(tree.dependencies("c")), ["a", "b"]);
    assert_eq!(keys(tree.dependents("a")), ["c"]);
    assert_eq!(tree.get("ab"), None);
}

#[test]
fn a_cycle_is_refused_with_its_keys_alone() {
    let cycle = [step("x", &["a"]), step("a", &["b"]), step("b", &["c"]), step("c", &["a"])];
    assert!(refusal(Strategy::new(cycle)).ends_with("cycle: a after b after c after a"));
    assert!(refusal(Strategy::new([step("a", &["a"])])).ends_with("cycle: a after a"));
}

#[test]
fn unsound_strategies_are_refused_by_name() {
    assert!(refusal(Strategy::default()).contains("not 0"));
    assert!(refusal(Strategy::new([step("", &[])])).contains("empty"));
    assert!(
        refusal(Strategy::new([step("a", &[]), step("a", &[])]))
            .contains("two steps have the key a")
    );
    assert!(refusal(Strategy::new([step("a", &["z"])])).contains("depends on z"));
    let mut own_parent = Strategy::new([step("a", &[]), step("b", &[])]);
    own_parent.decisions[1].parent = Some("b".into());
    assert!(refusal(own_parent).contains("parent of step b"));
    let mut endless = Strategy::new([step("a", &[])]);
    endless.groups.push(Group { within: Some("g".into()), ..Group::new("g", Vec::new()) });
    assert!(refusal(endless).contains("group g"));
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let link = |n: usize| {
        StrategyDecision::new(n.to_string(), "").after(n.checked_sub(1).map(|n| n.to_string()))
    };
    let mut chain = Strategy::new((0..50_000).map(link));
    assert_eq!(DecisionTree::new(chain.clone()).unwrap().dependents("0").len(), 49_999);
    chain.decisions[0].after.push("49999".into());
    assert!(refusal(chain).len() < 500);
}

#[test]
fn unsound_nesting_inputs_and_globs_are_refused() {
    let deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let bad_glob = Invariant { protect: vec!["[".to_owned()], ..Invariant::new("") };
    for (strategy, fault) in [
        (edited(|it| it.decisions[1].parent = None), "parent of step b"),
        (edited(|it| it.decisions[1].within = Some("a".into())), "within an unknown group"),
        (edited(|it| it.decisions[1].input = deep), "the input of step b"),
        (edited(|it| it.invariants.push(bad_glob)), "bad glob"),
    ] {
        assert!(refusal(strategy).contains(fault), "{fault}");
    }
}

#[test]
fn a_long_cycle_is_shown_by_its_ends() {
    let ring = |length: usize| {
        let link = |n: usize| step(&n.to_string(), &[&((n + 1) % length).to_string()]);
        let message = refusal(Strategy::new((0..length).map(link)));
        message.split_once("cycle: ").unwrap().1.replace(" after", "")
    };
    assert_eq!(ring(20), "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 0");
    assert_eq!(ring(21), "0 1 2 3 4 5 6 7 8 9 … 11 12 13 14 15 16 17 18 19 20 0");
}

#[test]
fn a_cycle_is_placed_at_its_first_line_whatever_else_it_waits_for() {
    let steps = [step("ok", &[]), step("a", &["ok", "b", "ok"]), step("b", &["a"])];
    let error = DecisionTree::with_lines(Strategy::new(steps), |node| Some(10 + node)).unwrap_err();
    let expected = "line 11: the steps wait for each other in a cycle: a after b after a";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn plan_order_puts_dependencies_first() {
    let steps = [step("a", &["c"]), step("b", &[]), step("c", &[])];
    let tree = DecisionTree::new(Strategy::new(steps)).unwrap();
    assert_eq!(keys(tree.plan_order()), ["b", "c", "a"]);
    assert_eq!((tree.order(), [0, 1, 2].map(|node| tree.rank(node))), (&[1, 2, 0][..], [2, 0, 1]));
}

#[test]
fn following_a_step_is_waiting_for_it_but_not_needing_it() {
    let tree = sample();
    assert_eq!(keys(tree.ancestors("d")), ["a", "b", "c"]);
    assert_eq!(keys(tree.dependents("a")), ["c", "d"]);
    assert_eq!(tree.declared_dependents("a"), [&"c".into()].into());
    assert_eq!(tree.declared_dependents("c"), [].into());
}

#[test]
fn enclosing_groups_come_innermost_first() {
    let strategy = edited(|it| {
        it.groups.push(Group { within: Some("ab".into()), ..Group::new("inner", Vec::new()) });
        it.decisions[0].within = Some("inner".into());
    });
    let tree = DecisionTree::new(strategy).unwrap();
    let groups = tree.enclosing(tree.get("a").unwrap()).map(|group| group.key.as_str());
    assert_eq!(Vec::from_iter(groups), ["inner", "ab"]);
}

#[test]
fn a_last_step_takes_a_free_key_and_follows_every_loose_end() {
    let mut tree = sample();
    // A conflict may lapse, so it does not count as waiting.
    tree.add_conflict(3, 4);
    let strategy = tree.with_last(["a", "z"].map(String::from).into_iter(), step("", &[]));
    let expected = StrategyDecision {
        sequence: 5,
        parent: Some("a".into()),
        follows: vec!["d".into(), "e".into()],
        ..StrategyDecision::new("z", "")
    };
    assert_eq!(strategy.decisions.last(), Some(&expected));
}

#[test]
fn a_node_is_the_same_only_if_nothing_in_it_has_changed() {
    let strategy = edited(|it| {
        it.decisions[1].body.push('!');
        it.groups[0].text.push('!');
    });
    let tree = DecisionTree::new(strategy).unwrap();
    let same = [0, 1, 2, FIRST_GROUP].map(|node| tree.same_in(&sample(), node, PartialEq::eq));
    assert_eq!(same, [Some(0), None, Some(2), None]);
    assert_eq!(tree.same_in(&tree, FIRST_GROUP, PartialEq::eq), Some(FIRST_GROUP));
}

#[test]
fn conflicts_come_and_go_without_touching_the_written_edges() {
    let mut tree = sample();
    tree.add_conflict(2, 4);
    assert_ne!(tree, sample());
    assert_eq!(keys(tree.conflicts().flat_map(|(met, later)| [met, later])), ["c", "e"]);
    assert!(tree.drop_conflicts(2, Incoming).is_empty());
    assert_eq!(tree.drop_conflicts(2, Outgoing), [4]);
    assert_eq!(tree, sample());
}

#[test]
fn a_tree_is_stored_as_its_strategy_and_checked_when_read() {
    let mut json = serde_json::to_value(sample()).unwrap();
    assert_eq!(json, serde_json::to_value(sample().strategy()).unwrap());
    let read = |json| serde_json::from_value::<DecisionTree>(json);
    assert_eq!(read(json.clone()).unwrap(), sample());
    json["decisions"][0]["after"] = json!(["d"]);
    assert!(read(json).unwrap_err().to_string().contains("cycle"));
}
