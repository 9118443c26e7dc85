//! The dependencies that Spec Kit writes as "depends on".

use std::{collections::HashMap, iter::successors, ops::Range};

use super::{
    blocks::{Block, Kind},
    syntax,
    tasks::FoundTask,
};
use crate::{
    import::{
        outline::Outline,
        report::{Location, Warnings},
    },
    plan::{format::Format, id::StepKey},
};

/// What a task says about its order. Only Spec Kit's say anything.
#[derive(Default)]
pub(super) struct Needs {
    needs: Vec<Reference>,
}

/// A range of ids after "depends on". One id is a range from itself to itself.
struct Reference {
    location: Location,
    ends: [String; 2],
}

impl Needs {
    pub fn new(format: Format, found: &FoundTask, prose: &[&Block]) -> Self {
        if format != Format::SpecKit {
            return Self::default();
        }
        // The lines are joined because a list may wrap.
        let mut text = found.task.title.clone();
        let mut starts = vec![(0, found.task.location.clone())];
        for block in prose.iter().filter(|block| block.kind != Kind::Code) {
            starts.push((text.len(), block.location()));
            text.extend([" ", block.raw]);
        }
        let mut needs = Vec::new();
        for (at, phrase) in text.to_ascii_lowercase().match_indices("(depends on") {
            let (_, location) = &starts[starts.partition_point(|(start, _)| *start <= at) - 1];
            let mut list = text[at + phrase.len()..].trim_start_matches(':');
            while let Some((ends, rest)) = range(list) {
                needs.push(Reference { location: location.clone(), ends: ends.map(str::to_owned) });
                // There may be several joiners, as in "T001, and T002". With none, the list has ended.
                let after_joiners =
                    successors(after_joiner(rest), |rest| after_joiner(rest)).last();
                list = after_joiners.unwrap_or_default();
            }
        }
        Self { needs }
    }
}

/// Splits `T001` or `T001-T004` from the start of `list`.
fn range(list: &str) -> Option<([&str; 2], &str)> {
    let (from, rest) = syntax::t_id(list.trim_start())?;
    let end =
        rest.trim_start().strip_prefix(['-', '–']).map(str::trim_start).and_then(syntax::t_id);
    let (to, rest) = end.unwrap_or((from, rest));
    Some(([from, to], rest))
}

fn after_joiner(list: &str) -> Option<&str> {
    [",", "and ", "+", "&"].iter().find_map(|word| list.trim_start().strip_prefix(word))
}

/// Makes each step wait for what its tasks depend on.
pub(super) fn link(outline: &mut Outline, all: &[Needs], warnings: &mut Warnings) {
    let mut spans = Spans::default();
    let mut inherited = HashMap::new();
    for (index, own) in all.iter().enumerate() {
        let wanted =
            own.needs.iter().map(|need| steps_of(outline, index, need, warnings)).collect();
        let mut needs = spans.cover(outline, wanted);
        let task = &outline.tasks[index];
        let is_step = task.is_step;
        let position = task.first;
        needs.extend(task.parent.and_then(|parent| inherited.get(&parent)).cloned());
        let has_subtasks = !is_step || task.first < task.last;
        if has_subtasks && let Some(key) = outline.join(needs.clone()) {
            inherited.insert(index, key);
        }
        if is_step {
            outline.strategy.decisions[position].after = needs;
        }
    }
}

/// The positions of the steps that `need` names, as far as they come before `task`.
fn steps_of(
    outline: &Outline,
    task: usize,
    need: &Reference,
    warnings: &mut Warnings,
) -> Range<usize> {
    let mut ignore = |id: &str, fault: &str| {
        warnings.add(&need.location, format!("the dependency on {id} is ignored: it {fault}"));
    };
    let [from, to] = &need.ends;
    let mut ends = Vec::new();
    let ids = if from == to { vec![from] } else { vec![from, to] };
    for id in ids {
        match outline.find(id) {
            Some(end) => ends.push(&outline.tasks[end]),
            None => ignore(id, "is not in the plan"),
        }
    }
    let start = ends.iter().map(|end| end.first).min();
    let last =
        ends.iter().map(|end| (if end.is_step { end.first } else { end.last }, &end.key)).max();
    let Some((start, (last, key))) = start.zip(last) else { return 0..0 };
    let own = outline.tasks[task].first;
    if last >= own {
        ignore(key.as_str(), "is not earlier in the file");
    }
    // A task that encloses this one is left out whole; a range is cut short.
    if last >= own && ends.len() == 1 { 0..0 } else { start..own.min(last + 1) }
}

/// Groups of 2, 4, 8… neighbouring steps, made on demand, so that any range takes few edges.
#[derive(Default)]
struct Spans(HashMap<(usize, usize), StepKey>);

impl Spans {
    /// Keys that together stand for exactly the steps in `ranges`.
    fn cover(&mut self, outline: &mut Outline, mut ranges: Vec<Range<usize>>) -> Vec<StepKey> {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut keys = Vec::new();
        let mut next = 0;
        for range in ranges {
            next = range.start.max(next);
            while next < range.end {
                let length = 1 << (range.end - next).ilog2().min(next.trailing_zeros());
                keys.extend(self.span(outline, next, length));
                next += length;
            }
        }
        keys
    }

    /// Each call halves `length`, so this recurses fewer than 20 deep.
    fn span(&mut self, outline: &mut Outline, start: usize, length: usize) -> Option<StepKey> {
        if length == 1 {
            return Some(outline.strategy.decisions[start].key.clone());
        }
        if let Some(key) = self.0.get(&(start, length)) {
            return Some(key.clone());
        }
        let halves = [start, start + length / 2].map(|half| self.span(outline, half, length / 2));
        let key = outline.join(halves.into_iter().flatten().collect())?;
        self.0.insert((start, length), key.clone());
        Some(key)
    }
}
