//! Building a tree from a strategy, and refusing one that is not sound.

use std::{collections::HashSet, iter::successors, ops::Range, sync::Arc};

use super::{DecisionTree, Edge, FIRST_GROUP, Node};
use crate::plan::{
    decision::{MAX_STEPS, Strategy, StrategyDecision},
    error::{Error, Result},
    id::StepKey,
};

impl DecisionTree {
    /// Refuses a strategy that is empty or too large, repeats a key, names an unknown one, or has a cycle.
    pub fn new(strategy: Strategy) -> Result<Self> {
        Self::with_lines(strategy, |_| None)
    }

    /// As [`Self::new`]. A cycle's error names the first `line` on which one of its steps is declared to wait.
    pub(crate) fn with_lines(
        strategy: Strategy,
        line: impl Fn(Node) -> Option<usize>,
    ) -> Result<Self> {
        let steps = strategy.decisions.len();
        if !(1..=MAX_STEPS).contains(&steps) {
            return Err(Error::validation(format!(
                "a plan has 1 to {MAX_STEPS} steps, not {steps}"
            )));
        }
        strategy.check_inputs()?;
        let mut tree = Self { strategy: Arc::new(strategy), ..Self::default() };
        tree.add_nodes()?;
        tree.check_nesting()?;
        tree.add_edges()?;
        match tree.indices.nodes().find(|node| tree.is_stuck(*node)) {
            Some(stuck) => Err(tree.cycle_error(&tree.cycle_behind(stuck), line)),
            None => Ok(tree),
        }
    }

    fn add_nodes(&mut self) -> Result<()> {
        let strategy = Arc::clone(&self.strategy);
        let steps = strategy.decisions.iter().map(|step| &step.key).zip(0..);
        let groups = strategy.groups.iter().map(|group| &group.key).zip(FIRST_GROUP..);
        for (key, node) in steps.chain(groups) {
            if key.as_str().is_empty() {
                return Err(Error::validation("a step's key is empty"));
            }
            if self.nodes.insert(key.clone(), node).is_some() {
                return Err(Error::validation(format!("two steps have the key {key}")));
            }
            self.add_node(node);
        }
        Ok(())
    }

    pub(super) fn add_node(&mut self, node: Node) {
        self.indices.push(node, self.graph.add_node(node));
    }

    fn add_edges(&mut self) -> Result<()> {
        let strategy = Arc::clone(&self.strategy);
        for node in 0..strategy.decisions.len() {
            if let Some(adder) = self.adder(node) {
                self.added_group(adder);
            }
        }
        for (node, step) in strategy.decisions.iter().enumerate() {
            self.add_edges_of_step(node, step)?;
        }
        for (group, node) in strategy.groups.iter().zip(FIRST_GROUP..) {
            for member in &group.members {
                self.wait_for(self.dependency(&group.key, member)?, node, Edge::Member);
            }
        }
        Ok(())
    }

    /// The group that holds the steps that `adder` has added. It is made if there is none.
    pub(super) fn added_group(&mut self, adder: Node) -> Node {
        if !self.added_groups.contains_key(&adder) {
            let group = self.indices.next_group();
            self.add_node(group);
            self.added_groups.insert(adder, group);
        }
        self.added_groups[&adder]
    }

    pub(super) fn add_edges_of_step(&mut self, node: Node, step: &StrategyDecision) -> Result<()> {
        for (keys, edge) in [(&step.after, Edge::Declared), (&step.follows, Edge::Order)] {
            for key in keys {
                self.wait_for(self.dependency(&step.key, key)?, node, edge);
            }
        }
        if let Some(adder) = self.adder(node) {
            self.add_edge(adder, node, Edge::Adder);
            self.wait_for(node, self.added_groups[&adder], Edge::Member);
        }
        Ok(())
    }

    pub(super) fn dependency(&self, of: &StepKey, key: &StepKey) -> Result<Node> {
        self.node(key.as_str()).ok_or_else(|| {
            Error::validation(format!("step {of} depends on {key}, which is not in the plan"))
        })
    }

    /// Has `node` wait for `dependency`. It waits for the steps that this has added too, unless it is among them.
    fn wait_for(&mut self, dependency: Node, node: Node, edge: Edge) {
        self.add_edge(dependency, node, edge);
        if let Some(group) = self.added_groups.get(&dependency).copied()
            && !self.is_under(node, dependency)
        {
            self.add_edge(group, node, edge);
        }
    }

    /// Whether `node` is `top`, or was added by it, directly or not.
    pub(super) fn is_under(&self, node: Node, top: Node) -> bool {
        let adders = successors(Some(node), |node| self.adder(*node));
        adders.take_while(|node| *node >= top).any(|node| node == top)
    }

    /// Parents and enclosing groups must come first, so that a walk up either chain always ends.
    fn check_nesting(&self) -> Result<()> {
        let is_unset_or_in = |key: &Option<StepKey>, range: Range<Node>| {
            key.as_ref()
                .is_none_or(|key| self.nodes.get(key).is_some_and(|node| range.contains(node)))
        };
        for (node, step) in self.decisions().iter().enumerate() {
            let key = &step.key;
            let lacks_parent = node > 0 && step.parent.is_none();
            if lacks_parent || !is_unset_or_in(&step.parent, 0..node) {
                let message = format!("the parent of step {key} must be an earlier step");
                return Err(Error::validation(message));
            }
            if !is_unset_or_in(&step.within, FIRST_GROUP..Node::MAX) {
                return Err(Error::validation(format!("step {key} is within an unknown group")));
            }
        }
        for (group, node) in self.strategy.groups.iter().zip(FIRST_GROUP..) {
            if !is_unset_or_in(&group.within, FIRST_GROUP..node) {
                let message = format!("group {} must be within an earlier group", group.key);
                return Err(Error::validation(message));
            }
        }
        Ok(())
    }

    /// Whether `node` is in a cycle, or waits for one.
    fn is_stuck(&self, node: Node) -> bool {
        self.rank(node) == usize::MAX
    }

    /// The cycle that `stuck` waits for. Every stuck node waits for another, so a walk backwards must find one.
    fn cycle_behind(&self, stuck: Node) -> Vec<Node> {
        let previous = |node: &Node| self.before(*node).find(|node| self.is_stuck(*node));
        let mut seen = HashSet::new();
        let start = successors(Some(stuck), previous).find(|node| !seen.insert(*node));
        successors(start, |node| previous(node).filter(|node| Some(*node) != start)).collect()
    }

    fn cycle_error(&self, cycle: &[Node], line: impl Fn(Node) -> Option<usize>) -> Error {
        const SHOWN: usize = 20;
        let location = match cycle.iter().copied().filter_map(line).min() {
            Some(line) => format!("line {line}: "),
            None => String::new(),
        };
        let steps = cycle.iter().filter_map(|node| self.step(*node));
        let mut keys: Vec<_> = steps.map(|step| step.key.as_str()).collect();
        if keys.len() > SHOWN {
            keys.splice(SHOWN / 2..keys.len() - SHOWN / 2, ["…"]);
        }
        keys.extend(keys.first().copied());
        let keys = keys.join(" after ");
        Error::validation(format!("{location}the steps wait for each other in a cycle: {keys}"))
            .with_hint(
                "remove one of these dependencies; a step with no `after:` waits for all above it",
            )
    }
}

impl TryFrom<Strategy> for DecisionTree {
    type Error = Error;

    fn try_from(strategy: Strategy) -> Result<Self> {
        Self::new(strategy)
    }
}
