//! An attempt's inputs as the host's own types, and what it saves on the way.

use std::{collections::VecDeque, fmt::Display};

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::oneshot;

use super::{attempt::Attempt, progress::MoveRequest};
use crate::lifecycle::StepMove;
use crate::plan::{
    error::ErrorKind,
    json::check_depth,
    record::{ActorError, Checkpoint, Usage},
};

impl Attempt {
    /// The step's [input](crate::StrategyDecision::with_input).
    pub fn input<T: DeserializeOwned>(&self) -> Result<T, ActorError> {
        read("the step's input", &self.step.input)
    }

    /// The output of a step that this one waits for directly. In an undo, the step's own key gives its output.
    ///
    /// It fails if that step has no result, as when it was skipped.
    pub fn output_of<T: DeserializeOwned>(&self, step: impl AsRef<str>) -> Result<T, ActorError> {
        let step = step.as_ref();
        match self.dependencies.get(step) {
            Some(output) => read(format_args!("the output of step {step}"), output),
            None => Err(self.no_output(step)),
        }
    }

    /// The outputs of the steps that `step` has added, in the order in which they were added.
    ///
    /// Those that they have added in turn come after them. Steps that were skipped are left out.
    pub fn outputs_under<T: DeserializeOwned>(
        &self,
        step: impl AsRef<str>,
    ) -> Result<Vec<T>, ActorError> {
        let step = step.as_ref();
        let is_named = self.step.after.iter().any(|key| key == step);
        if !is_named && !self.dependencies.contains_key(step) && !self.added.contains_key(step) {
            return Err(self.no_output(step));
        }
        let mut outputs = Vec::new();
        let mut adders = VecDeque::from([step]);
        while let Some(adder) = adders.pop_front() {
            for key in self.added.get(adder).into_iter().flatten() {
                outputs.push(self.output_of(key)?);
                adders.push_back(key.as_str());
            }
        }
        Ok(outputs)
    }

    fn no_output(&self, step: &str) -> ActorError {
        let own = &self.step.key;
        if own == step || self.step.after.iter().any(|key| key == step) {
            return ActorError::failed(format!("step {step} has no output"))
                .permanent()
                .with_hint("allow for a step that was skipped, or that has no result to undo");
        }
        ActorError::failed(format!("step {own} does not wait directly for a step {step}"))
            .permanent()
            .with_hint("name it in the step's `after`")
    }

    /// The value of the signal that the step [awaited](crate::StrategyDecision::awaits), or `None` if its deadline came first.
    pub fn signal<T: DeserializeOwned>(&self) -> Result<Option<T>, ActorError> {
        let Some(signal) = &self.signal else { return Ok(None) };
        let value = read(format_args!("the signal {}", signal.name), &signal.value);
        value.map(Some).map_err(|it| it.with_hint("send another signal, then correct the step"))
    }

    /// Saves `value` for the next attempt of this step, and returns once it is durable.
    pub fn checkpoint(
        &self,
        value: &(impl Serialize + ?Sized),
    ) -> impl Future<Output = Result<(), ActorError>> + Send {
        let value = serde_json::to_value(value);
        async move {
            let value = value.map_err(|cause| ActorError::from(cause).permanent())?;
            check_depth("the checkpoint", &value)?;
            let checkpoint = Checkpoint::new(&self.idempotency_key, value);
            self.record(StepMove::Checkpointed(Arc::new(checkpoint))).await
        }
    }

    /// Has the plan's owner record `step_move`, and returns once it is durable.
    pub(crate) async fn record(&self, step_move: StepMove) -> Result<(), ActorError> {
        let Some(owner) = &self.move_requests else { return Ok(()) };
        let (saved, is_saved) = oneshot::channel();
        let lineage = self.step.lineage().clone();
        // If the owner is gone, `saved` is dropped with the request.
        _ = owner.send(MoveRequest { lineage, attempt: self.number, step_move, saved });
        is_saved.await.map_err(|_| {
            let message = "the checkpoint was not saved, since the attempt has been stopped";
            ActorError::of_kind(ErrorKind::Interrupted, message)
        })
    }

    /// What an earlier attempt last [saved](Self::checkpoint). A step that has been corrected starts afresh.
    pub fn last_checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>, ActorError> {
        self.checkpoint.as_ref().map(|value| read("the last checkpoint", value)).transpose()
    }

    /// Counts `usage` towards the plan's, even if the attempt then fails.
    pub fn report_usage(&self, usage: Usage) {
        self.usage.add(usage);
    }
}

/// The value will be the same at the next attempt, so a retry cannot help.
fn read<T: DeserializeOwned>(what: impl Display, value: &Value) -> Result<T, ActorError> {
    T::deserialize(value).map_err(|cause| {
        let wanted = std::any::type_name::<T>();
        ActorError::failed(format!("{what} cannot be read as {wanted}: {cause}"))
            .permanent()
            .with_hint("mend the actor or correct the step, then resume the plan")
    })
}
