//! Building a tree from a strategy, and refusing one that is not sound.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashSet},
    iter::successors,
    ops::Range,
    sync::Arc,
};

use petgraph::stable_graph::NodeIndex;

use super::{DecisionTree, Edge, Node};
use crate::plan::{
    decision::{MAX_STEPS, Strategy},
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
        tree.add_edges()?;
        tree.check_nesting()?;
        tree.sort(line)?;
        Ok(tree)
    }

    fn add_nodes(&mut self) -> Result<()> {
        let steps = self.strategy.decisions.iter().map(|step| &step.key);
        for key in steps.chain(self.strategy.groups.iter().map(|group| &group.key)) {
            if key.as_str().is_empty() {
                return Err(Error::validation("a step's key is empty"));
            }
            let node = self.graph.add_node(()).index();
            if self.nodes.insert(key.clone(), node).is_some() {
                return Err(Error::validation(format!("two steps have the key {key}")));
            }
        }
        Ok(())
    }

    fn add_edges(&mut self) -> Result<()> {
        let strategy = Arc::clone(&self.strategy);
        let of_steps = strategy.decisions.iter().flat_map(|step| {
            [(&step.key, &step.after, Edge::Declared), (&step.key, &step.follows, Edge::Order)]
        });
        let of_groups =
            strategy.groups.iter().map(|group| (&group.key, &group.members, Edge::Member));
        for (key, dependencies, edge) in of_steps.chain(of_groups) {
            for dependency in dependencies {
                let from = self.node(dependency.as_str()).ok_or_else(|| {
                    Error::validation(format!(
                        "step {key} depends on {dependency}, which is not in the plan"
                    ))
                })?;
                self.graph.add_edge(NodeIndex::new(from), NodeIndex::new(self.nodes[key]), edge);
            }
        }
        Ok(())
    }

    /// Parents and enclosing groups must come first, so that a walk up either chain always ends.
    fn check_nesting(&self) -> Result<()> {
        let step_count = self.decisions().len();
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
            if !is_unset_or_in(&step.within, step_count..Node::MAX) {
                return Err(Error::validation(format!("step {key} is within an unknown group")));
            }
        }
        for (group, node) in self.strategy.groups.iter().zip(step_count..) {
            if !is_unset_or_in(&group.within, step_count..node) {
                let message = format!("group {} must be within an earlier group", group.key);
                return Err(Error::validation(message));
            }
        }
        Ok(())
    }

    /// Fills in the plan order by Kahn's algorithm, or refuses a cycle.
    fn sort(&mut self, line: impl Fn(Node) -> Option<usize>) -> Result<()> {
        let node_count = self.nodes.len();
        let step_count = self.decisions().len();
        // A group is taken as soon as it is complete, so that it delays no step.
        let priority = |node: Node| Reverse((node < step_count, node));
        let mut unmet: Vec<_> = (0..node_count).map(|node| self.before(node).count()).collect();
        let mut ready: BinaryHeap<_> =
            (0..node_count).filter(|node| unmet[*node] == 0).map(priority).collect();
        self.ranks = vec![0; node_count];
        while let Some(Reverse((_, node))) = ready.pop() {
            self.ranks[node] = self.order.len();
            self.order.push(node);
            for waiting in self.after(node) {
                unmet[waiting] -= 1;
                if unmet[waiting] == 0 {
                    ready.push(priority(waiting));
                }
            }
        }
        match unmet.iter().position(|count| *count > 0) {
            Some(stuck) => Err(self.cycle_error(&self.cycle_behind(stuck, &unmet), line)),
            None => Ok(()),
        }
    }

    /// The cycle that `stuck` waits for. Every stuck node waits for another, so a walk backwards must find one.
    fn cycle_behind(&self, stuck: Node, unmet: &[usize]) -> Vec<Node> {
        let previous = |node: &Node| self.before(*node).find(|node| unmet[*node] > 0);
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
