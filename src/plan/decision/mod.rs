//! What a strategist decides: the steps, how they nest, and what each one waits for.

mod builders;
mod condition;
mod delta;
mod invariant;
mod strategy;
#[cfg(test)]
mod tests;
mod tree;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::tree::{Edge, Node, PerNode};
pub use self::{
    condition::Condition,
    delta::{Change, Delta},
    invariant::{Invariant, InvariantRecord},
    strategy::{Group, Strategy},
    tree::DecisionTree,
};
use super::{
    changeset::Changeset,
    error::{Error, Result},
    id::StepKey,
    json::check_depth,
    retry::RetryPolicy,
};

/// The most steps that a plan may have.
pub const MAX_STEPS: usize = 250_000;

/// One step of a plan, with the reasons for it.
///
/// ```
/// use planloom::StrategyDecision;
///
/// let ship = StrategyDecision::new("ship", "Ship the order").after(["pay", "pack"]);
/// assert_eq!(ship.after.len(), 2);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StrategyDecision {
    /// Its name, unique in the plan.
    pub key: StepKey,
    /// What to do, in one line.
    pub title: String,
    /// The details.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Arguments for a host's actor.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub input: serde_json::Value,
    /// Its place among the plan's steps, from 0.
    #[serde(default)]
    pub sequence: u32,
    /// The decision that it refines. Only the root has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<StepKey>,
    /// The innermost [`Group`] that it is written in, whose text is its context.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<StepKey>,
    /// The steps and groups whose results it is declared to need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<StepKey>,
    /// The steps and groups that it waits for only because they come first in the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<StepKey>,
    /// Commands that carry it out, in order, in place of an agent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shell: Vec<String>,
    /// Commands that must then succeed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// The agent preset for this step alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The model for this step alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How long one attempt may take, in place of the plan's limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// How many attempts may follow its first, in place of the plan's number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// How it is retried, in place of the plan's policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<RetryPolicy>,
    /// The actor that carries it out, in place of the plan's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The actor that reverses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undo: Option<String>,
    /// How long it waits once its dependencies are done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<Duration>,
    /// The time before which it does not start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Timestamp>,
    /// The name of the signal that it waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<String>,
    /// How long it waits for that signal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Duration>,
    /// What must hold of its dependencies' outputs for it to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    /// Whether its parent added it while the plan ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) added: bool,
    /// Whether it is left out, as a step already ticked is. It keeps its edges.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// Whether it was planned, or added by planloom.
    #[serde(default, skip_serializing_if = "Role::is_planned")]
    pub role: Role,
    /// Whether it is a repair for the reviewer's findings, which the plan's limit on repairs does not count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) answers_review: bool,
    /// The other ways that were weighed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    /// Why this way was chosen.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    /// What a person has said in correcting it, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guidance: Vec<String>,
    /// A person's changeset, which carries it out in place of any actor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_hand: Option<Changeset>,
    /// How often it has been superseded.
    #[serde(default, skip_serializing_if = "is_first")]
    pub version: u32,
    /// See [`Self::lineage`]. Unset, it is the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lineage: Option<StepKey>,
}

fn is_first(version: &u32) -> bool {
    *version == 0
}

/// Why a step is in its plan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The plan asks for it.
    #[default]
    Planned,
    /// It mends what the gate or the reviewer found, and drops out if an earlier result changes.
    Repair,
    /// It marks the finished steps in the plan's own file.
    Tick,
    /// It holds a person's edits to the plan's work as a whole.
    Amendment,
}

impl Role {
    fn is_planned(&self) -> bool {
        *self == Self::Planned
    }

    /// Whether planloom works the step's change out from the plan itself, with no actor.
    pub(crate) fn is_derived(self) -> bool {
        self == Self::Tick
    }
}

