//! An agent that changed no file. It has often only asked a question, so that is not yet done.

use std::time::Duration;

use super::Job;
use crate::{
    actor::marker,
    engine::executor::PhaseResult,
    plan::{
        decision::Role,
        error::ErrorKind,
        record::{ActorError, Outcome, PlanSpec},
        retry::Retry,
        text::listed,
    },
};

impl Job {
    /// Fails an attempt that changed no file, unless something else shows that the step is done.
    pub(super) fn accept_no_change(&self, outcome: &Outcome) -> PhaseResult {
        if !outcome.denied.is_empty() {
            return Err(ActorError::denied(&listed(&outcome.denied)));
        }
        let attempt = &self.attempt;
        let step = &attempt.step;
        let is_agents = attempt.spec.actor == PlanSpec::RUNTIME_ACTOR && step.needs_agent();
        // The gate is a repair's check.
        let is_checked = !step.checks.is_empty() || step.role == Role::Repair;
        if !is_agents || is_checked || attempt.spec.settings.allow_empty {
            return Ok(());
        }
        let said = outcome.summary().or(outcome.output["stdout"].as_str()).unwrap_or_default();
        let prompt = attempt.prompt();
        if marker::no_change_reason(said, &prompt).is_some() {
            return Ok(());
        }

        let warnings: String = self.warnings.iter().map(|it| format!("; it {it}")).collect();
        let warnings = attempt.secrets.hide(warnings.as_bytes());
        let was_asked_again = attempt.last_failure.as_ref().is_some_and(|last| {
            last.exception_type == crate::plan::record::ExceptionType::NoChange
                && last.kind != ErrorKind::Blocked
        });
        let mut error = if was_asked_again {
            let ending = match marker::last_words(said, &prompt) {
                words if words.is_empty() => String::new(),
                words => format!(", and ended with: {words}"),
            };
            ActorError::blocked(format!("the agent changed no file{ending}{warnings}"))
                .with_hint("if no change is needed, add --allow-empty")
        } else {
            let mut error = ActorError::failed(format!(
                "the agent changed no file and did not say why, so it is asked once more{warnings}"
            ));
            // This spends no retry.
            error.failure.retry = Retry::Postponed(Duration::ZERO);
            error
        };
        error.failure.exception_type = crate::plan::record::ExceptionType::NoChange;
        Err(error.with_output(marker::last_words(said, &prompt)))
    }
}
