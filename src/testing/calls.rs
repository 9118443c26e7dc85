//! The record of what the actors were asked to do.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use jiff::Timestamp;

use super::lock::lock;
use crate::{
    actor::{Attempt, ExecuteActor},
    plan::record::{ActorError, Outcome},
    store::clock::Clock,
};

/// One call of an actor.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// The name that the actor is registered under.
    pub actor: String,
    /// The virtual time at which it was called.
    pub at: Timestamp,
    /// What it was given: the step, its inputs, its signal and its idempotency key.
    pub attempt: Attempt,
}

impl Call {
    /// The key of the step.
    pub fn step(&self) -> &str {
        self.attempt.step.key.as_str()
    }

    /// Whether it was called to reverse the step.
    pub fn is_undo(&self) -> bool {
        self.attempt.undoes.is_some()
    }
}

pub(super) type Calls = Arc<Mutex<Vec<Call>>>;

/// An actor whose calls are written down.
pub(super) struct Watched {
    pub name: String,
    pub actor: Arc<dyn ExecuteActor>,
    pub clock: Clock,
    pub calls: Calls,
}

#[async_trait]
impl ExecuteActor for Watched {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let call =
            Call { actor: self.name.clone(), at: self.clock.now(), attempt: attempt.clone() };
        lock(&self.calls).push(call);
        self.actor.execute(attempt).await
    }
}
