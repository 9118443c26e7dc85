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
    pub invariant_items: Vec<Option<usize>>,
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
            invariant_items: invariants::locate(blocks, |_| false),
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
        layout.takes_sections = layout.should_take_sections();
        if layout.format == Format::Headings {
            layout.invariant_items =
                invariants::locate(blocks, |heading| layout.is_in_section(heading));
        }
        layout
    }

    fn should_take_sections(&self) -> bool {
        match self.format {
            Format::Headings => true,
            Format::Checklist | Format::Table => {
                let is_task_in_section = |index| self.is_task(index) && self.is_in_section(index);
                !self.mirrors.is_empty() || (0..self.blocks.len()).any(is_task_in_section)
            }
            _ => false,
        }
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
        self.blocks[index].checkbox().is_some() && self.is_own_work(index)
    }

    pub fn is_work_row(&self, index: usize) -> bool {
        self.rows.contains_key(&index) && self.is_own_work(index)
    }

    /// Whether a block is an unindented list item that no heading marks as something other than work.
    pub fn may_be_work(&self, index: usize) -> bool {
        let block = &self.blocks[index];
        block.is_item()
            && block.indent == 0
            && !self.asides[index]
            && self.invariant_items[index].is_none()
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

    /// The mark of a checkbox or a row, or the one beside the text of any other block.
    pub fn mark_of(&self, index: usize) -> Option<Mark<'a>> {
        let block = &self.blocks[index];
        if let Some(checkbox) = block.checkbox() {
            return Some(checkbox.mark);
        }
        if let Some(row) = self.rows.get(&index) {
            return Some(row.mark);
        }
        let (_, mark) = status::in_title(block.text);
        mark
    }

    /// Whether a block is no criterion, no invariant and no mirror of a section.
    fn is_own_work(&self, index: usize) -> bool {
        !self.asides[index]
            && self.invariant_items[index].is_none()
            && !self.mirrors.contains_key(&index)
    }

    /// The id of a checkbox. With one it is a task even under "Verification", but not if it is excluded.
    fn id_of(&self, index: usize) -> Option<&'a str> {
        let (id, _) = syntax::id(self.blocks[index].checkbox()?.text)?;
        let is_excluded = self.headings.topics(index).any(|topic| topic == Topic::Excluded);
        let is_criterion = self.asides[index] && !id.starts_with('T') && !id.contains('.');
        let is_invariant = self.invariant_items[index].is_some();
        if is_invariant || is_excluded || is_criterion { None } else { Some(id) }
    }

    fn detect(&self, has_own_title: bool) -> Format {
        let ids = self.outermost_ids();
        let is_at_least_half = |count: usize| count > 0 && 2 * count >= ids.len();
        let (t_ids, numbers): (Vec<&str>, Vec<&str>) =
            ids.iter().flatten().partition(|id| id.starts_with('T'));
        let has_sections = self.headings.all.iter().any(|heading| heading.is_section);
        if is_at_least_half(t_ids.len()) {
            Format::SpecKit
        } else if self.sections.has_units(&self.headings) {
            Format::Headings
        } else if is_at_least_half(numbers.len()) {
            if numbers.iter().all(|id| id.contains('.')) { Format::OpenSpec } else { Format::Kiro }
        } else if self.has_checklist() {
            Format::Checklist
        } else if self.has_table_of_tasks(has_sections) {
            Format::Table
        } else if has_sections {
            Format::Headings
        } else if self.is_one_task(has_own_title) {
            Format::Task
        } else {
            Format::Lines
        }
    }

    /// Boxes only in a last section like "5. Verification" do not make a checklist.
    fn has_checklist(&self) -> bool {
        (0..self.blocks.len()).any(|index| {
            let section = self.headings.section_of(index).map(|it| &self.headings.all[it]);
            self.is_work_box(index) && !section.is_some_and(|section| section.topic.is_aside())
        })
    }

    /// If there are sections, only a table of work that is inside one counts.
    fn has_table_of_tasks(&self, has_sections: bool) -> bool {
        let mut rows = self.rows.iter().filter(|(index, _)| self.is_work_row(**index));
        rows.any(|(index, row)| !has_sections || (row.is_work && self.is_in_section(*index)))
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
            if block.is_item()
                && self.headings.topic(index) == Topic::Steps
                && let Some(section) = self.headings.section_of(index)
            {
                if block.checkbox().is_some() {
                    with_boxed_tasks.insert(section);
                } else {
                    with_plain_tasks.insert(section);
                }
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            if let Some(section) = self.headings.section_of(index)
                && with_plain_tasks.contains(&section)
                && !with_boxed_tasks.contains(&section)
                && block.checkbox().is_some()
            {
                self.asides[index] = true;
            }
        }
    }

    /// If the sections hold no boxes, an untouched list under "Launch checklist" or "Testing" only checks them.
    fn set_closing_checklists_aside(&mut self) {
        let boxes: Vec<_> =
            (0..self.blocks.len()).filter(|index| self.is_work_box(*index)).collect();
        let has_worded_sections =
            self.headings.all.iter().any(|heading| heading.is_section && !heading.is_bare_number());
        if has_worded_sections && boxes.iter().all(|index| self.is_closing_check(*index)) {
            for index in boxes {
                self.asides[index] = true;
            }
        }
    }

    /// Whether a box is open, in no section, and under a heading with one of the [`CHECKING_WORDS`].
    fn is_closing_check(&self, index: usize) -> bool {
        let is_open = self.mark_of(index).is_some_and(|mark| !mark.is_done());
        let names_checks = |heading: usize| {
            let words = plain_words(self.headings.all[heading].title);
            words.split(' ').any(|word| is_among(word, CHECKING_WORDS))
        };
        let mut below_title = self.headings.above(index).filter(|heading| *heading > 0);
        is_open && !self.is_in_section(index) && below_title.any(names_checks)
    }

    fn find_mirrors(&self) -> BTreeMap<usize, usize> {
        let names = SectionNames::of(&self.headings);
        let mut mirrors = BTreeMap::new();
        if names.by_title.is_empty() {
            return mirrors;
        }
        for index in 0..self.blocks.len() {
            let next = self.blocks.get(index + 1);
            let has_subtasks =
                next.is_some_and(|next| next.owner == Some(index) && next.checkbox().is_some());
            if has_subtasks || self.is_in_section(index) || self.asides[index] {
                continue;
            }
            if let Some(section) = self.section_named_by(index, &names) {
                mirrors.insert(index, section);
            }
        }
        mirrors
    }

    /// The section that a row, a checkbox or an item with a mark names.
    fn section_named_by(&self, index: usize, names: &SectionNames) -> Option<usize> {
        let block = &self.blocks[index];
        if let Some(row) = self.rows.get(&index) {
            let texts = [row.title, row.id.unwrap_or(row.title), &row.caption];
            texts.into_iter().find_map(|text| names.find(text))
        } else if let Some(checkbox) = block.checkbox() {
            names.find(checkbox.text)
        } else if block.is_item() && self.mark_of(index).is_some() {
            names.find(block.text)
        } else {
            None
        }
    }
}

/// The first section with each label, and with each title.
struct SectionNames<'h> {
    by_label: HashMap<(&'h str, &'h str), usize>,
    by_title: HashMap<String, usize>,
}

impl<'h> SectionNames<'h> {
    fn of(headings: &'h Headings) -> Self {
        let mut by_label = HashMap::new();
        let mut by_title = HashMap::new();
        for (index, heading) in headings.all.iter().enumerate() {
            if heading.is_section {
                let word = heading.word().unwrap_or_default();
                by_label.entry((word, heading.number())).or_insert(index);
                by_title.entry(plain_words(heading.title)).or_insert(index);
            }
        }
        Self { by_label, by_title }
    }

    /// The section that `text` names: by a label such as "Phase 1", or else by its title.
    fn find(&self, text: &str) -> Option<usize> {
        let (text, _) = status::in_title(text);
        let label = label(text);
        if let Some(label) = &label
            && !label.word.is_empty()
            && let Some(&section) = self.by_label.get(&(label.word.as_str(), label.number))
        {
            return Some(section);
        }
        let title = label.map_or(text, |label| label.title);
        self.by_title.get(&plain_words(title)).copied()
    }
}
