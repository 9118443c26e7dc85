//! The signals that a plan has been sent.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::request::Signal;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Signals {
    /// Each name's signals, in the order in which they came.
    by_name: HashMap<String, Vec<Arc<Signal>>>,
    /// For each delivery key, its signal and that signal's index among those of its name.
    by_key: HashMap<String, (Arc<Signal>, usize)>,
    /// The names of which some step has taken a signal.
    taken: HashSet<String>,
}

impl Signals {
    pub(super) fn add(&mut self, signal: &Arc<Signal>) {
        let named = self.by_name.entry(signal.name.clone()).or_default();
        self.by_key.insert(signal.delivery_key.clone(), (Arc::clone(signal), named.len()));
        named.push(Arc::clone(signal));
    }

    pub(super) fn has(&self, delivery_key: &str) -> bool {
        self.by_key.contains_key(delivery_key)
    }

    pub(super) fn newest(&self, name: &str) -> Option<&Arc<Signal>> {
        self.by_name.get(name)?.last()
    }

    /// Notes that a step has taken this signal, and returns it.
    pub(super) fn take(&mut self, delivery_key: &str) -> Option<Arc<Signal>> {
        let (signal, _) = self.by_key.get(delivery_key)?;
        self.taken.insert(signal.name.clone());
        Some(Arc::clone(signal))
    }

    /// The oldest signal named `name` that is newer than all of those that `taken_before` gives.
    pub(super) fn next<'a>(
        &self,
        name: &str,
        taken_before: impl FnOnce() -> Vec<&'a Signal>,
    ) -> Option<&Arc<Signal>> {
        let named = self.by_name.get(name)?;
        let earlier = if self.taken.contains(name) { taken_before() } else { Vec::new() };
        let indices = earlier.iter().filter_map(|signal| self.by_key.get(&signal.delivery_key));
        named.get(indices.map(|(_, index)| index + 1).max().unwrap_or(0))
    }
}
