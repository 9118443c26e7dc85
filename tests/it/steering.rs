//! A host that revises or cancels a plan of typed steps.

use std::sync::{Arc, Mutex};

use planloom::*;
use serde_json::{Value, json};

/// Notes each attempt's step and input, and is blocked at the step `ship` until it is told more.
#[derive(Clone, Default)]
struct Shop(Arc<Mutex<Vec<(String, Value)>>>);

#[async_trait]
impl ExecuteActor for Shop {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let step = &attempt.step;
        if step.key.as_str() == "ship" && step.body.is_empty() {
            return Err(ActorError::blocked("where to?"));
        }
        self.0.lock().unwrap().push((step.key.to_string(), step.input.clone()));
        Ok(Outcome::new(step.key.as_str()))
    }
}

/// An order that is paid and packed, and waits to be shipped.
async fn order() -> (Engine, Shop, PlanId) {
    let shop = Shop::default();
    let engine = Engine::builder(MemoryStore::default()).actor("shop", shop.clone()).build();
    let steps = [
        StrategyDecision::new("pay", "Take payment").with_input(json!(42)),
        StrategyDecision::new("pack", "Pack").with_input(json!("box")),
        StrategyDecision::new("ship", "Ship").after(["pay", "pack"]).with_input(json!("fast")),
    ];
    let id = engine.create(PlanSpec::from_steps("shop", steps)).await.unwrap().id();
    assert_eq!(engine.run(id).await.unwrap_err().kind(), ErrorKind::Blocked);
    shop.0.lock().unwrap().clear();
    (engine, shop, id)
}

#[tokio::test]
async fn a_revision_keeps_keys_and_inputs_and_repeats_no_finished_step() {
    let (engine, shop, id) = order().await;
    let text = "- [ ] Take payment\n- [ ] Wrap\n- [ ] Pack\n- [ ] Ship\n  To Leeds";
    engine.correct(id, Correction::revise(text)).await.unwrap();
    let plan =
        engine.correct(id, Correction::revise(format!("{text}\n- [ ] Thank"))).await.unwrap();
    let calls = shop.0.lock().unwrap().clone();
    let keys = Vec::from_iter(calls.iter().map(|(key, _)| key.as_str()));
    assert_eq!(keys, ["2", "ship", "5"]);
    assert_eq!(calls[1].1, "fast");
    assert_eq!(plan.tree().get("pay").unwrap().input, 42);
}

#[tokio::test]
async fn a_revision_that_would_drop_or_repeat_a_finished_step_is_refused() {
    let (engine, shop, id) = order().await;
    for text in [
        "- [ ] Charge the card\n- [ ] Pack\n- [ ] Ship",
        "- [ ] Take payment\n  In euros\n- [ ] Pack\n- [ ] Ship",
        "## Invariants\n- Be kind\n## Steps\n- [ ] Take payment\n- [ ] Pack\n- [ ] Ship",
    ] {
        let error = engine.correct(id, Correction::revise(text)).await.unwrap_err();
        assert!(
            error.to_string().contains("step pay (Take payment), which is finished"),
            "{error}"
        );
    }
    assert!(shop.0.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_cancel_that_came_too_late_does_not_fire_at_the_next_correction() {
    let store = Arc::new(MemoryStore::default());
    let engine = EngineBuilder::new(store.clone()).actor("stub", ExecuteStubActor).build();
    let id = engine.create(PlanSpec::from_text("stub", "- Pick")).await.unwrap().id();
    engine.run(id).await.unwrap();
    // The request reaches the store just as the plan completes.
    store.send(id, &Request::Cancel.into()).await.unwrap();
    let plan = engine.correct(id, Correction::of("1").with("again")).await.unwrap();
    assert_eq!(plan.state(), State::Complete);
}

/// A gate that cannot measure the first time, because its engine is interrupted under it.
struct InterruptedOnce(Mutex<Option<Engine>>);

#[async_trait]
impl Gate for &'static InterruptedOnce {
    async fn judge(&self, _: &Candidate) -> Result<Verdict> {
        let Some(engine) = self.0.lock().unwrap().take() else {
            return Ok(Verdict::new([Check::passed("tests", "all pass")]));
        };
        engine.interrupt();
        Ok(Verdict::new([Check::blind("tests", "they were stopped", "run them")]))
    }
}

#[tokio::test]
async fn a_gate_that_was_interrupted_is_asked_again() {
    static GATE: InterruptedOnce = InterruptedOnce(Mutex::new(None));
    let store = MemoryStore::default();
    let engine =
        || Engine::builder(store.clone()).actor("stub", ExecuteStubActor).gate(&GATE).build();
    let first = engine();
    *GATE.0.lock().unwrap() = Some(first.clone());
    let id = first.create(PlanSpec::from_text("stub", "- Pick")).await.unwrap().id();
    assert_eq!(first.run(id).await.unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(engine().run(id).await.unwrap().state(), State::Complete);
}
