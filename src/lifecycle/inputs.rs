//! What a ready step is given, worked out from the results on record.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use petgraph::Direction::Incoming;
use serde_json::Value;

use super::Plan;
use crate::plan::{
    decision::{DecisionTree, Edge, Node, Role, StrategyDecision},
    id::{Digest, StepKey, TreeId},
    record::Changeset,
};

/// All that a step takes from its dependencies. Steps with the same dependencies can share one.
#[derive(Debug)]
pub(crate) struct Inputs {
    edges: Vec<(Node, Edge)>,
    /// The outputs of its direct dependencies.
    pub(crate) outputs: Arc<BTreeMap<StepKey, Value>>,
    /// Names the results that its own depends on.
    needs: Digest,
    /// Its files, if the plan has any, are this tree with `replays` on top.
    pub(crate) start: Option<TreeId>,
    pub(crate) replays: Vec<(StepKey, Changeset)>,
}

impl Inputs {
    pub(crate) fn of(plan: &Plan, key: &StepKey) -> Self {
        let (tree, board) = (plan.tree(), &plan.board);
        let edges = incoming(tree, key);
        let results = |nodes: Vec<Node>| {
            nodes.into_iter().filter_map(|node| tree.step(node).zip(board.result(node)))
        };
        let direct =
            tree.expand(edges.iter().map(|(node, _)| *node), |node| board.result(node).is_none());
        // Where changesets carry the work, merely coming later in the file is no reason to run again.
        let needed = if plan.first_base().is_some() && !plan.settings().read_only {
            let declared = edges.iter().filter(|(_, edge)| *edge == Edge::Declared);
            tree.expand(declared.map(|(node, _)| *node), |node| tree.step(node).is_none())
        } else {
            direct.clone()
        };
        let (start, replays) = recipe(plan, &edges);
        Self {
            outputs: Arc::new(
                results(direct)
                    .map(|(step, result)| (step.key.clone(), result.outcome.output.clone()))
                    .collect(),
            ),
            needs: Digest::of(
                &results(needed).map(|(_, result)| &result.identity).collect::<BTreeSet<_>>(),
            ),
            edges,
            start,
            replays,
        }
    }

    /// Whether these are also the inputs of `key`, given that no result has been taken back.
    pub(crate) fn also_serve(&self, plan: &Plan, key: &StepKey) -> bool {
        self.edges == incoming(plan.tree(), key)
    }

    /// A digest of all that could make the step's result differ, if it ran on the files `input`.
    pub(crate) fn fingerprint(
        &self,
        tree: &DecisionTree,
        step: &StrategyDecision,
        input: Option<&TreeId>,
    ) -> Digest {
        let context: Vec<_> = tree.enclosing(step).map(|group| &group.text).collect();
        let text = (step.wording(), context, &tree.strategy().invariants);
        // An agent's change can be replayed on other files. What a command would do there cannot be known.
        let reads_input = !step.shell.is_empty() || step.role != Role::Planned;
        let input = input.filter(|_| reads_input && step.by_hand.is_none());
        Digest::of(&(text, step.version, &step.guidance, &self.needs, input))
    }

    /// Whether both add up to the same files.
    pub(super) fn same_files(&self, other: &Self) -> bool {
        let changes = |inputs: &Self| Vec::from_iter(inputs.replays.iter().map(|it| it.1.clone()));
        self.start == other.start && changes(self) == changes(other)
    }
}

fn incoming(tree: &DecisionTree, key: &StepKey) -> Vec<(Node, Edge)> {
    tree.node(key.as_str()).into_iter().flat_map(|node| tree.edges(node, Incoming)).collect()
}

/// Walks back through the ancestors, latest first, until a single one is left: its output holds all the rest.
fn recipe(plan: &Plan, edges: &[(Node, Edge)]) -> (Option<TreeId>, Vec<(StepKey, Changeset)>) {
    let tree = plan.tree();
    let mut start = plan.first_base().map(|base| base.tree.clone());
    let mut replays = Vec::new();
    if start.is_none() || plan.settings().read_only {
        return (start, replays);
    }
    let mut open: BTreeSet<_> = edges.iter().map(|(node, _)| tree.rank(*node)).collect();
    while let Some(node) = open.pop_last().map(|rank| tree.order()[rank]) {
        let changeset = plan.board.result(node).and_then(|result| result.changeset.as_ref());
        if let Some((step, changeset)) = tree.step(node).zip(changeset) {
            if open.is_empty() {
                start = Some(changeset.output.clone());
                break;
            }
            replays.push((step.key.clone(), changeset.clone()));
        }
        open.extend(tree.before(node).map(|node| tree.rank(node)));
    }
    replays.reverse();
    (start, replays)
}

impl Plan {
    /// The changesets that `key` may have clashed with in the input of `reader`, or else in the head:
    /// those that come before it there, and that it did not build on.
    pub(crate) fn strangers_before(
        &self,
        key: &StepKey,
        reader: Option<&StepKey>,
    ) -> Vec<(&StepKey, &Changeset)> {
        let (own, read) = (self.ancestors(key), reader.map(|reader| self.ancestors(reader)));
        let earlier = self.results().take_while(|(step, _)| step.key != *key);
        earlier
            .filter(|(step, _)| {
                !own.contains(&step.key)
                    && read.as_ref().is_none_or(|read| read.contains(&step.key))
            })
            .filter_map(|(step, result)| {
                Some((&step.key, result.changeset.as_ref().filter(|change| !change.is_empty())?))
            })
            .collect()
    }

    fn ancestors(&self, key: &StepKey) -> HashSet<&StepKey> {
        self.tree().ancestors(key.as_str()).into_iter().map(|step| &step.key).collect()
    }
}
