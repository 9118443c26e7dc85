//! A plan's steps, groups and invariants, taken together.

use serde::{Deserialize, Serialize};

use super::{StrategyDecision, invariant::Invariant};
use crate::plan::{error::Result, id::StepKey};

/// Everything that Strategize decides. [`DecisionTree::new`](crate::DecisionTree::new) checks that it is sound.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Strategy {
    /// The steps, in file order. The first is the root.
    pub decisions: Vec<StrategyDecision>,
    /// The groups that steps wait for or are written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// The rules that bind every step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<Invariant>,
    /// The plan's text that belongs to no step, such as an overview. Editing it runs no step again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub context: String,
}

impl Strategy {
    /// Numbers the steps in the order given, and makes the first the parent of those that have none.
    pub fn new(decisions: impl IntoIterator<Item = StrategyDecision>) -> Self {
        let mut decisions: Vec<_> = decisions.into_iter().collect();
        let root = decisions.first().map(|root| root.key.clone());
        for (decision, sequence) in decisions.iter_mut().zip(0..) {
            decision.sequence = sequence;
            if sequence > 0 && decision.parent.is_none() {
                decision.parent.clone_from(&root);
            }
        }
        Self { decisions, ..Self::default() }
    }

    /// Adds the invariants that it does not hold yet.
    #[must_use]
    pub fn with_invariants(mut self, invariants: impl IntoIterator<Item = Invariant>) -> Self {
        for invariant in invariants {
            if !self.invariants.contains(&invariant) {
                self.invariants.push(invariant);
            }
        }
        self
    }

    /// Refuses a bad glob in an invariant, and a step that is not valid.
    pub(crate) fn check_inputs(&self) -> Result<()> {
        for invariant in &self.invariants {
            invariant.validate()?;
        }
        for step in &self.decisions {
            step.validate()?;
        }
        Ok(())
    }

    /// Every command that the plan would run.
    pub fn commands(&self) -> impl Iterator<Item = &String> {
        let live = self.decisions.iter().filter(|step| !step.skipped);
        live.flat_map(|step| step.shell.iter().chain(&step.checks))
            .chain(self.invariants.iter().flat_map(|rule| &rule.checks))
    }
}

/// Steps that can be waited for as one: a task with subtasks, or a run of parallel steps.
///
/// It is a single node of the graph, so that `n` steps waiting for `m` others take `n + m` edges.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    /// Its name, which no step shares.
    pub key: StepKey,
    /// Its steps and inner groups.
    pub members: Vec<StepKey>,
    /// The task's own title and details: context for each step within it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The group that it is written in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<StepKey>,
}

impl Group {
    /// A group with no text of its own.
    pub fn new(key: impl Into<StepKey>, members: Vec<StepKey>) -> Self {
        Self { key: key.into(), members, text: String::new(), within: None }
    }
}
