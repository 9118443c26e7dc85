//! The two actors that need no model and no program.

use async_trait::async_trait;
use serde_json::json;

use super::{Attempt, ExecuteActor, StrategizeActor, StrategyRequest};
use crate::{
    import::import_spec,
    plan::{
        decision::Strategy,
        record::{ActorError, Outcome},
    },
};

/// Takes the steps that are written in the definition, and decides nothing of its own.
#[derive(Debug, Clone, Copy, Default)]
pub struct StrategizeStubActor;

#[async_trait]
impl StrategizeActor for StrategizeStubActor {
    async fn strategize(&self, request: &StrategyRequest) -> Result<Strategy, ActorError> {
        let spec = &request.spec;
        Ok(import_spec(spec)?.strategy.with_invariants(spec.settings.invariants.clone()))
    }
}

/// A dry run. It changes nothing, counts each tool once without calling it, and says so in its output.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExecuteStubActor;

#[async_trait]
impl ExecuteActor for ExecuteStubActor {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        Ok(Outcome {
            tool_calls: attempt.tools.discover().len() as u64,
            ..Outcome::new(json!({ "dry_run": true }))
        })
    }
}
