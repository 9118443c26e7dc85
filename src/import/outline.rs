//! Turns nested tasks into steps and groups, in the same way for every format.

use std::{
    collections::{HashMap, HashSet},
    iter::successors,
    mem::take,
};

use super::{
    report::{Location, Warnings},
    source::Edit,
};
use crate::plan::{
    decision::{Group, MAX_STEPS, Strategy, StrategyDecision},
    error::Result,
    format::Format,
    id::StepKey,
};

pub(super) const MAX_DEPTH: usize = 100;

/// A task as it is written. Its parent is an earlier task.
pub(super) struct Task {
    pub location: Location,
    /// A step with no id is keyed by its position.
    pub id: Option<String>,
    pub title: String,
    pub body: String,
    pub done: bool,
    /// The edits that would mark it as done.
    pub ticks: Vec<Edit>,
    /// A hash of the heading that it stands under.
    pub heading: Option<u64>,
    pub optional: bool,
    pub parent: Option<usize>,
}

impl Task {
    /// An open task with nothing but a title.
    pub fn titled(location: Location, title: impl Into<String>) -> Self {
        Self {
            location,
            id: None,
            title: title.into(),
            body: String::new(),
            done: false,
            ticks: Vec::new(),
            heading: None,
            optional: false,
            parent: None,
        }
    }
}

/// How a step is marked as done in its file.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tick {
    pub edits: Vec<Edit>,
    /// Tells it from a step with the same words under another heading.
    pub heading: Option<u64>,
}

/// What a reader makes of a text.
pub(super) struct Reading {
    pub format: Format,
    pub title: Option<String>,
    pub strategy: Strategy,
    /// One for each step.
    pub ticks: Vec<Tick>,
}

/// What a task became.
pub(super) struct Placed {
    /// The step or group that stands for it as a dependency.
    pub key: StepKey,
    pub parent: Option<usize>,
    pub is_step: bool,
    /// The positions of its first and last steps, counting itself if it is one.
    pub first: usize,
    pub last: usize,
}

/// A plan's steps and groups, waiting for their dependencies.
#[derive(Default)]
pub(super) struct Outline {
    pub strategy: Strategy,
    /// One for each step.
    pub ticks: Vec<Tick>,
    /// One for each task, in file order.
    pub tasks: Vec<Placed>,
    /// The task behind each key that a user may write.
    named: HashMap<StepKey, usize>,
    groups_named: usize,
}

impl Outline {
    pub fn new(mut tasks: Vec<Task>, warnings: &mut Warnings) -> Result<Self> {
        let mut outline = Self::default();
        outline.place(&tasks, warnings)?;
        outline.build(&mut tasks);
        Ok(outline)
    }

    /// The task that a user means by `key`.
    pub fn find(&self, key: &str) -> Option<usize> {
        self.named.get(key).copied()
    }

    /// One key that stands for all of `members`, so that many steps can wait for them cheaply.
    pub fn join(&mut self, mut members: Vec<StepKey>) -> Option<StepKey> {
        if members.len() < 2 {
            return members.pop();
        }
        let key = self.group_key();
        self.strategy.groups.push(Group::new(key.clone(), members));
        Some(key)
    }

    /// Makes each step follow every step above it, unless it `has_after`.
    ///
    /// Neighbours whose tasks have the same number in `parallel` do not wait for each other.
    pub fn follow(&mut self, parallel: &[Option<usize>], has_after: impl Fn(usize) -> bool) {
        let steps = self.tasks.iter().zip(parallel).filter(|(task, _)| task.is_step);
        let steps: Vec<_> = steps.map(|(task, parallel)| (task.first, *parallel)).collect();
        // Waiting for these is waiting for every step so far. Each is joined once, so edges stay few.
        let mut frontier: Vec<StepKey> = Vec::new();
        let mut awaited = HashSet::new();
        for run in steps.chunk_by(|(_, one), (_, next)| one.is_some() && one == next) {
            let mut above = None;
            if run.iter().any(|(position, _)| !has_after(*position)) {
                frontier.retain(|key| !awaited.contains(key));
                above = self.join(take(&mut frontier));
            }
            for (position, _) in run {
                let step = &mut self.strategy.decisions[*position];
                if has_after(*position) {
                    awaited.extend(step.after.iter().cloned());
                } else {
                    step.follows = Vec::from_iter(above.clone());
                }
                frontier.push(step.key.clone());
            }
        }
    }

