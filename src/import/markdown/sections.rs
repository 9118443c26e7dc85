//! Which numbered headings are tasks, and their ids.

use std::collections::{HashMap, HashSet};

use super::{
    blocks::Block,
    headings::{Heading, Headings},
    label::label,
    topic::Topic,
};
use crate::import::status::is_among;

/// Things that documents number, and that are no work.
const NO_WORK: &str = "option|alternative|approach|example|scenario|case|risk|question|q|decision|adr|\
    requirement|req|fr|nfr|ac|session|version|v|figure|table|appendix|chapter|attempt|level|test|tc|\
    pattern|principle|rule|note|opción|opção|вариант|方案|第章";

/// What was decided about a document's numbered headings.
#[derive(Default)]
pub(super) struct Sections {
    /// The words whose sections are one step each, whatever boxes they hold.
    units: HashSet<String>,
    /// The first heading of each other series that might have been the tasks.
    pub rivals: Vec<usize>,
}

impl Sections {
    /// Sets `is_section` on the headings that are tasks.
    pub fn choose(headings: &mut Headings, blocks: &[Block]) -> Self {
        let candidates = without_chapters(headings, &candidates(headings));
        let mut sections = Self { units: units(headings, blocks, &candidates), rivals: Vec::new() };
        let mut roots = Vec::new();
        for index in candidates {
            match headings.section_of(headings.all[index].block) {
                Some(outer) => {
                    headings.all[index].is_section = sections.nests(headings, index, outer)
                }
                None if may_be_task_here(headings, index) => {
                    headings.all[index].is_section = true;
                    roots.push(index);
                }
                None => {}
            }
        }
        sections.keep_one_series(headings, &roots);
        sections
    }

    /// Whether some section is a step even though it holds checkboxes.
    pub fn has_units(&self, headings: &Headings) -> bool {
        headings.all.iter().any(|heading| heading.is_section && self.is_unit(heading))
    }

    fn is_unit(&self, heading: &Heading) -> bool {
        heading.word().is_some_and(|word| self.units.contains(word))
    }

    /// Whether a numbered heading inside the section `outer` is a subtask, as against a part of its text.
    fn nests(&self, headings: &Headings, index: usize, outer: usize) -> bool {
        let heading = &headings.all[index];
        if heading.is_task() {
            return true;
        }
        let is_bare = heading.is_bare_number();
        let is_placed = !is_bare || heading.number().contains('.') || heading.parent == Some(outer);
        let outer = &headings.all[outer];
        let may_split = !self.is_unit(outer) || heading.word() == outer.word();
        may_split && is_placed && may_be_task_here(headings, index)
    }

    /// Of several outermost series, keeps the one that is likeliest to be the work.
    fn keep_one_series(&mut self, headings: &mut Headings, roots: &[usize]) {
        let members: Vec<_> = (0..headings.all.len())
            .filter(|index| headings.all[*index].is_section)
            .map(|index| (index, Series::of(headings, index)))
            .collect();
        let mut with_units = HashSet::new();
        let mut sizes: HashMap<&Series, usize> = HashMap::new();
        for (index, series) in &members {
            *sizes.entry(series).or_default() += 1;
            if self.is_unit(&headings.all[*index]) {
                with_units.insert(series);
            }
        }
        let rank = |series: &Series| {
            let has_word = !series.word.is_empty();
            (has_word, series.is_bare_under_steps, sizes.get(series).copied())
        };
        let best = roots.iter().map(|root| Series::of(headings, *root)).max_by_key(rank);
        // Under "Steps" the choice is clear, and other bare numbers are explanation.
        let is_choice_clear = best.as_ref().is_some_and(|best| best.is_bare_under_steps);

        let mut dropped = HashSet::new();
        for (index, series) in &members {
            let is_kept = if with_units.is_empty() {
                Some(series) == best.as_ref()
            } else {
                with_units.contains(series)
            };
            headings.all[*index].is_section = is_kept;
            let is_explanation = is_choice_clear && series.word.is_empty();
            if !is_kept && !is_explanation && dropped.insert(series) {
                self.rivals.push(*index);
            }
        }
    }
}

/// Names one run of outermost sections, such as "Phase 1" to "Phase 4", with all that they hold.
#[derive(PartialEq, Eq, Hash)]
struct Series {
    word: String,
    /// Bare numbers start again under each heading, so the topic tells those series apart.
    is_bare_under_steps: bool,
}

impl Series {
    /// The series of the section `index`, which is that of the outermost section around it.
    fn of(headings: &Headings, index: usize) -> Self {
        let above = headings.above(headings.all[index].block);
        let root = above.filter(|outer| headings.all[*outer].is_section).last().unwrap_or(index);
        let root = &headings.all[root];
        let word = root.word().unwrap_or_default().to_owned();
        let is_bare_under_steps = word.is_empty() && headings.topic(root.block) == Topic::Steps;
        Self { word, is_bare_under_steps }
    }
}

/// The headings whose word is repeated with rising numbers, and those that say `Task` or `Step`.
fn candidates(headings: &Headings) -> Vec<usize> {
    let mut by_word: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, heading) in headings.all.iter().enumerate() {
        if let Some(word) = heading.word() {
            by_word.entry(word).or_default().push(index);
        }
    }
    let mut members = Vec::new();
    for (word, indices) in by_word {
        let labels: Vec<_> =
            indices.iter().filter_map(|it| headings.all[*it].label.as_ref()).collect();
        // A changelog's numbers fall.
        let rises = labels.windows(2).any(|pair| {
            pair[0].number != pair[1].number && pair[0].position() <= pair[1].position()
        });
        let is_work = !word.split(' ').any(|part| is_among(part, NO_WORK));
        let is_known = |index: &usize| {
            let heading = &headings.all[*index];
            heading.is_task() || (word == "step" && heading.has_digits())
        };
        members.extend(indices.iter().filter(|index| is_known(index) || (rises && is_work)));
    }
    members.sort_unstable();
    members
}

