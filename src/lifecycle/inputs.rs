//! What a ready step is given, worked out from the results on record.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use petgraph::Direction::Incoming;
use serde_json::Value;

use super::{plan::Plan, schedule::Schedule};
use crate::plan::{
    decision::{DecisionTree, Edge, Node, Role, StrategyDecision},
    id::{Digest, StepKey, TreeId},
    record::{Changeset, StepResult},
};

/// All that a step takes from its dependencies. Steps with the same dependencies can share one.
#[derive(Debug)]
pub(crate) struct Inputs {
    edges: Vec<(Node, Edge)>,
    generation: u64,
    /// The outputs of its direct dependencies.
    pub(crate) outputs: Arc<BTreeMap<StepKey, Value>>,
    /// Those of them that a step has added, by their adder, in order.
    pub(crate) added: Arc<HashMap<StepKey, Vec<StepKey>>>,
    /// A digest of the results that it is declared to need.
    needs: Digest,
    /// Its files, if the plan has any, are this tree with `replays` on top.
    pub(crate) start: Option<TreeId>,
    pub(crate) replays: Vec<(StepKey, Changeset)>,
    /// A way to the same files with fewer merges, if there are several to make.
    pub(crate) shortcut: Option<Shortcut>,
}

/// The output of a step's largest dependency, and the changesets that it lacks.
#[derive(Debug)]
pub(crate) struct Shortcut {
    pub(crate) start: TreeId,
    pub(crate) replays: Vec<(StepKey, Changeset)>,
}

impl Inputs {
    pub(crate) fn of(plan: &Plan, key: &StepKey) -> Self {
        let schedule = &plan.schedule;
        let edges = incoming(plan.tree(), key);
        let mut outputs = BTreeMap::new();
        let mut added = HashMap::<_, Vec<_>>::new();
        for node in direct(schedule, &edges) {
            let Some((step, result)) = plan.tree().step(node).zip(schedule.result(node)) else {
                continue;
            };
            outputs.insert(step.key.clone(), result.outcome.output.clone());
            if let Some(adder) = step.added_by() {
                added.entry(adder.clone()).or_default().push(step.key.clone());
            }
        }
        let (start, replays) = files_from_ancestors(plan, &edges);
        let shortcut = if replays.len() > 1 { shortcut(plan, &edges) } else { None };
        let needs = needs(plan, &edges);
        Self {
            outputs: Arc::new(outputs),
            added: Arc::new(added),
            needs,
            edges,
            generation: schedule.generation,
            start,
            replays,
            shortcut,
        }
    }

    /// Whether these are also the inputs of `key`, given that no result has been taken back.
    pub(crate) fn also_serve(&self, plan: &Plan, key: &StepKey) -> bool {
        self.generation == plan.schedule.generation && self.edges == incoming(plan.tree(), key)
    }

    /// A digest of all that could make the step's result differ, if it ran on the files `input`.
    pub(crate) fn fingerprint(
        &self,
        tree: &DecisionTree,
        step: &StrategyDecision,
        input: Option<&TreeId>,
    ) -> Digest {
        fingerprint(tree, step, &self.needs, input)
    }

    /// The fingerprint that the `earlier` result must have, if it is to stand or be replayed on `input`.
    ///
    /// A repair's fingerprint holds the files that it mended, and yet its change may fit other files.
    pub(crate) fn fingerprint_to_recheck(
        &self,
        tree: &DecisionTree,
        step: &StrategyDecision,
        earlier: &StepResult,
        input: Option<&TreeId>,
        is_rebased: bool,
    ) -> Digest {
        // After a rebase every result is replayed, whatever its inputs have become.
        if is_rebased {
            return earlier.fingerprint.clone();
        }
        let input = match &earlier.changeset {
            Some(old) if step.role == Role::Repair && step.shell.is_empty() => Some(&old.input),
            _ => input,
        };
        self.fingerprint(tree, step, input)
    }

    /// Whether both add up to the same files.
    pub(super) fn same_files(&self, other: &Self) -> bool {
        let changes = |inputs: &Self| Vec::from_iter(inputs.replays.iter().map(|it| it.1.clone()));
        self.start == other.start && changes(self) == changes(other)
    }
}

