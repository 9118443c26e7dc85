use cucumber::{given, when};
use humantime::Duration;
use planloom::testing::Harness;

use super::{
    Host,
    actors::{self, Planner},
};

#[given("no script stands in for the host's actors")]
fn no_script(host: &mut Host) {
    host.plans.kit = Harness::with_actors(actors::register);
}

#[given("the engine runs one attempt at a time")]
fn one_attempt(host: &mut Host) {
    host.plans.kit.deploy(|builder| actors::register(builder).max_attempts(1));
}

#[given(expr = "the host's actor {string} answers {string}")]
#[when(expr = "the host's actor {string} answers {string}")]
fn deploy_actor(host: &mut Host, name: String, answer: String) {
    host.plans.kit.deploy(move |builder| {
        let answer = answer.clone();
        actors::register(builder).actor_fn(&name, move |_| std::future::ready(Ok(answer.clone())))
    });
}

#[given(expr = "a plan whose strategist fails once, and then decides on the step {string}")]
fn failing_strategist(host: &mut Host, key: String) {
    host.plans.spec.definition = "Take an order".to_owned();
    host.plans.spec.strategist = Some("planner".to_owned());
    host.plans.kit.deploy(move |builder| {
        builder.strategist("planner", Planner { step: key.clone(), has_failed: false.into() })
    });
}

#[given(regex = r#"^step "(.+)" may not start until (.+) after the start$"#)]
fn not_before(host: &mut Host, key: String, time: Duration) {
    let time = host.plans.kit.now() + *time;
    let steps = &mut host.plans.spec.steps.as_mut().unwrap().decisions;
    let step = steps.iter_mut().find(|step| step.key == key.as_str()).unwrap();
    *step = step.clone().not_before(time);
}

#[given(expr = "the plan has the idempotency key {string}")]
fn idempotency_key(host: &mut Host, key: String) {
    host.plans.spec.idempotency_key = Some(key);
}
