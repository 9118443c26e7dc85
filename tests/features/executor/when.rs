//! The host's calls.

use cucumber::when;
use planloom::{
    Attempt, ExecuteResult, Executed, PlanId, StrategizeActor, StrategizeStubActor,
    StrategyDecision, StrategyRequest,
};

use super::Host;
use crate::support::eventually;

const SOME_PLAN: &str = "019b5600-0000-7000-8000-000000000001";

#[when("the strategize stub decides the steps")]
async fn stub_decides(host: &mut Host) {
    let request = StrategyRequest::new(SOME_PLAN, host.spec.clone()).unwrap();
    let strategy = StrategizeStubActor.strategize(&request).await.unwrap();
    host.invariants = strategy.invariants.iter().map(|rule| rule.record()).collect();
    host.decisions = strategy.decisions;
}

#[when(expr = "the host makes a strategy request for the plan id {string}")]
fn request(host: &mut Host, id: String) {
    host.note(StrategyRequest::new(&id, host.spec.clone()));
}

#[when(expr = "the host makes an attempt for the plan id {string}")]
fn attempt(host: &mut Host, id: String) {
    host.note(Attempt::new(&id, StrategyDecision::new("1", "Water the ferns")));
}

#[when("the host builds an executor with no lifecycle service")]
fn build_bare(host: &mut Host) {
    let built = std::mem::take(&mut host.builder).build();
    host.note(built);
}

#[when("the host builds an executor with a lifecycle service")]
fn build(host: &mut Host) {
    host.executor();
}

#[when(regex = "^the host runs (strategize|execute)$")]
async fn run(host: &mut Host, phase: String) {
    let id = host.id().await;
    run_phase(host, &phase, id).await;
}

#[when(regex = r#"^the host runs (strategize|execute) for the plan id "(.*)"$"#)]
async fn run_named(host: &mut Host, phase: String, id: String) {
    if let Some(id) = host.note(id.parse()) {
        run_phase(host, &phase, id).await;
    }
}

async fn run_phase(host: &mut Host, phase: &str, id: PlanId) {
    let executor = host.executor();
    if phase == "execute" {
        host.executed = host.note(eventually(executor.run_execute(id)).await);
    } else if let Some(result) = host.note(eventually(executor.run_strategize(id)).await) {
        host.decisions = result.decisions;
        host.invariants = result.invariants;
    }
}

#[when("the host builds the decisions")]
async fn build_decisions(host: &mut Host) {
    let built = host.executor().build_decisions(&host.plan().await).await;
    host.decisions = host.note(built).unwrap_or_default().decisions;
}

#[when(regex = "^the host reads the decision (.+)$")]
fn read_decision(host: &mut Host, json: String) {
    host.decisions = host.note(StrategyDecision::from_json(&json)).into_iter().collect();
}

#[when("the host makes an ExecuteResult from a changeset id alone")]
fn minimal_result(host: &mut Host) {
    host.executed = Some(Executed::Actor(ExecuteResult::new("c0ffee")));
}
