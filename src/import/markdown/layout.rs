//! Works out a text's format, and which of its blocks are tasks.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    blocks::Block,
    headings::Headings,
    invariants,
    label::label,
    sections::Sections,
    syntax,
    table::{self, Row},
    topic::Topic,
};
use crate::{
    import::status::{self, Mark, is_among, plain_words},
    plan::format::Format,
};

const CHECKING_WORDS: &str = "checklist|testing|tests|pruebas|metrics";

/// How the format is to be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Detect,
    Given(Format),
    /// Each checkbox is a task whatever it starts with, and nothing else is.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    DrawnBoxes,
}

pub(super) struct Layout<'b, 'a> {
    pub format: Format,
    pub blocks: &'b [Block<'a>],
    pub headings: Headings<'a>,
    pub sections: Sections,
    /// Whether the sections are tasks. In a checklist they are then the parents of their boxes.
    pub takes_sections: bool,
    pub rows: BTreeMap<usize, Row<'a>>,
    /// The boxes and rows that only repeat a section, as a table of progress does: that section, by block.
    pub mirrors: BTreeMap<usize, usize>,
    /// The same, as the blocks that repeat each section.
    pub mirrored: HashMap<usize, Vec<usize>>,
    /// For each block, whether it lies under a heading like "Acceptance criteria".
    pub asides: Vec<bool>,
    /// For each block, the invariant's item that it is, or is part of.
    pub rules: Vec<Option<usize>>,
}

