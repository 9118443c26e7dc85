//! A strategy that is known to be sound, as a graph. Nothing here recurses, so depth costs no stack.

mod build;
mod growth;
mod node;

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use petgraph::{
    Direction::{self, Incoming, Outgoing},
    stable_graph::{NodeIndex, StableDiGraph},
    visit::EdgeRef,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::node::{Edge, FIRST_GROUP, Node, PerNode};
use super::{Group, Strategy, StrategyDecision};
use crate::plan::id::StepKey;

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
    graph: StableDiGraph<Node, Edge>,
    indices: PerNode<NodeIndex>,
    /// For each step that has added steps, a group with no key that holds them.
    added_groups: HashMap<Node, Node>,
    /// Worked out when it is needed, so that adding a step costs no sort.
    order: OnceLock<Order>,
}

#[derive(Debug, Clone)]
struct Order {
    /// The nodes in plan order. Any that wait for a cycle are missing.
    nodes: Vec<Node>,
    /// For each node, its index in `nodes`.
    ranks: PerNode<usize>,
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
        self.order().iter().filter_map(|node| self.step(*node))
    }

    /// The steps that `key` waits for directly, groups spelt out, in file order.
    pub fn dependencies(&self, key: &str) -> Vec<&StrategyDecision> {
        let direct = self.node(key).into_iter().flat_map(|node| self.before(node));
        self.steps_at(self.expand(direct, |node| self.step(node).is_none()))
    }

    /// The steps that wait for `key`, directly or not, in file order.
    pub fn dependents(&self, key: &str) -> Vec<&StrategyDecision> {
        let Some(node) = self.node(key) else { return Vec::new() };
        self.steps_at(Vec::from_iter(self.reached(node, Outgoing)))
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
                    Edge::Order | Edge::Adder | Edge::Conflict => {}
                }
            }
        }
        found
    }

    /// The steps that `key` waits for, directly or not, in file order.
    pub fn ancestors(&self, key: &str) -> Vec<&StrategyDecision> {
        let Some(node) = self.node(key) else { return Vec::new() };
        self.steps_at(Vec::from_iter(self.reached(node, Incoming)))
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

    /// A table with `value` for each node.
    pub(crate) fn per_node<T>(&self, mut value: impl FnMut(Node) -> T) -> PerNode<T> {
        self.indices.nodes().map(|node| (node, value(node))).collect()
    }

    /// Every node, groups included, in plan order.
    pub(crate) fn order(&self) -> &[Node] {
        &self.sorted().nodes
    }

    /// The node's index in [`Self::order`].
    pub(crate) fn rank(&self, node: Node) -> usize {
        self.sorted().ranks[node]
    }

    /// Sorts by Kahn's algorithm.
    fn sorted(&self) -> &Order {
        self.order.get_or_init(|| {
            let places = self.places();
            // A group has no place, so it is taken as soon as it is complete and delays no step.
            let priority = |node: Node| Reverse((places.get(node).copied(), node));
            let mut unmet = self.per_node(|node| self.before(node).count());
            let mut ready: BinaryHeap<_> =
                unmet.nodes().filter(|node| unmet[*node] == 0).map(priority).collect();
            let mut order = Order { nodes: Vec::new(), ranks: self.per_node(|_| usize::MAX) };
            while let Some(Reverse((_, node))) = ready.pop() {
                order.ranks[node] = order.nodes.len();
                order.nodes.push(node);
                for waiting in self.after(node) {
                    unmet[waiting] -= 1;
                    if unmet[waiting] == 0 {
                        ready.push(priority(waiting));
                    }
                }
            }
            order
        })
    }

    /// Each step's place if added steps stand right below their adder. Which adder finished first plays no part.
    fn places(&self) -> Vec<usize> {
        let steps = self.decisions();
        let mut places = vec![0; steps.len()];
        let mut open: Vec<_> = (0..steps.len()).rev().filter(|node| !steps[*node].added).collect();
        let mut next_place = 0;
        while let Some(node) = open.pop() {
            places[node] = next_place;
            next_place += 1;
            open.extend(self.added_by(node).into_iter().rev());
        }
        places
    }

    /// The steps that the step `node` has added itself, in order.
    pub(crate) fn added_by(&self, node: Node) -> Vec<Node> {
        let added = self.edges(node, Outgoing).filter(|(_, edge)| *edge == Edge::Adder);
        let mut added: Vec<_> = added.map(|(node, _)| node).collect();
        added.sort_unstable();
        added
    }

    /// The step that added `node`, if one did.
    pub(crate) fn adder(&self, node: Node) -> Option<Node> {
        self.node(self.step(node)?.added_by()?.as_str())
    }

    /// All that `node` waits for, or all that waits for it, directly or not.
    fn reached(&self, node: Node, direction: Direction) -> HashSet<Node> {
        let mut open = vec![node];
        let mut seen = HashSet::new();
        while let Some(node) = open.pop() {
            let far_ends = self.edges(node, direction).map(|(node, _)| node);
            open.extend(far_ends.filter(|node| seen.insert(*node)));
        }
        seen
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
        self.graph.edges_directed(self.indices[node], direction).map(move |edge| {
            let far = if direction == Incoming { edge.source() } else { edge.target() };
            (self.graph[far], *edge.weight())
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
    pub(crate) fn final_steps(&self) -> Vec<StepKey> {
        let mut awaited = self.per_node(|_| false);
        for node in self.order().iter().rev().copied() {
            let mut written =
                self.edges(node, Outgoing).filter(|(_, edge)| *edge != Edge::Conflict);
            awaited[node] = written.any(|(later, _)| self.step(later).is_some() || awaited[later]);
        }
        let steps = self.decisions().iter().enumerate();
        steps.filter(|(node, _)| !awaited[*node]).map(|(_, step)| step.key.clone()).collect()
    }

    /// The node that `node` was in `earlier`, if `is_same` holds for the two steps, or the two groups are equal.
    pub(crate) fn same_in(
        &self,
        earlier: &Self,
        node: Node,
        is_same: impl Fn(&StrategyDecision, &StrategyDecision) -> bool,
    ) -> Option<Node> {
        let Some(key) = self.key(node) else {
            let adder = self.before(node).filter_map(|member| self.adder(member)).min()?;
            let old_adder = earlier.node(self.key(adder)?.as_str())?;
            return earlier.added_groups.get(&old_adder).copied();
        };
        let old = earlier.node(key.as_str())?;
        let is_same = match self.step(node).zip(earlier.step(old)) {
            Some((new, old)) => is_same(new, old),
            None => self.group(node) == earlier.group(old),
        };
        if is_same { Some(old) } else { None }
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
        self.add_edge(earlier, later, Edge::Conflict);
    }

    fn add_edge(&mut self, from: Node, to: Node, edge: Edge) {
        self.graph.add_edge(self.indices[from], self.indices[to], edge);
    }

    /// The steps at both ends of each conflict edge, the earlier first.
    pub(crate) fn conflicts(&self) -> impl Iterator<Item = (&StrategyDecision, &StrategyDecision)> {
        (0..self.decisions().len()).flat_map(move |later| {
            let conflicts = self.edges(later, Incoming).filter(|(_, edge)| *edge == Edge::Conflict);
            conflicts.filter_map(move |(earlier, _)| self.step(earlier).zip(self.step(later)))
        })
    }

    /// Removes the conflict edges on one side of `node`, and returns the nodes at their far ends.
    pub(crate) fn drop_conflicts(&mut self, node: Node, direction: Direction) -> Vec<Node> {
        let mut edges = self.graph.neighbors_directed(self.indices[node], direction).detach();
        let mut far_ends = Vec::new();
        while let Some((edge, far)) = edges.next(&self.graph) {
            if self.graph[edge] == Edge::Conflict {
                self.graph.remove_edge(edge);
                far_ends.push(self.graph[far]);
            }
        }
        far_ends
    }

    fn group(&self, node: Node) -> Option<&Group> {
        self.strategy.groups.get(node.checked_sub(FIRST_GROUP)?)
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
        let conflicts = |tree: &Self| {
            let pairs = tree.conflicts().map(|(earlier, later)| [&earlier.key, &later.key]);
            HashSet::<_>::from_iter(pairs.map(|keys| keys.map(StepKey::clone)))
        };
        self.strategy == other.strategy && conflicts(self) == conflicts(other)
    }
}
