//! The finished steps that a step builds on.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::plan::{
    decision::Node,
    id::StepKey,
    record::{Ancestor, Ancestry, StepResult},
    text::excerpt,
};

/// How many steps a workspace's history shows. The bound keeps a long plan's steps as quick as a short one's.
const STEPS_SHOWN: usize = 50;

impl Plan {
    /// The history for the workspace of the step `key`, if the plan has files.
    pub(crate) fn ancestry(&self, key: &StepKey) -> Option<Ancestry> {
        let base = self.first_base()?.clone();
        let tree = self.tree();
        let own_node = tree.node(key.as_str())?;
        let mut shown: Vec<_> = self.results_before(own_node).take(STEPS_SHOWN).collect();
        shown.retain(|(_, result)| result.changeset.is_some());
        shown.reverse();
        let after = |node: Node| -> Vec<usize> {
            let direct = tree.expand(tree.before(node), |it| self.schedule.result(it).is_none());
            (0..shown.len())
                .filter(|index| direct.binary_search(&shown[*index].0).is_ok())
                .collect()
        };
        let steps = shown.iter().filter_map(|(node, result)| {
            Some(Ancestor {
                title: excerpt(&tree.step(*node)?.title),
                changeset: result.changeset.clone()?,
                after: after(*node),
            })
        });
        Some(Ancestry { base, steps: steps.collect(), after: after(own_node), input: None })
    }

    /// The results of the steps that `node` waits for, directly or not. The latest in plan order comes first.
    pub(super) fn results_before(&self, node: Node) -> impl Iterator<Item = (Node, &StepResult)> {
        let tree = self.tree();
        let mut open: BTreeSet<_> = tree.before(node).map(|it| tree.rank(it)).collect();
        let nodes = std::iter::from_fn(move || {
            let node = tree.order()[open.pop_last()?];
            open.extend(tree.before(node).map(|it| tree.rank(it)));
            Some(node)
        });
        nodes.filter_map(|node| Some((node, &**self.schedule.result(node)?)))
    }
}