/// `candidates`, less the bare numbers that count a document's chapters, as in "1. Overview" and "2. Tasks".
fn without_chapters(headings: &Headings, candidates: &[usize]) -> Vec<usize> {
    let is_bare = |index: usize| headings.all[index].is_bare_number();
    let parent = |index: usize| headings.all[index].parent;
    let above = |index: usize| headings.above(headings.all[index].block);
    let is_candidate = |index: &usize| candidates.binary_search(index).is_ok();
    let outermost = |index: usize| above(index).filter(is_candidate).last().unwrap_or(index);
    let bare_roots: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|index| is_bare(*index) && outermost(*index) == *index)
        .collect();

    // A bare number that holds "Phase 1" is a chapter, and so are its siblings.
    let parents_of_chapters: HashSet<_> = candidates
        .iter()
        .filter(|index| !is_bare(**index))
        .map(|index| outermost(*index))
        .filter(|root| is_bare(*root))
        .map(parent)
        .collect();
    let mut chapters: HashSet<usize> = HashSet::new();
    for siblings in bare_roots.chunk_by(|one, next| parent(*one) == parent(*next)) {
        if parents_of_chapters.contains(&parent(siblings[0]))
            || are_titled_as_chapters(headings, siblings)
        {
            chapters.extend(siblings);
        }
    }

    let is_chapter = |index: usize| {
        if !is_bare(index) || !chapters.contains(&outermost(index)) {
            return false;
        }
        let is_under_steps = above(index).any(|outer| headings.all[outer].topic == Topic::Steps);
        chapters.contains(&index) || !is_under_steps
    };
    candidates.iter().copied().filter(|index| !is_chapter(*index)).collect()
}

fn are_titled_as_chapters(headings: &Headings, siblings: &[usize]) -> bool {
    let first = &headings.all[siblings[0]];
    if headings.topic(first.block) == Topic::Steps {
        return false;
    }
    let topics = || siblings.iter().map(|index| headings.all[*index].topic);
    let explanations =
        topics().filter(|topic| matches!(topic, Topic::Background | Topic::Excluded)).count();
    first.topic == Topic::Background
        || explanations > 1
        || topics().any(|topic| topic == Topic::Steps)
}

/// The English words for a single piece of work, and any word whose sections number their own boxes.
fn units(headings: &Headings, blocks: &[Block], candidates: &[usize]) -> HashSet<String> {
    // How many sections with each word have a first box like "Paso 1", by the word of that box.
    let mut first_boxes: HashMap<(&str, String), usize> = HashMap::new();
    for index in candidates {
        let heading = &headings.all[*index];
        let mut body =
            blocks[heading.block + 1..].iter().take_while(|block| block.level().is_none());
        let first = body.find_map(Block::checkbox).and_then(|checkbox| label(checkbox.text));
        if let Some(first) = first.filter(|first| first.number == "1" && first.word.len() > 2) {
            *first_boxes.entry((heading.word().unwrap_or_default(), first.word)).or_default() += 1;
        }
    }
    let mut units = HashSet::from(["task", "iteration", "step"].map(str::to_owned));
    for ((section_word, box_word), count) in first_boxes {
        if count > 1 && box_word != "task" {
            units.insert(section_word.to_owned());
        }
    }
    units
}

/// Whether a heading stands where a task could: not under "Out of scope", for one.
fn may_be_task_here(headings: &Headings, index: usize) -> bool {
    let heading = &headings.all[index];
    let is_explanation =
        heading.is_bare_number() && headings.topic(heading.block) == Topic::Background;
    let is_barred =
        |topic: Topic| topic == Topic::Excluded || (topic.is_aside() && !heading.is_task());
    !is_explanation && !headings.topics(heading.block).any(is_barred)
}

/// The id of each section, by its heading. It is the number, as in `2`, or `1.2` or `phase-2` if that is ambiguous.
pub(super) fn ids(headings: &Headings) -> HashMap<usize, String> {
    let sections = || headings.all.iter().enumerate().filter(|(_, heading)| heading.is_section);
    let mut parents = HashSet::new();
    let mut inner_words = HashSet::new();
    let mut uses_of_number: HashMap<&str, usize> = HashMap::new();
    let mut labels = HashSet::new();
    // The words whose numbers start again.
    let mut restarting = HashSet::new();
    for (_, heading) in sections() {
        if let Some(parent) = headings.section_of(heading.block) {
            parents.insert(parent);
            inner_words.insert(heading.word());
        }
        *uses_of_number.entry(heading.number()).or_default() += 1;
        if !labels.insert((heading.word(), heading.number())) {
            restarting.insert(heading.word());
        }
    }
    let id = |index: usize, heading: &Heading| {
        let number = heading.number();
        let outer = headings.section_of(heading.block).map(|outer| &headings.all[outer]);
        let is_outer = parents.contains(&index)
            || (!parents.is_empty() && !inner_words.contains(&heading.word()));
        match (outer, heading.word()) {
            (Some(outer), word) if restarting.contains(&word) && !number.contains('.') => {
                format!("{}.{number}", outer.number())
            }
            (_, Some(word)) if uses_of_number[number] > 1 && is_outer && !word.is_empty() => {
                format!("{}-{number}", word.replace(' ', "-"))
            }
            _ => number.to_owned(),
        }
    };
    sections().map(|(index, heading)| (index, id(index, heading))).collect()
}
