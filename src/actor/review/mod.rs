//! Asking an agent to review a change.

mod answer;
mod prompt;

use std::sync::Arc;

pub(crate) use self::prompt::Evidence;
use self::prompt::ReviewPrompt;
use super::{Attempt, RuntimeActor};
use crate::plan::{
    record::{ActorError, Finding, PlanSpec},
    text::tail,
};

/// Tells a command that it is to review.
const ROLE_VARIABLE: &str = "PLANLOOM_ROLE";
/// How much of an answer that cannot be read is quoted.
const QUOTED_BYTES: usize = 4 * 1024;

/// What the plan's reviewer finds in the work of `author`. What it consumes is counted as that attempt's.
///
/// An answer that cannot be read is asked for once more.
pub(crate) async fn ask_reviewer(
    author: &Attempt,
    evidence: &Evidence,
) -> Result<Vec<Finding>, ActorError> {
    let reviewer = reviewer_of(author);
    let mut unreadable: Option<(String, String)> = None;
    loop {
        let prompt = ReviewPrompt { attempt: author, evidence, unreadable: unreadable.as_ref() };
        let prompt = prompt.to_string();
        let mut asked = RuntimeActor::ask(&reviewer, prompt.clone()).await;
        let usage = match &mut asked {
            Ok(outcome) => outcome.usage.take(),
            Err(error) => error.failure.usage.take(),
        };
        if let Some(usage) = usage {
            author.usage.add(usage);
        }
        let outcome = asked?;
        let said = answer::without_echo(outcome.said(), &prompt);
        let quoted = tail(said, QUOTED_BYTES);
        match answer::read(said, &author.secrets) {
            Ok(findings) => return Ok(findings),
            Err(fault) if unreadable.is_some() => {
                let message = format!("twice, its answer could not be read: {fault}");
                return Err(ActorError::failed(message).with_output(quoted));
            }
            Err(fault) => unreadable = Some((fault, quoted.to_owned())),
        }
    }
}

/// The same attempt, with the reviewer in the place of its agent.
fn reviewer_of(author: &Attempt) -> Attempt {
    let mut reviewer = author.clone();
    let settings = author.spec.settings.for_reviewer();
    reviewer.spec = Arc::new(PlanSpec { settings, ..PlanSpec::clone(&author.spec) });
    reviewer.step.agent = None;
    reviewer.step.model = None;
    reviewer.read_only = true;
    reviewer.is_reviewers = true;
    reviewer.environment.push((ROLE_VARIABLE.to_owned(), "review".into()));
    reviewer
}