impl StrategyDecision {
    /// A step that waits for nothing.
    pub fn new(key: impl Into<StepKey>, title: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            title: title.into(),
            body: String::new(),
            input: serde_json::Value::Null,
            sequence: 0,
            parent: None,
            within: None,
            after: Vec::new(),
            follows: Vec::new(),
            shell: Vec::new(),
            checks: Vec::new(),
            agent: None,
            model: None,
            timeout: None,
            retries: None,
            retry: None,
            actor: None,
            undo: None,
            delay: None,
            not_before: None,
            awaits: None,
            deadline: None,
            when: Vec::new(),
            added: false,
            skipped: false,
            role: Role::Planned,
            answers_review: false,
            alternatives: Vec::new(),
            rationale: String::new(),
            guidance: Vec::new(),
            by_hand: None,
            version: 0,
            lineage: None,
        }
    }

    /// The name that its results and logs are filed under, which lasts when a revision changes its key.
    pub(crate) fn lineage(&self) -> &StepKey {
        self.lineage.as_ref().unwrap_or(&self.key)
    }

    /// The fields that say what to do, without its key or its dependencies.
    pub(crate) fn wording(&self) -> impl Serialize + PartialEq {
        (&self.title, &self.body, &self.input, &self.agent, &self.model, &self.shell, &self.checks)
    }

    /// Whether it falls to an agent or a model, which costs money.
    pub(crate) fn needs_agent(&self) -> bool {
        self.shell.is_empty() && self.by_hand.is_none() && !self.role.is_derived()
    }

    /// Makes it a new version, for an actor to run again.
    pub(crate) fn supersede(&mut self, guidance: Option<String>, shell: Option<String>) {
        self.version += 1;
        self.skipped = false;
        self.by_hand = None;
        self.guidance.extend(guidance);
        if let Some(command) = shell {
            self.shell = vec![command];
        }
    }

    /// Reads a decision that was kept as JSON.
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json)
            .map_err(|cause| Error::validation(format!("not a valid decision: {cause}")))
    }

    /// The step that [added](crate::Outcome::then) it, if one did.
    pub fn added_by(&self) -> Option<&StepKey> {
        if self.added { self.parent.as_ref() } else { None }
    }

    /// The fields that make it wait before it starts, if any is set.
    pub(crate) fn waits(&self) -> Option<impl PartialEq + use<'_>> {
        if self.delay.is_none() && self.not_before.is_none() && self.awaits.is_none() {
            return None;
        }
        Some((self.delay, self.not_before, &self.awaits, self.deadline))
    }

    /// Whether a plan's text could say all of it.
    pub(crate) fn fits_in_text(&self) -> bool {
        let has_timer = self.delay.is_some() || self.not_before.is_some();
        self.input.is_null()
            && self.actor.is_none()
            && self.undo.is_none()
            && self.retry.is_none()
            && self.deadline.is_none()
            && self.when.is_empty()
            && !has_timer
    }

    /// Whether the two differ in nothing but their places.
    pub(crate) fn is_same_anywhere(&self, other: &Self) -> bool {
        if self.sequence == other.sequence {
            return self == other;
        }
        *self == Self { sequence: self.sequence, ..other.clone() }
    }

    /// Refuses a step that could not be recorded, or could never run as it is written.
    pub(crate) fn validate(&self) -> Result<()> {
        let key = &self.key;
        check_depth(format_args!("the input of step {key}"), &self.input)?;
        let refuse = |fault: &str| Err(Error::validation(format!("step {key} {fault}")));
        if self.awaits.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return refuse("awaits a signal with no name");
        }
        if self.deadline.is_some() && self.awaits.is_none() {
            return refuse("has a deadline, and awaits no signal");
        }
        for Condition { pointer, value, .. } in &self.when {
            check_depth(format_args!("a condition of step {key}"), value)?;
            if !pointer.is_empty() && !pointer.starts_with('/') {
                return refuse(&format!(
                    "has the JSON pointer {pointer:?}, which must start with /"
                ));
            }
        }
        Ok(())
    }
}
