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
        let mut series = series(headings);
        drop_chapters(headings, &mut series);
        let mut sections = Self { units: units(headings, blocks, &series), rivals: Vec::new() };
        let mut roots = Vec::new();
        for index in series {
            match headings.section_of(headings.all[index].block) {
                Some(outer) => {
                    headings.all[index].is_section = sections.nests(headings, index, outer)
                }
                None if is_in_place(headings, index) => {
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
        let is_bare = heading.word() == Some("");
        let is_placed = !is_bare || heading.number().contains('.') || heading.parent == Some(outer);
        let outer = &headings.all[outer];
        let may_split = !self.is_unit(outer) || heading.word() == outer.word();
        may_split && is_placed && is_in_place(headings, index)
    }

    /// Of several outermost series, keeps the one that is likeliest to be the work.
    fn keep_one_series(&mut self, headings: &mut Headings, roots: &[usize]) {
        // Bare numbers start again under each heading, so the topic tells those series apart.
        let series_of = |headings: &Headings, root: usize| {
            let heading = &headings.all[root];
            let is_steps = headings.topic(heading.block) == Topic::Steps;
            let word = heading.word().unwrap_or_default().to_owned();
            (word.is_empty() && is_steps, word)
        };
        let root_of = |headings: &Headings, index: usize| {
            let above = headings.above(headings.all[index].block);
            above.filter(|outer| headings.all[*outer].is_section).last().unwrap_or(index)
        };
        let members = (0..headings.all.len()).filter(|index| headings.all[*index].is_section);
        let members: Vec<_> =
            members.map(|it| (it, series_of(headings, root_of(headings, it)))).collect();
        let with_units: HashSet<_> = members
            .iter()
            .filter(|(it, _)| self.is_unit(&headings.all[*it]))
            .map(|it| &it.1)
            .collect();
        let mut sizes: HashMap<_, usize> = HashMap::new();
        for (_, series) in &members {
            *sizes.entry(series).or_default() += 1;
        }
        let rank =
            |series: &(bool, String)| (!series.1.is_empty(), series.0, sizes.get(series).copied());
        let best = roots.iter().map(|root| series_of(headings, *root)).max_by_key(rank);

        let mut dropped = HashSet::new();
        for (index, series) in &members {
            let is_kept = if with_units.is_empty() {
                Some(series) == best.as_ref()
            } else {
                with_units.contains(series)
            };
            headings.all[*index].is_section = is_kept;
            // Under "Steps" the choice is clear, and other bare numbers are explanation.
            let is_outranked = series.1.is_empty() && best.as_ref().is_some_and(|best| best.0);
            if !is_kept && !is_outranked && dropped.insert(series) {
                self.rivals.push(*index);
            }
        }
    }
}

/// The headings whose word is repeated with rising numbers, and those that say `Task` or `Step`.
fn series(headings: &Headings) -> Vec<usize> {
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

/// Takes out bare numbers that count a document's chapters, as in "1. Overview" and "2. Tasks".
fn drop_chapters(headings: &Headings, series: &mut Vec<usize>) {
    let is_bare = |index: usize| headings.all[index].word() == Some("");
    let is_member = |index: usize| series.binary_search(&index).is_ok();
    let above = |index: usize| headings.above(headings.all[index].block);
    let outermost = |index: usize| above(index).filter(|it| is_member(*it)).last().unwrap_or(index);
    let tops: Vec<_> =
        series.iter().copied().filter(|it| is_bare(*it) && outermost(*it) == *it).collect();

    let mut chapters: HashSet<usize> = HashSet::new();
    for siblings in
        tops.chunk_by(|one, next| headings.all[*one].parent == headings.all[*next].parent)
    {
        let topic = |index: &usize| headings.all[*index].topic;
        let explains = |index: &&usize| matches!(topic(index), Topic::Background | Topic::Excluded);
        let is_under_steps = headings.topic(headings.all[siblings[0]].block) == Topic::Steps;
        let has_chapter_title = topic(&siblings[0]) == Topic::Background
            || siblings.iter().filter(explains).count() > 1
            || siblings.iter().any(|index| topic(index) == Topic::Steps);
        if has_chapter_title && !is_under_steps {
            chapters.extend(siblings);
        }
    }
    // So do those of which one holds "Phase 1".
    if series.iter().any(|index| !is_bare(*index) && is_bare(outermost(*index))) {
        let parents: HashSet<_> = (series.iter().filter(|index| !is_bare(**index)))
            .map(|index| outermost(*index))
            .filter(|top| is_bare(*top))
            .map(|top| headings.all[top].parent)
            .collect();
        chapters.extend(tops.iter().filter(|top| parents.contains(&headings.all[**top].parent)));
    }
    let is_chapter = |index: usize| {
        let is_in_steps = above(index).any(|outer| headings.all[outer].topic == Topic::Steps);
        is_bare(index)
            && chapters.contains(&outermost(index))
            && (chapters.contains(&index) || !is_in_steps)
    };
    *series = series.iter().copied().filter(|index| !is_chapter(*index)).collect();
}

/// The English words for a single piece of work, and any word whose sections number their own boxes.
fn units(headings: &Headings, blocks: &[Block], series: &[usize]) -> HashSet<String> {
    let mut first_boxes: HashMap<(&str, String), usize> = HashMap::new();
    for index in series {
        let heading = &headings.all[*index];
        let mut body =
            blocks[heading.block + 1..].iter().take_while(|block| block.level().is_none());
        let first = body.find_map(Block::checkbox).and_then(|checkbox| label(checkbox.text));
        if let Some(first) = first.filter(|first| first.number == "1" && first.word.len() > 2) {
            *first_boxes.entry((heading.word().unwrap_or_default(), first.word)).or_default() += 1;
        }
    }
    let numbering =
        first_boxes.into_iter().filter(|((_, word), count)| *count > 1 && word != "task");
    let words = numbering.map(|((word, _), _)| word).chain(["task", "iteration", "step"]);
    words.map(str::to_owned).collect()
}

/// Whether a heading stands where a task could: not under "Out of scope", for one.
fn is_in_place(headings: &Headings, index: usize) -> bool {
    let heading = &headings.all[index];
    let is_explanation =
        heading.word() == Some("") && headings.topic(heading.block) == Topic::Background;
    let is_barred =
        |topic: Topic| topic == Topic::Excluded || (topic.is_aside() && !heading.is_task());
    !is_explanation && !headings.topics(heading.block).any(is_barred)
}

/// The id of each section, by its heading. It is the number, with more where that is not enough.
pub(super) fn ids(headings: &Headings) -> HashMap<usize, String> {
    let sections = || headings.all.iter().enumerate().filter(|(_, heading)| heading.is_section);
    let parents: HashSet<_> =
        sections().filter_map(|(_, it)| headings.section_of(it.block)).collect();
    let inner_words: HashSet<_> = sections()
        .filter(|(_, it)| headings.section_of(it.block).is_some())
        .map(|it| it.1.word())
        .collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    let mut uses_with_word = HashMap::new();
    for (_, heading) in sections() {
        *uses.entry(heading.number()).or_default() += 1;
        *uses_with_word.entry((heading.word(), heading.number())).or_insert(0) += 1;
    }
    let restarting: HashSet<_> =
        uses_with_word.iter().filter(|it| *it.1 > 1).map(|it| it.0.0).collect();
    let id = |index: usize, heading: &Heading| {
        let number = heading.number();
        let outer = headings.section_of(heading.block).map(|outer| &headings.all[outer]);
        let is_outer = parents.contains(&index)
            || (!parents.is_empty() && !inner_words.contains(&heading.word()));
        match (outer, heading.word()) {
            (Some(outer), word) if restarting.contains(&word) && !number.contains('.') => {
                format!("{}.{number}", outer.number())
            }
            (_, Some(word)) if uses[number] > 1 && is_outer && !word.is_empty() => {
                format!("{}-{number}", word.replace(' ', "-"))
            }
            _ => number.to_owned(),
        }
    };
    sections().map(|(index, heading)| (index, id(index, heading))).collect()
}
