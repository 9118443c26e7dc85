//! The steps whose dependencies are met, sorted by what each needs next.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::plan::decision::Node;

/// What a step needs next.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Slot {
    /// A move that takes no actor: to be skipped, to begin its wait, or to take its signal.
    Prepare,
    /// The signal with this name, or else this deadline.
    Listen(String, Option<Timestamp>),
    /// To run: at once, or when its timer or its retry is due.
    Run(Option<Timestamp>),
}

/// A step's priority, and its node. The lowest goes first.
type Entry = (usize, Node);

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Queue {
    slots: HashMap<Node, (Slot, usize)>,
    to_prepare: BTreeSet<Entry>,
    listeners: BTreeSet<(String, Node)>,
    deadlines: BTreeSet<(Timestamp, Node)>,
    to_run: BTreeSet<(Option<Timestamp>, Entry)>,
}

impl Queue {
    pub(super) fn insert(&mut self, node: Node, priority: usize, slot: Slot) {
        self.remove(node);
        match &slot {
            Slot::Prepare => _ = self.to_prepare.insert((priority, node)),
            Slot::Run(due) => _ = self.to_run.insert((*due, (priority, node))),
            Slot::Listen(name, deadline) => {
                self.listeners.insert((name.clone(), node));
                self.deadlines.extend(deadline.map(|deadline| (deadline, node)));
            }
        }
        self.slots.insert(node, (slot, priority));
    }

    pub(super) fn remove(&mut self, node: Node) {
        match self.slots.remove(&node) {
            Some((Slot::Prepare, priority)) => _ = self.to_prepare.remove(&(priority, node)),
            Some((Slot::Run(due), priority)) => _ = self.to_run.remove(&(due, (priority, node))),
            Some((Slot::Listen(name, deadline), _)) => {
                self.listeners.remove(&(name, node));
                self.deadlines.remove(&(deadline.unwrap_or_default(), node));
            }
            None => {}
        }
    }

    pub(super) fn slot(&self, node: Node) -> Option<&Slot> {
        self.slots.get(&node).map(|(slot, _)| slot)
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        let to_prepare = self.to_prepare.iter().map(|(_, node)| *node);
        let to_run = self.to_run.iter().map(|(_, (_, node))| *node);
        to_prepare.chain(to_run).chain(self.listeners.iter().map(|(_, node)| *node))
    }

    pub(super) fn listeners_for(&self, name: &str) -> Vec<Node> {
        let named = (name.to_owned(), 0)..=(name.to_owned(), Node::MAX);
        self.listeners.range(named).map(|(_, node)| *node).collect()
    }

    /// A step that needs preparing, or else one whose deadline has passed.
    pub(super) fn first_to_prepare(&self, now: Timestamp) -> Option<Node> {
        let overdue = self.deadlines.first().filter(|(deadline, _)| *deadline <= now);
        self.to_prepare.first().map(|(_, node)| *node).or(overdue.map(|(_, node)| *node))
    }

    /// A step whose timer or retry has come due, or else the first that can run at once.
    pub(super) fn first_to_run(&self, now: Timestamp) -> Option<Node> {
        let come_due = self.first_timed().filter(|(due, _)| *due <= Some(now));
        let untimed = self.to_run.first().filter(|(due, _)| due.is_none());
        come_due.or(untimed).map(|(_, (_, node))| *node)
    }

    pub(super) fn first_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    /// When the next timer, retry or deadline is due.
    pub(super) fn first_due(&self) -> Option<Timestamp> {
        let timed = self.first_timed().and_then(|(due, _)| *due);
        timed.into_iter().chain(self.first_deadline()).min()
    }

    fn first_timed(&self) -> Option<&(Option<Timestamp>, Entry)> {
        self.to_run.range((Some(Timestamp::MIN), (0, 0))..).next()
    }
}
