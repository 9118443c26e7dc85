//! The steps that describe a plan, and say how its actors and its store behave.

use cucumber::{gherkin::Step, given, when};

use super::{words, world::PlanWorld};
use crate::{
    plan::{
        decision::Strategy,
        record::{ApprovalPoint, OnFailure, Outcome, PlanSpec},
    },
    testing::script::{Script, succeed},
};

#[given("a plan with the steps:")]
fn plan_with_steps(world: &mut PlanWorld, step: &Step) {
    world.spec.steps = Some(Strategy::new(words::steps(step)));
}

#[given(expr = "the plan runs {int} steps at once")]
fn runs_at_once(world: &mut PlanWorld, jobs: usize) {
    world.spec.settings.jobs = jobs;
}

#[given("the plan undoes itself if a step fails for good")]
fn undo_on_failure(world: &mut PlanWorld) {
    world.spec.settings.on_failure = OnFailure::Undo;
}

#[given("the plan needs an approval before any step runs")]
fn needs_approval(world: &mut PlanWorld) {
    world.spec.settings.approve.insert(ApprovalPoint::Strategy);
}

#[given(regex = r#"^step "([^"]+)" (?:now )?((?:succeeds|fails|blocks|hangs|takes)\b.*)$"#)]
#[when(regex = r#"^step "([^"]+)" now ((?:succeeds|fails|blocks|hangs|takes)\b.*)$"#)]
fn step_answers(world: &mut PlanWorld, key: String, answers: String) {
    world.script.step(key, words::answers(&answers));
}

#[given(regex = r#"^the undo of "([^"]+)" (?:now )?((?:succeeds|fails|blocks|hangs|takes)\b.*)$"#)]
#[when(regex = r#"^the undo of "([^"]+)" now ((?:succeeds|fails|blocks|hangs|takes)\b.*)$"#)]
fn undo_answers(world: &mut PlanWorld, key: String, answers: String) {
    world.script.undo(key, words::answers(&answers));
}

#[given(regex = r#"^step "([^"]+)" (?:now )?adds the steps:$"#)]
#[when(regex = r#"^step "([^"]+)" now adds the steps:$"#)]
fn adds_steps(world: &mut PlanWorld, key: String, step: &Step) {
    world.script.step(key, [succeed(Outcome::default().then(words::steps(step)))]);
}

#[given(expr = "step {string} starts a child plan with the steps:")]
fn starts_child(world: &mut PlanWorld, key: String, step: &Step) {
    let child = PlanSpec::from_steps(Script::ACTOR, words::steps(step));
    world.script.step(key, [succeed(Outcome::child(child))]);
}

#[given("the store refuses the next write")]
#[when("the store refuses the next write")]
fn store_refuses(world: &mut PlanWorld) {
    world.kit.store().fail_next_append();
}

#[given("the store loses its reply to the next write")]
#[when("the store loses its reply to the next write")]
fn store_loses_reply(world: &mut PlanWorld) {
    world.kit.store().lose_next_reply();
}