impl<'b, 'a> Layout<'b, 'a> {
    pub fn new(blocks: &'b [Block<'a>], choice: Choice, has_own_title: bool) -> Self {
        let mut headings = Headings::read(blocks);
        let mut sections = Sections::default();
        let mut rows = BTreeMap::new();
        if choice != Choice::DrawnBoxes {
            sections = Sections::choose(&mut headings, blocks);
            rows = table::rows(blocks);
        }
        let mut layout = Self {
            format: Format::Lines,
            blocks,
            asides: headings.asides(blocks),
            rules: invariants::locate(blocks, |_| false),
            headings,
            sections,
            takes_sections: false,
            rows,
            mirrors: BTreeMap::new(),
            mirrored: HashMap::new(),
        };
        layout.set_checks_aside();
        layout.set_closing_checklists_aside();
        layout.mirrors = layout.find_mirrors();
        for (block, section) in &layout.mirrors {
            layout.mirrored.entry(*section).or_default().push(*block);
        }
        layout.format = match choice {
            Choice::Detect => layout.detect(has_own_title),
            Choice::Given(format) => format,
            Choice::DrawnBoxes => Format::Checklist,
        };
        layout.takes_sections = match layout.format {
            Format::Headings => true,
            Format::Checklist | Format::Table => {
                let is_in_section = |index| layout.is_task(index) && layout.is_in_section(index);
                !layout.mirrors.is_empty() || (0..blocks.len()).any(is_in_section)
            }
            _ => false,
        };
        if layout.format == Format::Headings {
            layout.rules = invariants::locate(blocks, |heading| layout.is_in_section(heading));
        }
        layout
    }

    /// Whether a checkbox or a table's row is a task in this format.
    pub fn is_task(&self, index: usize) -> bool {
        match self.format {
            Format::Checklist => self.is_work_box(index),
            Format::Table => self.is_work_row(index),
            Format::SpecKit | Format::Kiro | Format::OpenSpec => self.id_of(index).is_some(),
            _ => false,
        }
    }

    /// Whether it is a checkbox that stands for work of its own.
    pub fn is_work_box(&self, index: usize) -> bool {
        self.blocks[index].checkbox().is_some() && self.is_free(index)
    }

    pub fn is_work_row(&self, index: usize) -> bool {
        self.rows.contains_key(&index) && self.is_free(index)
    }

    /// Whether a block is an unindented list item that no heading marks as something other than work.
    pub fn may_be_work(&self, index: usize) -> bool {
        let block = &self.blocks[index];
        block.is_item()
            && block.indent == 0
            && !self.asides[index]
            && self.rules[index].is_none()
            && self.headings.topic(index) != Topic::Background
    }

    /// Whether a list stands under a heading like "Steps".
    pub fn has_list_of_steps(&self) -> bool {
        (0..self.blocks.len())
            .any(|index| self.may_be_work(index) && self.headings.topic(index) == Topic::Steps)
    }

    pub fn is_in_section(&self, index: usize) -> bool {
        self.headings.section_of(index).is_some()
    }

    /// The mark of a checkbox or a row.
    pub fn mark_of(&self, index: usize) -> Option<Mark<'a>> {
        let in_box = self.blocks[index].checkbox().map(|checkbox| checkbox.mark);
        let beside_title = || status::in_title(self.blocks[index].text, false).1;
        in_box.or_else(|| Some(self.rows.get(&index)?.mark)).or_else(beside_title)
    }

    fn is_free(&self, index: usize) -> bool {
        !self.asides[index] && self.rules[index].is_none() && !self.mirrors.contains_key(&index)
    }

    /// The id of a checkbox. With one it is a task even under "Verification", but not if it is excluded.
    fn id_of(&self, index: usize) -> Option<&'a str> {
        let (id, _) = syntax::id(self.blocks[index].checkbox()?.text)?;
        let is_excluded = self.headings.topics(index).any(|topic| topic == Topic::Excluded);
        let is_criterion = self.asides[index] && !id.starts_with('T') && !id.contains('.');
        (self.rules[index].is_none() && !is_excluded && !is_criterion).then_some(id)
    }

    fn detect(&self, has_own_title: bool) -> Format {
        let ids = self.outermost_ids();
        let is_half = |count: usize| count > 0 && 2 * count >= ids.len();
        let (t_ids, numbers): (Vec<&str>, Vec<&str>) =
            ids.iter().flatten().partition(|id| id.starts_with('T'));
        let has_sections = self.headings.all.iter().any(|heading| heading.is_section);
        // Boxes only in a last section like "5. Verification" do not make a checklist.
        let is_listed = |index: usize| {
            let section = self.headings.section_of(index).map(|it| &self.headings.all[it]);
            self.is_work_box(index) && !section.is_some_and(|section| section.topic.is_aside())
        };
        let mut rows = self.rows.iter().filter(|(index, _)| self.is_work_row(**index));
        let has_rows =
            rows.any(|(index, row)| !has_sections || (row.is_work && self.is_in_section(*index)));
        if is_half(t_ids.len()) {
            Format::SpecKit
        } else if self.sections.has_units(&self.headings) {
            Format::Headings
        } else if is_half(numbers.len()) {
            if numbers.iter().all(|id| id.contains('.')) { Format::OpenSpec } else { Format::Kiro }
        } else if (0..self.blocks.len()).any(is_listed) {
            Format::Checklist
        } else if has_rows {
            Format::Table
        } else if has_sections {
            Format::Headings
        } else if self.is_one_task(has_own_title) {
            Format::Task
        } else {
            Format::Lines
        }
    }

    /// The id, if any, of each checkbox of work that is inside no other.
    fn outermost_ids(&self) -> Vec<Option<&'a str>> {
        let mut boxed: Vec<bool> = Vec::new();
        let mut ids = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let is_inside = block.owner.is_some_and(|owner| boxed[owner]);
            boxed.push(is_inside || block.checkbox().is_some());
            if !is_inside && self.is_work_box(index) {
                ids.push(self.id_of(index));
            }
        }
        ids
    }

    /// Whether the text has criteria, and no list of steps unless front matter names it as one task.
    fn is_one_task(&self, has_own_title: bool) -> bool {
        let mut headings = self.headings.all.iter().filter(|it| it.topic == Topic::Criteria);
        let is_criterion = |index: usize| {
            let topic = self.headings.topic(index);
            self.asides[index]
                && topic != Topic::Excluded
                && self.blocks[index].checkbox().is_some()
        };
        let has_criteria = headings
            .any(|heading| plain_words(heading.title).contains("acceptance"))
            || (0..self.blocks.len()).any(is_criterion);
        has_criteria && (has_own_title || !self.has_list_of_steps())
    }

    /// If a section lists its work under "Tasks" with no boxes, its boxes elsewhere only check that work.
    fn set_checks_aside(&mut self) {
        let mut with_plain_tasks = HashSet::new();
        let mut with_boxed_tasks = HashSet::new();
        for (index, block) in self.blocks.iter().enumerate() {
            if block.is_item() && self.headings.topic(index) == Topic::Steps {
                let kind = if block.checkbox().is_some() {
                    &mut with_boxed_tasks
                } else {
                    &mut with_plain_tasks
                };
                kind.extend(self.headings.section_of(index));
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let section = self.headings.section_of(index);
            let only_checks =
                |it: usize| with_plain_tasks.contains(&it) && !with_boxed_tasks.contains(&it);
            self.asides[index] |= block.checkbox().is_some() && section.is_some_and(only_checks);
        }
    }

    /// If the sections hold no boxes, an untouched list under "Launch checklist" or "Testing" only checks them.
    fn set_closing_checklists_aside(&mut self) {
        let boxes: Vec<_> =
            (0..self.blocks.len()).filter(|index| self.is_work_box(*index)).collect();
        let only_checks = |index: &usize| {
            let mut titles = self
                .headings
                .above(*index)
                .filter(|it| *it > 0)
                .map(|it| plain_words(self.headings.all[it].title));
            !self.is_in_section(*index)
                && self.mark_of(*index).is_some_and(|mark| !mark.is_done())
                && titles.any(|title| title.split(' ').any(|word| is_among(word, CHECKING_WORDS)))
        };
        let has_sections =
            self.headings.all.iter().any(|it| it.is_section && it.word() != Some(""));
        if has_sections && boxes.iter().all(only_checks) {
            boxes.into_iter().for_each(|index| self.asides[index] = true);
        }
    }

    fn find_mirrors(&self) -> BTreeMap<usize, usize> {
        let mut by_label = HashMap::new();
        let mut by_title = HashMap::new();
        for (index, heading) in self.headings.all.iter().enumerate().filter(|it| it.1.is_section) {
            by_label.entry((heading.word().unwrap_or_default(), heading.number())).or_insert(index);
            by_title.entry(plain_words(heading.title)).or_insert(index);
        }
        let section_named = |text: &str| {
            let (text, _) = status::in_title(text, false);
            let label = label(text);
            let worded = label.as_ref().filter(|label| !label.word.is_empty());
            let by_label =
                worded.and_then(|it| by_label.get(&(it.word.as_str(), it.number)).copied());
            by_label
                .or_else(|| by_title.get(&plain_words(label.map_or(text, |it| it.title))).copied())
        };
        let mut mirrors = BTreeMap::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let has_children = self
                .blocks
                .get(index + 1)
                .is_some_and(|next| next.owner == Some(index) && next.checkbox().is_some());
            if by_title.is_empty()
                || self.is_in_section(index)
                || has_children
                || self.asides[index]
            {
                continue;
            }
            let section = match (self.rows.get(&index), block.checkbox()) {
                (Some(row), _) => [row.title, row.id.unwrap_or(row.title), &row.caption]
                    .into_iter()
                    .find_map(section_named),
                (None, Some(checkbox)) => section_named(checkbox.text),
                (None, None) if block.is_item() && self.mark_of(index).is_some() => {
                    section_named(block.text)
                }
                (None, None) => None,
            };
            mirrors.extend(section.map(|section| (index, section)));
        }
        mirrors
    }
}
