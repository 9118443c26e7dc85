//! Marking a plan's finished steps as done in any version of its file, and altering no other byte.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use super::{Imported, decode, import_as, import_spec, source::edited};
use crate::lifecycle::Plan;
use crate::plan::{
    decision::{DecisionTree, Role, StrategyDecision},
    error::Result,
    id::StepKey,
    record::PlanSpec,
};

/// Which steps of a plan are to be ticked.
#[derive(Debug, Clone)]
pub(crate) struct Ticks {
    pub spec: Arc<PlanSpec>,
    pub tree: Arc<DecisionTree>,
    pub finished: HashSet<StepKey>,
}

impl Ticks {
    /// What `plan` ticks, if it has a step for that which a person has not taken over.
    pub(crate) fn of(plan: &Plan) -> Option<Self> {
        let steps = plan.tree().decisions().iter();
        let mut added = steps.rev().take_while(|step| step.role != Role::Planned);
        added.find(|step| step.role == Role::Tick && step.by_hand.is_none() && !step.skipped)?;
        // An agent that changed nothing may not have done the work.
        let finished = plan.results().filter(|(step, result)| {
            !step.shell.is_empty() || result.changeset.as_ref().is_some_and(|it| !it.is_empty())
        });
        Some(Self {
            spec: Arc::clone(plan.spec()),
            tree: Arc::clone(plan.tree()),
            finished: finished.map(|(step, _)| step.key.clone()).collect(),
        })
    }

    /// Where the plan's file is.
    pub(crate) fn path(&self) -> &str {
        self.spec.plan_file.as_deref().unwrap_or_default()
    }

    /// `file` with the finished steps ticked. A task that has been reworded since stays open.
    pub(crate) fn apply(&self, file: &[u8]) -> Result<Vec<u8>> {
        let written = import_spec(&self.spec)?;
        let read = import_as(&decode(file)?, self.spec.tag.as_deref(), self.spec.format)?;
        let is_finished = |step: &StrategyDecision| {
            let own = self.tree.get(step.key.as_str());
            self.finished.contains(&step.key) && own.is_some_and(|own| own.title == step.title)
        };
        let steps = read.ticks.iter().zip(counterparts(&written, &read));
        let finished = steps.filter(|(_, step)| step.is_some_and(is_finished));
        edited(file, finished.flat_map(|(tick, _)| &tick.edits).collect())
    }
}

/// For each step in the `file`, the step of the `plan` that says the same. Keys may have shifted.
fn counterparts<'a>(plan: &'a Imported, file: &Imported) -> Vec<Option<&'a StrategyDecision>> {
    let mut found = vec![None; file.ticks.len()];
    let mut taken = HashSet::new();
    // "Add tests" may stand in every phase, so the surroundings count where they can.
    for with_surroundings in [true, false] {
        let mut free: HashMap<_, VecDeque<_>> = HashMap::new();
        for (step, wording) in plan.strategy.decisions.iter().zip(wordings(plan, with_surroundings))
        {
            if !taken.contains(&step.key) {
                free.entry(wording).or_default().push_back(step);
            }
        }
        for (wording, found) in wordings(file, with_surroundings).zip(&mut found) {
            if found.is_none() {
                *found = free.get_mut(&wording).and_then(VecDeque::pop_front);
                taken.extend(found.map(|step| &step.key));
            }
        }
    }
    found
}

#[derive(PartialEq, Eq, Hash)]
struct Wording<'a> {
    title: &'a str,
    body: &'a str,
    /// Its heading, and its parent's title.
    surroundings: Option<(Option<u64>, Option<&'a str>)>,
}

fn wordings(plan: &Imported, with_surroundings: bool) -> impl Iterator<Item = Wording<'_>> {
    let groups = plan.strategy.groups.iter();
    let titles: HashMap<_, _> =
        groups.map(|group| (&group.key, group.text.lines().next())).collect();
    plan.strategy.decisions.iter().zip(&plan.ticks).map(move |(step, tick)| {
        let parent = step.within.as_ref().and_then(|group| *titles.get(group)?);
        let surroundings = with_surroundings.then_some((tick.heading, parent));
        Wording { title: &step.title, body: &step.body, surroundings }
    })
}

#[cfg(test)]
mod tests;
