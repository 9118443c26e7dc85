//! Steps that add steps. The graph grows in place, at a cost that does not depend on its size.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use petgraph::Direction::Outgoing;

use super::{DecisionTree, Edge, Node};
use crate::plan::{
    decision::{MAX_STEPS, Role, Strategy, StrategyDecision},
    error::{Error, Result},
};

impl DecisionTree {
    /// Whether the step `node` has added steps.
    pub(crate) fn has_added(&self, node: Node) -> bool {
        self.added_groups.contains_key(&node)
    }

    /// Refuses `steps` that [`Self::grow`] could not add. A node that `is_settled` cannot be waiting for `adder`.
    pub(crate) fn check_growth(
        &self,
        adder: Node,
        steps: &[StrategyDecision],
        is_settled: impl Fn(Node) -> bool,
    ) -> Result<()> {
        if self.decisions().len() + steps.len() > MAX_STEPS {
            return Err(Error::validation(format!("a plan has at most {MAX_STEPS} steps")));
        }
        let new_keys: HashSet<_> = steps.iter().map(|step| &step.key).collect();
        let mut among_themselves = Vec::with_capacity(steps.len());
        let mut waiting_for_adder = None;
        for step in steps {
            step.validate()?;
            if self.node(step.key.as_str()).is_some() {
                return Err(Error::validation(format!("two steps have the key {}", step.key)));
            }
            let (new, old): (Vec<_>, Vec<_>) =
                step.after.iter().chain(&step.follows).partition(|key| new_keys.contains(key));
            among_themselves
                .push(StrategyDecision::new(step.key.clone(), "").after(new.into_iter().cloned()));
            for key in old {
                let node = self.dependency(&step.key, key)?;
                let awaited = [Some(node), self.added_groups.get(&node).copied()];
                let mut unsettled = awaited.into_iter().flatten().filter(|it| !is_settled(*it));
                let is_cycle = unsettled.any(|awaited| {
                    !self.is_under(adder, node)
                        && waiting_for_adder
                            .get_or_insert_with(|| self.reached(adder, Outgoing))
                            .contains(&awaited)
                });
                if is_cycle {
                    let message =
                        format!("step {} and step {key} would wait for each other", step.key);
                    return Err(Error::validation(message));
                }
            }
        }
        Self::new(Strategy::new(among_themselves)).map(drop)
    }

    /// Adds `steps` under `adder`, which has added none so far. Returns the group that holds them.
    pub(crate) fn grow(&mut self, adder: Node, steps: &[StrategyDecision]) -> Result<Node> {
        self.order.take();
        let dependents: Vec<_> = self.edges(adder, Outgoing).collect();
        let group = self.added_group(adder);
        for (dependent, edge) in dependents {
            if edge != Edge::Conflict {
                self.add_edge(group, dependent, edge);
            }
        }
        let first = self.decisions().len();
        for (step, node) in steps.iter().zip(first..) {
            let step = self.as_added(adder, step, node);
            self.nodes.insert(step.key.clone(), node);
            Arc::make_mut(&mut self.strategy).decisions.push(step);
            self.add_node(node);
        }
        for (step, node) in steps.iter().zip(first..) {
            self.add_edges_of_step(node, step)?;
        }
        Ok(group)
    }

    /// The tree in which `adder` has added the `new` steps in place of the `old` ones.
    ///
    /// A step that is in both lists stays, with its corrections and all that it has added.
    pub(crate) fn regrown(
        &self,
        adder: Node,
        old: &[StrategyDecision],
        new: &[StrategyDecision],
    ) -> Result<Self> {
        let old: HashMap<_, _> = old.iter().map(|step| (&step.key, step)).collect();
        let mut decisions = Vec::new();
        let mut is_under = vec![false; self.decisions().len()];
        for (node, step) in self.decisions().iter().enumerate() {
            is_under[node] = self.adder(node).is_some_and(|it| it == adder || is_under[it]);
            if !is_under[node] {
                decisions.push(step.clone());
            }
        }
        let mut staying = Vec::new();
        for step in new {
            match self.node(step.key.as_str()) {
                Some(node)
                    if self.adder(node) == Some(adder) && old.get(&step.key) == Some(&step) =>
                {
                    decisions.push(self.decisions()[node].clone());
                    staying.push(node);
                }
                _ => decisions.push(self.as_added(adder, step, 0)),
            }
        }
        while let Some(node) = staying.pop() {
            let added = self.added_by(node);
            decisions.extend(added.iter().map(|node| self.decisions()[*node].clone()));
            staying.extend(added);
        }
        Self::new(self.with_only(decisions))
    }

    /// Its strategy with these `decisions`, which no longer wait for any step that has been dropped.
    pub(crate) fn with_only(&self, mut decisions: Vec<StrategyDecision>) -> Strategy {
        let remaining: HashSet<_> = decisions.iter().map(|step| step.key.clone()).collect();
        for (step, sequence) in decisions.iter_mut().zip(0..) {
            step.sequence = sequence;
            for keys in [&mut step.after, &mut step.follows] {
                keys.retain(|key| remaining.contains(key) || self.get(key.as_str()).is_none());
            }
        }
        let Strategy { groups, invariants, context, .. } = self.strategy();
        Strategy {
            decisions,
            groups: groups.clone(),
            invariants: invariants.clone(),
            context: context.clone(),
        }
    }

    fn as_added(&self, adder: Node, step: &StrategyDecision, node: Node) -> StrategyDecision {
        StrategyDecision {
            sequence: node as u32,
            parent: Some(self.decisions()[adder].key.clone()),
            added: true,
            within: None,
            role: Role::Planned,
            lineage: None,
            ..step.clone()
        }
    }
}
