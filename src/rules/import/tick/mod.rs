//! Marking a plan's finished steps as done in any version of its file, and altering no other byte.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use super::{decode, import_as, source::edited};
use crate::domain::{
    decision::{DecisionTree, Role, Strategy, StrategyDecision},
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
    /// Where the plan's file is.
    pub(crate) fn path(&self) -> &str {
        self.spec.plan_file.as_deref().unwrap_or_default()
    }

    /// `file` with the finished steps ticked. A task that has been reworded since stays open.
    pub(crate) fn apply(&self, file: &[u8]) -> Result<Vec<u8>> {
        let read = import_as(&decode(file)?, self.spec.tag.as_deref(), self.spec.format)?;
        let steps = counterparts(self.tree.strategy(), &read.strategy);
        let finished = read
            .ticks
            .iter()
            .zip(steps)
            .filter(|(_, step)| step.is_some_and(|step| self.finished.contains(&step.key)));
        edited(file, finished.flat_map(|(edits, _)| edits).collect())
    }
}

/// For each step in the `file`, the step of the `plan` that says the same. Keys may have shifted.
fn counterparts<'a>(plan: &'a Strategy, file: &Strategy) -> Vec<Option<&'a StrategyDecision>> {
    let mut found = vec![None; file.decisions.len()];
    let mut taken = HashSet::new();
    // "Add tests" may stand in every phase, so the parent's title counts where it can.
    for with_parent in [true, false] {
        let mut free: HashMap<_, VecDeque<_>> = HashMap::new();
        for (step, wording) in plan.decisions.iter().zip(wordings(plan, with_parent)) {
            if step.role == Role::Planned && !taken.contains(&step.key) {
                free.entry(wording).or_default().push_back(step);
            }
        }
        for (wording, found) in wordings(file, with_parent).zip(&mut found) {
            if found.is_none() {
                *found = free.get_mut(&wording).and_then(VecDeque::pop_front);
                taken.extend(found.map(|step| &step.key));
            }
        }
    }
    found
}

/// Each step's title and body, after its parent's title if that is asked for.
fn wordings(strategy: &Strategy, with_parent: bool) -> impl Iterator<Item = [&str; 3]> {
    let groups = strategy.groups.iter();
    let titles: HashMap<_, _> =
        groups.map(|group| (&group.key, group.text.lines().next())).collect();
    strategy.decisions.iter().map(move |step| {
        let parent = match &step.within {
            Some(group) if with_parent => titles.get(group).copied().flatten(),
            _ => None,
        };
        [parent.unwrap_or_default(), step.title.as_str(), step.body.as_str()]
    })
}

#[cfg(test)]
mod tests;
