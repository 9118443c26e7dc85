//! The nodes of a plan's graph, and tables that have a value for each.

use std::ops::{Index, IndexMut};

/// A step's index in file order, or [`FIRST_GROUP`] plus a group's index. It is never stored.
pub(crate) type Node = usize;

/// Groups are numbered from here, so that steps can be added without renumbering them.
pub(crate) const FIRST_GROUP: Node = 1_000_000;

/// Why one node waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The step names it in `after`.
    Declared,
    /// It only comes earlier in the file.
    Order,
    /// It added the step.
    Adder,
    /// The group holds it.
    Member,
    /// The two steps' changesets conflicted, so the later one ran again on top of the earlier.
    Conflict,
}

/// A value for each node.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PerNode<T> {
    steps: Vec<T>,
    groups: Vec<T>,
}

impl<T> PerNode<T> {
    pub(crate) fn len(&self) -> usize {
        self.steps.len() + self.groups.len()
    }

    /// Adds the value of `node`, which must be the next step or the next group.
    pub(crate) fn push(&mut self, node: Node, value: T) {
        if node < FIRST_GROUP { self.steps.push(value) } else { self.groups.push(value) }
    }

    /// The steps, and then the groups.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<T> {
        (0..self.steps.len()).chain(FIRST_GROUP..self.next_group())
    }

    pub(crate) fn next_group(&self) -> Node {
        FIRST_GROUP + self.groups.len()
    }
}

/// Collects values that come in the order of [`PerNode::nodes`].
impl<T> FromIterator<(Node, T)> for PerNode<T> {
    fn from_iter<I: IntoIterator<Item = (Node, T)>>(values: I) -> Self {
        let mut table = Self { steps: Vec::new(), groups: Vec::new() };
        for (node, value) in values {
            table.push(node, value);
        }
        table
    }
}

impl<T> Index<Node> for PerNode<T> {
    type Output = T;

    fn index(&self, node: Node) -> &T {
        if node < FIRST_GROUP { &self.steps[node] } else { &self.groups[node - FIRST_GROUP] }
    }
}

impl<T> IndexMut<Node> for PerNode<T> {
    fn index_mut(&mut self, node: Node) -> &mut T {
        if node < FIRST_GROUP {
            &mut self.steps[node]
        } else {
            &mut self.groups[node - FIRST_GROUP]
        }
    }
}
