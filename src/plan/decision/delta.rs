//! What one change does to a plan's decisions. The log holds this, and not the whole graph again.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{DecisionTree, Group, Invariant, Strategy, StrategyDecision};
use crate::plan::{error::Result, id::StepKey};

/// The steps that were added, edited or removed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delta {
    /// The steps that are new, edited or moved. Each one's `sequence` is its place from now on.
    pub placed: Vec<StrategyDecision>,
    /// The steps that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<StepKey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<Group>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    invariants: Option<Vec<Invariant>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    context: Option<String>,
}

/// What a correction did to the decisions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Change {
    /// Only what differs.
    Delta(Arc<Delta>),
    /// All the decisions, as store format 1 holds them.
    Whole(Arc<DecisionTree>),
}

impl Delta {
    pub(crate) fn between(old: &DecisionTree, new: &DecisionTree) -> Self {
        let mut placed = Vec::new();
        let mut last_unmoved = None;
        for (step, sequence) in new.decisions().iter().zip(0..) {
            let node = old.node(step.key.as_str());
            let is_same = old.get(step.key.as_str()).is_some_and(|it| it.is_same_anywhere(step));
            if is_same && node > last_unmoved {
                last_unmoved = node;
            } else {
                placed.push(StrategyDecision { sequence, ..step.clone() });
            }
        }
        let removed = old.decisions().iter().filter(|step| new.get(step.key.as_str()).is_none());
        let before = old.strategy();
        let after = new.strategy();
        Self {
            placed,
            removed: removed.map(|step| step.key.clone()).collect(),
            groups: if_changed(&before.groups, &after.groups),
            invariants: if_changed(&before.invariants, &after.invariants),
            context: if_changed(&before.context, &after.context),
        }
    }

    pub(crate) fn applied_to(&self, tree: &DecisionTree) -> Result<DecisionTree> {
        let old = tree.strategy();
        let gone: HashSet<_> =
            self.placed.iter().map(|step| &step.key).chain(&self.removed).collect();
        let mut unmoved = old.decisions.iter().filter(|step| !gone.contains(&step.key));
        let mut placed = self.placed.iter().peekable();
        let decisions = (0..).map_while(|sequence| {
            let step = placed.next_if(|it| it.sequence == sequence).or_else(|| unmoved.next())?;
            Some(StrategyDecision { sequence, ..step.clone() })
        });
        DecisionTree::new(Strategy {
            decisions: decisions.collect(),
            groups: self.groups.as_ref().unwrap_or(&old.groups).clone(),
            invariants: self.invariants.as_ref().unwrap_or(&old.invariants).clone(),
            context: self.context.as_ref().unwrap_or(&old.context).clone(),
        })
    }
}

fn if_changed<T: Clone + PartialEq>(old: &T, new: &T) -> Option<T> {
    if old == new { None } else { Some(new.clone()) }
}
