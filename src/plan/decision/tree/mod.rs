//! A strategy that is known to be sound, as a graph. Nothing here recurses, so depth costs no stack.

mod build;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use petgraph::{
    Direction::{self, Incoming, Outgoing},
    stable_graph::{NodeIndex, StableDiGraph},
    visit::{Dfs, EdgeRef, Reversed, Walker},
};
use serde::{Deserialize, Serialize};

use super::{Group, Strategy, StrategyDecision};
use crate::plan::id::StepKey;

/// The index of a step or a group: steps in file order, then groups. It is never stored.
pub(crate) type Node = usize;

/// Why one node waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The step names it in `after`.
    Declared,
    /// It only comes earlier in the file.
    Order,
    /// The group holds it.
    Member,
    /// The two steps' changesets conflicted, so the later one ran again on top of the earlier.
    Conflict,
}

/// A plan's decisions: a tree by their parents, and an acyclic graph by their dependencies.
///
/// ```
/// use planloom::{DecisionTree, Strategy, StrategyDecision as Step};
///
/// let steps = [Step::new("eat", "Eat").after(["cook"]), Step::new("cook", "Cook")];
/// let tree = DecisionTree::new(Strategy::new(steps))?;
/// let order: Vec<_> = tree.plan_order().map(|step| step.key.as_str()).collect();
/// assert_eq!(order, ["cook", "eat"]);
/// # Ok::<(), planloom::Error>(())
/// ```
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Strategy")]
pub struct DecisionTree {
    strategy: Arc<Strategy>,
    nodes: HashMap<StepKey, Node>,
    /// Each edge points from a dependency to what waits for it.
    graph: StableDiGraph<(), Edge>,
    /// Every node, in plan order.
    order: Vec<Node>,
    /// For each node, its index in `order`.
    ranks: Vec<usize>,
}

impl DecisionTree {
    /// The strategy that it was built from.
    pub fn strategy(&self) -> &Strategy {
        &self.strategy
    }

    /// The steps, in file order.
    pub fn decisions(&self) -> &[StrategyDecision] {
        &self.strategy.decisions
    }

    /// The step with this key.
    pub fn get(&self, key: &str) -> Option<&StrategyDecision> {
        self.step(self.node(key)?)
    }

    /// The steps in *plan order*: dependencies first, and otherwise as in the file.
    pub fn plan_order(&self) -> impl Iterator<Item = &StrategyDecision> {
        self.order.iter().filter_map(|node| self.step(*node))
    }

    /// The steps that `key` waits for directly, groups spelt out, in file order.
    pub fn dependencies(&self, key: &str) -> Vec<&StrategyDecision> {
        let direct = self.node(key).into_iter().flat_map(|node| self.before(node));
        self.steps_at(self.expand(direct, |node| self.step(node).is_none()))
    }

    /// The steps that wait for `key`, directly or not, in file order.
    pub fn dependents(&self, key: &str) -> Vec<&StrategyDecision> {
        let Some(node) = self.node(key) else { return Vec::new() };
        let reached = Dfs::new(&self.graph, NodeIndex::new(node)).iter(&self.graph).skip(1);
        self.steps_at(reached.map(NodeIndex::index).collect())
    }

    /// The steps that are declared to need the result of `key`, or of a group that it is in.
    #[cfg(any(test, feature = "cli"))]
    pub(crate) fn declared_dependents(&self, key: &str) -> HashSet<&StepKey> {
        let mut open = Vec::from_iter(self.node(key));
        let mut found = HashSet::new();
        while let Some(node) = open.pop() {
            for (later, edge) in self.edges(node, Outgoing) {
                match edge {
                    Edge::Member => open.push(later),
                    Edge::Declared => found.extend(self.key(later)),
                    Edge::Order | Edge::Conflict => {}
                }
            }
        }
        found
    }

    /// The steps that `key` waits for, directly or not, in file order.
    pub fn ancestors(&self, key: &str) -> Vec<&StrategyDecision> {
        let Some(node) = self.node(key) else { return Vec::new() };
        let backwards = Reversed(&self.graph);
        let reached = Dfs::new(backwards, NodeIndex::new(node)).iter(backwards).skip(1);
        self.steps_at(reached.map(NodeIndex::index).collect())
    }

