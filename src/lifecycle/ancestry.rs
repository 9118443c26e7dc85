//! The finished steps that a step builds on.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::plan::{
    decision::Node,
    id::StepKey,
    record::{Ancestor, Ancestry, Revision, StepResult},
    text::excerpt,
};

/// How many steps a workspace's history shows. The bound keeps a long plan's steps as quick as a short one's.
const STEPS_SHOWN: usize = 50;

impl Plan {
    /// The history for the workspace of the step `key`, if the plan has files.
    pub(crate) fn ancestry(&self, key: &StepKey) -> Option<Ancestry> {
        let node = self.tree().node(key.as_str())?;
        Some(self.ancestry_after(self.first_base()?, self.tree().before(node).collect()))
    }

    /// The history for a workspace that holds all of the plan's work.
    pub(crate) fn ancestry_of_head(&self) -> Option<Ancestry> {
        let mut last_steps = Vec::new();
        // The steps' own files lack what a moved target has gained.
        if !self.target_has_moved() {
            let tree = self.tree();
            last_steps.extend(tree.final_steps().iter().filter_map(|key| tree.node(key.as_str())));
        }
        Some(self.ancestry_after(self.base()?, last_steps))
    }

    /// The history of work that waits directly for `awaited`.
    fn ancestry_after(&self, base: &Revision, awaited: Vec<Node>) -> Ancestry {
        let tree = self.tree();
        let mut shown: Vec<_> = self.results_up_to(&awaited).take(STEPS_SHOWN).collect();
        shown.retain(|(_, result)| result.changeset.is_some());
        shown.reverse();
        let indices = |awaited: Vec<Node>| -> Vec<usize> {
            let direct = tree.expand(awaited.into_iter(), |it| self.schedule.result(it).is_none());
            (0..shown.len())
                .filter(|index| direct.binary_search(&shown[*index].0).is_ok())
                .collect()
        };
        let steps = shown.iter().filter_map(|(node, result)| {
            Some(Ancestor {
                title: excerpt(&tree.step(*node)?.title),
                changeset: result.changeset.clone()?,
                after: indices(tree.before(*node).collect()),
            })
        });
        Ancestry {
            base: base.clone(),
            steps: steps.collect(),
            after: indices(awaited),
            input: None,
        }
    }

    /// The results of `nodes` and of all that they wait for. The latest in plan order comes first.
    pub(super) fn results_up_to<'a>(
        &'a self,
        nodes: &[Node],
    ) -> impl Iterator<Item = (Node, &'a StepResult)> + use<'a> {
        let tree = self.tree();
        let mut open: BTreeSet<_> = nodes.iter().map(|node| tree.rank(*node)).collect();
        let nodes = std::iter::from_fn(move || {
            let node = tree.order()[open.pop_last()?];
            open.extend(tree.before(node).map(|it| tree.rank(it)));
            Some(node)
        });
        nodes.filter_map(|node| Some((node, &**self.schedule.result(node)?)))
    }
}
