//! An actor that answers as a test has told it to.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use serde::Serialize;

use super::lock::lock;
use crate::{
    actor::{Attempt, ExecuteActor},
    plan::{
        decision::StrategyDecision,
        id::{PlanId, StepKey},
        record::{ActorError, Failure, Outcome, PlanSpec},
    },
};

/// How a [`Script`] answers one call. Any [`ActorError`] or [`Outcome`] converts into one.
#[derive(Debug, Clone)]
pub struct Answer {
    takes: Duration,
    result: Result<Outcome, Failure>,
}

impl Answer {
    /// Has the answer take this long, in virtual time.
    #[must_use]
    pub fn after(self, takes: Duration) -> Self {
        Self { takes, ..self }
    }
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self { takes: Duration::ZERO, result: Ok(outcome) }
    }
}

impl From<ActorError> for Answer {
    fn from(error: ActorError) -> Self {
        Self { takes: Duration::ZERO, result: Err(error.failure().clone()) }
    }
}

/// Succeeds with any value that serialises, or with an [`Outcome`].
pub fn succeed(output: impl Serialize + 'static) -> Answer {
    Outcome::of_any(output).into()
}

/// Fails, and is retried as the policy allows.
pub fn fail(message: impl Into<String>) -> Answer {
    ActorError::failed(message).into()
}

/// Fails, and is not retried.
pub fn fail_for_good(message: impl Into<String>) -> Answer {
    ActorError::failed(message).permanent().into()
}

/// Asks for a person.
pub fn block(reason: impl Into<String>) -> Answer {
    ActorError::blocked(reason).into()
}

/// Does not answer. The attempt runs until it times out, is stopped or is lost in a crash.
pub fn hang() -> Answer {
    succeed(()).after(Duration::MAX)
}

/// An actor that gives each step its answers in turn, and then repeats the last.
///
/// A step with no answers succeeds, and outputs its input. Each plan starts from the first answer.
/// Clones share their answers, so a test can keep one and change them while a plan runs.
#[derive(Debug, Clone, Default)]
pub struct Script(Arc<Mutex<Parts>>);

#[derive(Debug, Default)]
struct Parts {
    steps: HashMap<StepKey, Part>,
    undos: HashMap<StepKey, Part>,
    /// The actors that it stands in for.
    names: BTreeSet<String>,
    /// The keys of the steps that it has been shown, whether or not they are in a plan yet.
    keys: BTreeSet<StepKey>,
}

#[derive(Debug)]
struct Part {
    answers: Vec<Answer>,
    calls: HashMap<PlanId, usize>,
}

impl Script {
    /// The actor that a harness gives to steps that name none.
    pub const ACTOR: &str = "script";

    /// A script in which every step succeeds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the answers of the step `key`, in place of any that it had.
    pub fn step(&self, key: impl Into<StepKey>, answers: impl IntoIterator<Item = Answer>) -> Self {
        let part = self.part(answers);
        lock(&self.0).steps.insert(key.into(), part);
        self.clone()
    }

    /// Sets the answers of the actor that undoes the step `key`.
    pub fn undo(&self, key: impl Into<StepKey>, answers: impl IntoIterator<Item = Answer>) -> Self {
        let part = self.part(answers);
        lock(&self.0).undos.insert(key.into(), part);
        self.clone()
    }

    /// Has it stand in for the actor `name`, such as one that only a correction names.
    ///
    /// It finds by itself the actors that its answers name, and those of the plans that a harness starts.
    pub fn actor(&self, name: impl Into<String>) -> Self {
        lock(&self.0).names.insert(name.into());
        self.clone()
    }

    fn part(&self, answers: impl IntoIterator<Item = Answer>) -> Part {
        let answers = Vec::from_iter(answers);
        for outcome in answers.iter().flat_map(|answer| &answer.result) {
            self.play_steps(&outcome.added);
            if let Some(child) = &outcome.child {
                self.play_plan(child);
            }
        }
        Part { answers, calls: HashMap::new() }
    }

    pub(super) fn play_plan(&self, spec: &PlanSpec) {
        if !spec.actor.is_empty() {
            self.actor(&spec.actor);
        }
        if let Some(steps) = &spec.steps {
            self.play_steps(&steps.decisions);
        }
    }

    pub(super) fn play_steps(&self, steps: &[StrategyDecision]) {
        let names = steps.iter().flat_map(|step| step.actor.iter().chain(&step.undo));
        let mut parts = lock(&self.0);
        parts.names.extend(names.cloned());
        parts.keys.extend(steps.iter().map(|step| step.key.clone()));
    }

    pub(super) fn has_seen(&self, key: &str) -> bool {
        lock(&self.0).keys.contains(key)
    }

    pub(super) fn names(&self) -> BTreeSet<String> {
        let mut names = lock(&self.0).names.clone();
        names.insert(Self::ACTOR.to_owned());
        names
    }

    fn next_answer(&self, attempt: &Attempt) -> Option<Answer> {
        let mut parts = lock(&self.0);
        let parts = if attempt.undoes.is_some() { &mut parts.undos } else { &mut parts.steps };
        let part = parts.get_mut(&attempt.step.key)?;
        let calls = part.calls.entry(attempt.plan_id).or_default();
        let answer = part.answers.get(*calls).or(part.answers.last()).cloned();
        *calls += 1;
        answer
    }
}

#[async_trait]
impl ExecuteActor for Script {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let Some(answer) = self.next_answer(attempt) else {
            return Ok(Outcome::new(&attempt.step.input));
        };
        if !answer.takes.is_zero() {
            let working = tokio::time::sleep(answer.takes);
            if attempt.cancellation.run_until_cancelled(working).await.is_none() {
                return Err(ActorError::failed("it was stopped"));
            }
        }
        let mut outcome = answer.result?;
        if let Some(child) = outcome.child.as_mut().filter(|child| child.actor.is_empty()) {
            Self::ACTOR.clone_into(&mut Arc::make_mut(child).actor);
        }
        Ok(outcome)
    }
}