    /// Decides which tasks are steps, and gives each task its key and its range of steps.
    fn place(&mut self, tasks: &[Task], warnings: &mut Warnings) -> Result<()> {
        // A task is a step unless it has a subtask that is not optional.
        let mut is_step = vec![true; tasks.len()];
        for parent in tasks.iter().filter(|task| !task.optional).filter_map(|task| task.parent) {
            is_step[parent] = false;
        }
        let keys = self.name_tasks(tasks, &is_step, warnings)?;
        let mut position = 0;
        for ((task, key), is_step) in tasks.iter().zip(keys).zip(is_step) {
            let key = key.unwrap_or_else(|| self.group_key());
            // The range starts empty, and subtasks widen it below.
            let mut placed =
                Placed { key, parent: task.parent, is_step, first: usize::MAX, last: 0 };
            if is_step {
                placed.first = position;
                placed.last = position;
                position += 1;
            }
            self.tasks.push(placed);
        }
        for (index, task) in tasks.iter().enumerate().rev() {
            let Placed { first, last, .. } = self.tasks[index];
            if let Some(parent) = task.parent {
                let parent = &mut self.tasks[parent];
                parent.first = parent.first.min(first);
                parent.last = parent.last.max(last);
            }
        }
        Ok(())
    }

    /// The key by which a user may name each task. A parent with no id has none.
    fn name_tasks(
        &mut self,
        tasks: &[Task],
        is_step: &[bool],
        warnings: &mut Warnings,
    ) -> Result<Vec<Option<StepKey>>> {
        let mut step_count = 0;
        let mut copies_of_id: HashMap<String, usize> = HashMap::new();
        let mut keys = Vec::new();
        for (index, task) in tasks.iter().enumerate() {
            if is_step[index] {
                step_count += 1;
            }
            check_limits(tasks, task, step_count)?;
            let id = match &task.id {
                Some(id) => id.clone(),
                None if is_step[index] => step_count.to_string(),
                None => {
                    keys.push(None);
                    continue;
                }
            };
            let copy = copies_of_id.entry(id.clone()).or_insert(1);
            let mut key = StepKey::from(id.as_str());
            while self.named.contains_key(&key) {
                *copy += 1;
                key = format!("{id}-{copy}").into();
            }
            if key.as_str() != id {
                warnings.add(&task.location, format!("{id} is used twice, so this task is {key}"));
            }
            self.named.insert(key.clone(), index);
            keys.push(Some(key));
        }
        Ok(keys)
    }

    /// Makes a step of each task that is one, and a group of each task that has children.
    fn build(&mut self, tasks: &mut [Task]) {
        let mut steps: Vec<StrategyDecision> = Vec::new();
        let mut group_of = HashMap::new();
        for (index, task) in tasks.iter_mut().enumerate() {
            let Placed { is_step, first, last, .. } = self.tasks[index];
            let key = self.tasks[index].key.clone();
            let outer: Option<usize> = task.parent.map(|parent| group_of[&parent]);
            let within = outer.map(|group| self.strategy.groups[group].key.clone());
            let mut members = Vec::new();
            let has_subtasks = !is_step || first < last;
            if has_subtasks {
                let key = if is_step { self.group_key() } else { key.clone() };
                let text = format!("{}\n\n{}", task.title, task.body).trim_end().to_owned();
                group_of.insert(index, self.strategy.groups.len());
                let group = Group::new(key.clone(), Vec::new());
                self.strategy.groups.push(Group { text, within: within.clone(), ..group });
                members.push(key);
            }
            if is_step {
                let parent = successors(task.parent, |outer| self.tasks[*outer].parent)
                    .find_map(|outer| steps.get(self.tasks[outer].first));
                self.ticks.push(Tick { edits: take(&mut task.ticks), heading: task.heading });
                steps.push(StrategyDecision {
                    body: take(&mut task.body),
                    skipped: task.done,
                    parent: parent.map(|step| step.key.clone()),
                    within,
                    ..StrategyDecision::new(key.clone(), take(&mut task.title))
                });
                members.push(key);
            }
            if let Some(outer) = outer {
                self.strategy.groups[outer].members.extend(members);
            }
        }
        self.strategy.decisions = Strategy::new(steps).decisions;
    }

    /// A key that no task has. It is not in `named`, so no dependency can refer to it.
    fn group_key(&mut self) -> StepKey {
        loop {
            self.groups_named += 1;
            let key = format!("(group {})", self.groups_named);
            if self.find(&key).is_none() {
                return key.into();
            }
        }
    }
}

fn check_limits(tasks: &[Task], task: &Task, steps: usize) -> Result<()> {
    if steps > MAX_STEPS {
        let cause = format!("a plan has at most {MAX_STEPS} steps");
        return Err(task.location.error(cause, "split it into several plans"));
    }
    if successors(task.parent, |parent| tasks[*parent].parent).count() >= MAX_DEPTH {
        let cause = format!("tasks nest at most {MAX_DEPTH} deep");
        return Err(task.location.error(cause, "move the deepest tasks outwards"));
    }
    Ok(())
}
