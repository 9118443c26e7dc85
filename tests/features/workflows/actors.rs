//! The host's own actors, for what a script cannot do.

use std::sync::atomic::{AtomicBool, Ordering};

use planloom::{
    EngineBuilder, Error, ErrorKind, MAX_STEPS, StrategizeActor, Strategy, StrategyRequest, Usage,
    prelude::*, testing::MINUTE,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub fn register(builder: EngineBuilder) -> EngineBuilder {
    builder
        .actor_fn("charge", charge)
        .actor_fn("label", label)
        .actor_fn("fetch", fetch)
        .actor_fn("flood", flood)
        .actor_fn("copy", copy)
        .actor_fn("write", write)
        .actor_fn("look-up", |_| async { Ok(ask_a_busy_store()?) })
        .actor_fn("parse", |_| async { Ok(parse("many")?) })
}

#[derive(Deserialize)]
struct Order {
    cents: u32,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    paid: u32,
}

async fn charge(attempt: Attempt) -> Result<Receipt, ActorError> {
    let order: Order = attempt.input()?;
    Ok(Receipt { paid: order.cents })
}

async fn label(attempt: Attempt) -> Result<String, ActorError> {
    let receipt: Receipt = attempt.output_of("pay")?;
    Ok(format!("paid {} cents", receipt.paid))
}

/// Fetches one of four pages, and adds a step for the next.
async fn fetch(attempt: Attempt) -> Result<Outcome, ActorError> {
    let page: u32 = attempt.input()?;
    if page == 4 {
        return Ok(Outcome::new(page));
    }
    let next = StrategyDecision::new(format!("page-{}", page + 1), "Fetch a page");
    Ok(Outcome::new(page).then([next.actor("fetch").with_input(json!(page + 1))]))
}

/// Adds one step more than a plan of one step has room for.
async fn flood(_: Attempt) -> Result<Outcome, ActorError> {
    let steps = (0..MAX_STEPS).map(|number| StrategyDecision::new(number.to_string(), "Work"));
    Ok(Outcome::default().then(steps))
}

/// Copies ten batches, at one a minute. Until it has failed, it fails at the batch `drops_at`.
async fn copy(attempt: Attempt) -> Result<Value, ActorError> {
    let first_batch: u32 = attempt.last_checkpoint()?.unwrap_or(0);
    for batch in first_batch..10 {
        if attempt.step.input["drops_at"] == batch && attempt.failures == 0 {
            return Err(ActorError::failed("the connection dropped"));
        }
        tokio::time::sleep(MINUTE).await;
        attempt.checkpoint(&(batch + 1)).await?;
    }
    Ok(json!({"first_batch": first_batch, "failures": attempt.failures}))
}

/// Each attempt uses 100 tokens and writes 10. The first one then fails.
async fn write(attempt: Attempt) -> Result<Outcome, ActorError> {
    let usage = Usage::new(100, 10);
    if attempt.failures == 0 {
        attempt.report_usage(usage);
        return Err(ActorError::failed("the answer was cut off"));
    }
    Ok(Outcome::new("a draft").with_usage(usage).with_tool_calls(2))
}

fn ask_a_busy_store() -> planloom::Result<u32> {
    Err(Error::new(ErrorKind::Store, "the store is busy").transient())
}

fn parse(text: &str) -> Result<u32, Box<dyn std::error::Error + Send + Sync>> {
    Ok(text.parse()?)
}

/// A strategist that fails once, and then decides on one step.
pub struct Planner {
    pub step: String,
    pub has_failed: AtomicBool,
}

#[async_trait]
impl StrategizeActor for Planner {
    async fn strategize(&self, _: &StrategyRequest) -> Result<Strategy, ActorError> {
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            return Err(ActorError::failed("the model is busy"));
        }
        Ok(Strategy::new(vec![StrategyDecision::new(&self.step, &self.step)]))
    }
}
