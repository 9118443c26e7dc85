//! A shop's order: take the payment, ask a person if it is large, wait a day, and ship it.
//! If any of that fails, what was done is undone.

use std::time::Duration;

use planloom::{EngineBuilder, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Short, so that the example ends in seconds. A plan that sleeps for a real day holds no task.
pub const DAY: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Receipt {
    cents: u32,
    large: bool,
}

/// The plan for one order.
pub fn order(item: &str, cents: u32) -> PlanSpec {
    let steps = [
        StrategyDecision::new("pay", "Take the payment")
            .actor("charge")
            .undo("refund")
            .with_input(json!(cents))
            .timeout(Duration::from_secs(5)),
        StrategyDecision::new("reserve", "Set the item aside")
            .actor("reserve")
            .undo("release")
            .after(["pay"]),
        StrategyDecision::new("review", "Ask a person about a large order")
            .actor("review")
            .when("pay", "/large", true)
            .awaits("answer")
            .deadline(2 * DAY),
        StrategyDecision::new("ship", "Ship it, after a day for second thoughts")
            .actor("ship")
            .after(["reserve", "review"])
            .delay(DAY),
    ];
    let mut spec = PlanSpec::new(item, steps);
    spec.settings.on_failure = OnFailure::Undo;
    spec
}

/// `post(key, request)` calls the bank or the warehouse, which ignore a key that they have seen.
pub fn actors(engine: EngineBuilder, post: fn(&str, &str)) -> EngineBuilder {
    engine
        .actor_fn("charge", move |attempt: Attempt| async move {
            let cents: u32 = attempt.input()?;
            post(&attempt.idempotency_key, &format!("charge {cents} cents"));
            Ok(Receipt { cents, large: cents >= 50_000 })
        })
        .actor_fn("refund", move |attempt: Attempt| async move {
            // The bank may have charged though no receipt came back, so this does not ask for one.
            let cents: u32 = attempt.input()?;
            post(&attempt.idempotency_key, &format!("refund {cents} cents"));
            Ok(())
        })
        .actor_fn("reserve", move |attempt: Attempt| async move {
            post(&attempt.idempotency_key, &format!("reserve the {}", attempt.spec.title));
            Ok(())
        })
        .actor_fn("release", move |attempt: Attempt| async move {
            post(&attempt.idempotency_key, &format!("release the {}", attempt.spec.title));
            Ok(())
        })
        .actor_fn("review", |attempt: Attempt| async move {
            let receipt: Receipt = attempt.output_of("pay")?;
            match attempt.signal::<bool>()? {
                Some(true) => Ok(format!("{} cents approved", receipt.cents)),
                Some(false) => Err(ActorError::failed("the order was turned down").permanent()),
                None => Err(ActorError::failed("nobody answered in two days").permanent()),
            }
        })
        .actor_fn("ship", move |attempt: Attempt| async move {
            post(&attempt.idempotency_key, &format!("ship the {}", attempt.spec.title));
            Ok(())
        })
}

#[tokio::main]
async fn main() -> planloom::Result<()> {
    // With a `SqliteStore` or a `PostgresStore`, the orders outlive the process.
    let engine = Engine::builder(MemoryStore::default());
    let engine = actors(engine, |_key, request| println!("  {request}")).build();
    tokio::spawn(Worker::new(&engine).run(|_, _| ()));

    println!("A small order needs no answer:");
    let kettle = engine.create(order("kettle", 3_000)).await?.id();
    println!("  it is {}", engine.wait(kettle).await?.state());

    println!("A large order is approved, by a webhook that is delivered twice:");
    let piano = engine.create(order("piano", 400_000)).await?.id();
    engine.signal(piano, "answer", &true, "webhook-1").await?;
    engine.signal(piano, "answer", &true, "webhook-1").await?;
    println!("  it is {}", engine.wait(piano).await?.state());

    println!("A large order gets no answer:");
    let harp = engine.create(order("harp", 900_000)).await?.id();
    println!("  it is {}", engine.wait(harp).await?.state());
    Ok(())
}
