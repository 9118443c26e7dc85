//! What a strategist decides: the steps, how they nest, and what each one waits for.

mod invariant;
mod strategy;
#[cfg(test)]
mod tests;
mod tree;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use self::tree::{Edge, Node};
pub use self::{
    invariant::{Invariant, InvariantRecord},
    strategy::{Group, Strategy},
    tree::DecisionTree,
};
use super::{
    changeset::Changeset,
    error::{Error, Result},
    id::StepKey,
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
    /// Whether it is left out, as a step already ticked is. It keeps its edges.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// Whether it was planned, or added by planloom.
    #[serde(default, skip_serializing_if = "Role::is_planned")]
    pub role: Role,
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
    /// It mends what the gate found, and drops out if an earlier result changes.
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
            skipped: false,
            role: Role::Planned,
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

    /// Declares that it needs the results of these steps.
    #[must_use]
    pub fn after(mut self, keys: impl IntoIterator<Item = impl Into<StepKey>>) -> Self {
        self.after.extend(keys.into_iter().map(Into::into));
        self
    }

    /// Sets the arguments for a host's actor.
    #[must_use]
    pub fn with_input(self, input: serde_json::Value) -> Self {
        Self { input, ..self }
    }
}
