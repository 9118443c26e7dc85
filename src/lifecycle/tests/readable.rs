//! `decide` grants no event that could not be read back.

use std::sync::Arc;

use serde_json::json;
use uuid::Uuid;

use super::walk::{graph, result};
use crate::{
    lifecycle::*,
    plan::record::{Goal, PlanSpec, Settings, Usage},
};

fn after(commands: impl IntoIterator<Item = Command>) -> Plan {
    let mut plan = Plan::new(Uuid::nil().into(), PlanSpec::default().into());
    for command in commands {
        for event in decide(&plan, command).unwrap() {
            plan.apply(&event);
        }
    }
    plan
}

fn running_a_step() -> Plan {
    after([
        Command::Start(Phase::Strategize),
        Command::Decide(graph(&[0])),
        Command::Complete,
        Command::Start(Phase::Execute),
        Command::Step("0".into(), StepMove::Started),
    ])
}

#[test]
fn a_price_that_is_no_number_is_refused() {
    let settings = Box::new(Settings { price: Some([f64::NAN, 1.0]), ..Settings::default() });
    let refusal =
        decide(&after([]), Command::Configure { goal: Goal::Apply, settings, gated: false });
    assert!(matches!(refusal, Err(Refusal::Invalid(_))), "{refusal:?}");
}

#[test]
fn a_tree_with_no_steps_is_refused() {
    let plan = after([Command::Start(Phase::Strategize)]);
    assert_eq!(decide(&plan, Command::Decide(Arc::default())), Err(Refusal::NoDecisions));
}

#[test]
fn an_output_that_is_nested_too_deep_is_refused() {
    let mut deep = result();
    Arc::make_mut(&mut deep).outcome.output = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let refusal = decide(&running_a_step(), Command::Step("0".into(), StepMove::Finished(deep)));
    assert!(matches!(refusal, Err(Refusal::Invalid(_))));
}

#[test]
fn a_cost_that_is_no_number_is_dropped() {
    let usage = Usage { cost_usd: Some(f64::INFINITY), ..Usage::new(1, 2) };
    let events = decide(&running_a_step(), Command::Spend(usage)).unwrap();
    assert_eq!(events, [Event::Spent(Usage::new(1, 2))]);
}