    /// The groups that `step` is written in, innermost first.
    pub fn enclosing<'a>(
        &'a self,
        step: &StrategyDecision,
    ) -> impl Iterator<Item = &'a Group> + use<'a> {
        let named = |key: &Option<StepKey>| self.group(self.node(key.as_ref()?.as_str())?);
        std::iter::successors(named(&step.within), move |group| named(&group.within))
    }

    pub(crate) fn node(&self, key: &str) -> Option<Node> {
        self.nodes.get(key).copied()
    }

    pub(crate) fn nodes_by_lineage(&self) -> HashMap<StepKey, Node> {
        self.decisions().iter().map(|step| step.lineage().clone()).zip(0..).collect()
    }

    pub(crate) fn step(&self, node: Node) -> Option<&StrategyDecision> {
        self.strategy.decisions.get(node)
    }

    /// Every node, groups included, in plan order.
    pub(crate) fn order(&self) -> &[Node] {
        &self.order
    }

    /// The node's index in [`Self::order`].
    pub(crate) fn rank(&self, node: Node) -> usize {
        self.ranks[node]
    }

    /// Whether `earlier` comes before `later` in plan order.
    pub(crate) fn precedes(&self, earlier: Node, later: Node) -> bool {
        self.rank(earlier) < self.rank(later)
    }

    /// The nodes at the far end of `node`'s edges, one for each edge.
    pub(crate) fn edges(
        &self,
        node: Node,
        direction: Direction,
    ) -> impl Iterator<Item = (Node, Edge)> {
        self.graph.edges_directed(NodeIndex::new(node), direction).map(move |edge| {
            let far = if direction == Incoming { edge.source() } else { edge.target() };
            (far.index(), *edge.weight())
        })
    }

    /// The nodes that `node` waits for directly.
    pub(crate) fn before(&self, node: Node) -> impl Iterator<Item = Node> {
        self.edges(node, Incoming).map(|(node, _)| node)
    }

    /// The nodes that wait for `node` directly.
    pub(crate) fn after(&self, node: Node) -> impl Iterator<Item = Node> {
        self.edges(node, Outgoing).map(|(node, _)| node)
    }

    /// Its strategy, with `step` after all the others, under the first of `keys` that is free.
    pub(crate) fn with_last(
        &self,
        mut keys: impl Iterator<Item = String>,
        step: StrategyDecision,
    ) -> Strategy {
        let mut strategy = self.strategy().clone();
        strategy.decisions.push(StrategyDecision {
            key: keys.find(|key| self.node(key).is_none()).unwrap_or_default().into(),
            sequence: self.decisions().len() as u32,
            parent: self.decisions().first().map(|root| root.key.clone()),
            follows: self.final_steps(),
            ..step
        });
        strategy
    }

    /// The steps that no other is written to wait for. Whatever waits for these waits for every step.
    fn final_steps(&self) -> Vec<StepKey> {
        let mut awaited = vec![false; self.order.len()];
        for node in self.order.iter().rev().copied() {
            let mut written =
                self.edges(node, Outgoing).filter(|(_, edge)| *edge != Edge::Conflict);
            awaited[node] = written.any(|(later, _)| self.step(later).is_some() || awaited[later]);
        }
        self.decisions()
            .iter()
            .zip(awaited)
            .filter(|(_, awaited)| !awaited)
            .map(|(step, _)| step.key.clone())
            .collect()
    }

    /// The node that `node` was in `earlier`, if it is the same there in every way.
    pub(crate) fn same_in(&self, earlier: &Self, node: Node) -> Option<Node> {
        let old = earlier.node(self.key(node)?.as_str())?;
        let is_same =
            self.step(node) == earlier.step(old) && self.group(node) == earlier.group(old);
        is_same.then_some(old)
    }

    fn key(&self, node: Node) -> Option<&StepKey> {
        self.step(node).map(|step| &step.key).or(self.group(node).map(|group| &group.key))
    }

    /// `nodes`, with each `transparent` one replaced by what it waits for, in file order.
    pub(crate) fn expand(
        &self,
        nodes: impl Iterator<Item = Node>,
        transparent: impl Fn(Node) -> bool,
    ) -> Vec<Node> {
        let mut open = Vec::from_iter(nodes);
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        while let Some(node) = open.pop() {
            if !seen.insert(node) {
                continue;
            }
            if transparent(node) {
                open.extend(self.before(node));
            } else {
                found.push(node);
            }
        }
        found.sort_unstable();
        found
    }

    /// `earlier` comes first in plan order, so the edge leaves that order as it is.
    pub(crate) fn add_conflict(&mut self, earlier: Node, later: Node) {
        self.graph.add_edge(NodeIndex::new(earlier), NodeIndex::new(later), Edge::Conflict);
    }

    /// The steps at both ends of each conflict edge, the earlier first.
    pub(crate) fn conflicts(&self) -> impl Iterator<Item = (&StrategyDecision, &StrategyDecision)> {
        self.order.iter().flat_map(move |later| {
            let conflicts =
                self.edges(*later, Incoming).filter(|(_, edge)| *edge == Edge::Conflict);
            conflicts.filter_map(move |(earlier, _)| self.step(earlier).zip(self.step(*later)))
        })
    }

    /// Removes the conflict edges on one side of `node`, and returns the nodes at their far ends.
    pub(crate) fn drop_conflicts(&mut self, node: Node, direction: Direction) -> Vec<Node> {
        let mut edges = self.graph.neighbors_directed(NodeIndex::new(node), direction).detach();
        let mut far_ends = Vec::new();
        while let Some((edge, far)) = edges.next(&self.graph) {
            if self.graph[edge] == Edge::Conflict {
                self.graph.remove_edge(edge);
                far_ends.push(far.index());
            }
        }
        far_ends
    }

    fn group(&self, node: Node) -> Option<&Group> {
        self.strategy.groups.get(node.checked_sub(self.decisions().len())?)
    }

    fn steps_at(&self, mut nodes: Vec<Node>) -> Vec<&StrategyDecision> {
        nodes.sort_unstable();
        nodes.into_iter().filter_map(|node| self.step(node)).collect()
    }
}

impl Serialize for DecisionTree {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.strategy.serialize(serializer)
    }
}

impl PartialEq for DecisionTree {
    fn eq(&self, other: &Self) -> bool {
        let has_same_edges =
            |node: &Node| self.edges(*node, Incoming).eq(other.edges(*node, Incoming));
        self.strategy == other.strategy && self.order.iter().all(has_same_edges)
    }
}
