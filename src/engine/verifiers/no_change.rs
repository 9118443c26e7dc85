//! An actor that changed no file. An agent has then often only asked a question, so its step is not done.

use std::time::Duration;

use async_trait::async_trait;

use crate::{
    actor::{Attempt, marker},
    engine::{submission::Submission, verifier::Verifier},
    plan::{
        decision::Role,
        error::ErrorKind,
        record::{ActorError, ExceptionType},
        remedy::Remedy,
        retry::Retry,
        text::listed,
    },
};

/// Fails an attempt that changed no file, unless something else shows that the step is done.
///
/// Files that an earlier attempt left do not count, since they may be half-finished.
pub(super) struct NoChange;

#[async_trait]
impl Verifier for NoChange {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        if work.outcome().is_none() {
            return Ok(());
        }
        let Some(changeset) = work.changeset() else { return Ok(()) };
        let has_added_nothing = work.start.as_ref() == Some(&changeset.output);
        if changeset.is_empty() {
            work.keeps_files = false;
        } else if !has_added_nothing || work.attempt().objection.is_some() {
            // An author may dispute a finding and change nothing. The reviewer judges that.
            return Ok(());
        }
        let paths = work.services.context()?.sandbox().changed_in_origin(work.began).await;
        work.warn_of("may have worked in your own checkout, which changed meanwhile", &paths);

        let Some(outcome) = work.outcome() else { return Ok(()) };
        if !outcome.denied.is_empty() {
            return Err(ActorError::denied(&listed(&outcome.denied)));
        }
        let attempt = work.attempt();
        if !must_say_why(attempt) {
            return Ok(());
        }
        let said = outcome.said();
        let prompt = attempt.prompt();
        if marker::no_change_reason(said, &prompt).is_some() {
            return Ok(());
        }
        let warnings: String = work.warnings.iter().map(|it| format!("; it {it}")).collect();
        let warnings = attempt.secrets.hide(warnings.as_bytes());
        Err(unexplained(attempt, marker::last_words(said, &prompt), &warnings))
    }
}

/// Whether the step is an agent's, and nothing but the agent's word could show that it is done.
fn must_say_why(attempt: &Attempt) -> bool {
    let step = &attempt.step;
    // The gate is a repair's check.
    let is_checked = !step.checks.is_empty() || step.role == Role::Repair;
    attempt.is_an_agents() && !is_checked && !attempt.spec.settings.allow_empty
}

/// The first time, the agent is asked once more, which spends no retry. The second time, the step is blocked.
fn unexplained(attempt: &Attempt, last_words: String, warnings: &str) -> ActorError {
    let was_asked_again = attempt.last_failure.as_ref().is_some_and(|last| {
        last.exception_type == ExceptionType::NoChange && last.kind != ErrorKind::Blocked
    });
    let mut error = if was_asked_again {
        let ending = if last_words.is_empty() {
            String::new()
        } else {
            format!(", and ended with: {last_words}")
        };
        ActorError::blocked(format!("the agent changed no file{ending}{warnings}"))
            .with_remedy(Remedy::AllowEmpty)
    } else {
        let mut error = ActorError::failed(format!(
            "the agent changed no file and did not say why, so it is asked once more{warnings}"
        ));
        error.failure.retry = Retry::Postponed(Duration::ZERO);
        error
    };
    error.failure.exception_type = ExceptionType::NoChange;
    error.with_output(last_words)
}