fn fingerprint(
    tree: &DecisionTree,
    step: &StrategyDecision,
    needs: &Digest,
    input: Option<&TreeId>,
) -> Digest {
    let context: Vec<_> = tree.enclosing(step).map(|group| &group.text).collect();
    let text = (step.wording(), context, &tree.strategy().invariants);
    // An agent's change can be replayed on other files. What a command would do there cannot be known.
    let reads_input = !step.shell.is_empty() || step.role != Role::Planned;
    let input = if reads_input && step.by_hand.is_none() { input } else { None };
    let digest = Digest::of(&(text, step.version, &step.guidance, needs, input));
    // Stored results hold the first form, so a step that sets neither field must keep it.
    if step.actor.is_none() && step.awaits.is_none() {
        return digest;
    }
    Digest::of(&(digest, &step.actor, &step.awaits))
}

/// The fingerprint of a ready step, for any step that does not read its input files.
pub(super) fn fingerprint_without_files(plan: &Plan, node: Node) -> Digest {
    let step = &plan.tree().decisions()[node];
    fingerprint(plan.tree(), step, &needs(plan, &incoming(plan.tree(), &step.key)), None)
}

/// The nearest steps with results behind `edges`. A step's adder is among them only if the step names it.
fn direct(schedule: &Schedule, edges: &[(Node, Edge)]) -> Vec<Node> {
    let named = edges.iter().filter(|(_, edge)| *edge != Edge::Adder).map(|(node, _)| *node);
    schedule.tree.expand(named, |node| schedule.result(node).is_none())
}

/// A digest of the results that a step with these `edges` is declared to need.
fn needs(plan: &Plan, edges: &[(Node, Edge)]) -> Digest {
    let tree = plan.tree();
    // Where changesets carry the work, merely coming later in the file is no reason to run again.
    let needed = if plan.first_base().is_some() && !plan.settings().read_only {
        let declared = edges.iter().filter(|(_, edge)| *edge == Edge::Declared);
        tree.expand(declared.map(|(node, _)| *node), |node| tree.step(node).is_none())
    } else {
        direct(&plan.schedule, edges)
    };
    let results = needed.into_iter().filter_map(|node| plan.schedule.result(node));
    Digest::of(&results.map(|result| &result.identity).collect::<BTreeSet<_>>())
}

fn incoming(tree: &DecisionTree, key: &StepKey) -> Vec<(Node, Edge)> {
    tree.node(key.as_str()).into_iter().flat_map(|node| tree.edges(node, Incoming)).collect()
}

/// A tree, and the changesets to replay on it, that add up to the work of a step's ancestors.
///
/// It walks back through them until only one is left, whose output holds all the earlier ones.
fn files_from_ancestors(
    plan: &Plan,
    edges: &[(Node, Edge)],
) -> (Option<TreeId>, Vec<(StepKey, Changeset)>) {
    let tree = plan.tree();
    let mut start = plan.first_base().map(|base| base.tree.clone());
    let mut replays = Vec::new();
    if start.is_none() || plan.settings().read_only {
        return (start, replays);
    }
    let mut open: BTreeSet<_> = edges.iter().map(|(node, _)| tree.rank(*node)).collect();
    while let Some(node) = open.pop_last().map(|rank| tree.order()[rank]) {
        let changeset = plan.schedule.result(node).and_then(|result| result.changeset.as_ref());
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

/// Starts from the dependency that has the most ancestors, since its output holds the work of them all.
fn shortcut(plan: &Plan, edges: &[(Node, Edge)]) -> Option<Shortcut> {
    let tree = plan.tree();
    let changeset_of = |node| plan.schedule.result(node)?.changeset.as_ref();
    let nearest = tree.expand(edges.iter().map(|(node, _)| *node), |it| changeset_of(it).is_none());
    let largest = *nearest.iter().max_by_key(|node| plan.results_up_to(&[**node]).count())?;
    let held: HashSet<_> = plan.results_up_to(&[largest]).map(|(node, _)| node).collect();
    let lacking = plan.results_up_to(&nearest).filter(|(node, _)| !held.contains(node));
    let mut replays: Vec<_> = lacking
        .filter_map(|(node, result)| {
            Some((tree.step(node)?.key.clone(), result.changeset.clone()?))
        })
        .collect();
    replays.reverse();
    Some(Shortcut { start: changeset_of(largest)?.output.clone(), replays })
}

impl Plan {
    /// The changesets that the step `key` may conflict with: those before it that it did not build on.
    ///
    /// If the conflict arose in the input of `reader`, only that step's ancestors count.
    pub(crate) fn independent_changes_before(
        &self,
        key: &StepKey,
        reader: Option<&StepKey>,
    ) -> Vec<(&StepKey, &Changeset)> {
        let own = self.ancestors(key);
        let read = reader.map(|reader| self.ancestors(reader));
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
