//! The outline of a document: its headings, how they nest, and what each says.

use std::iter::successors;

use super::{
    blocks::{Block, Kind},
    label::{Label, label},
    topic::Topic,
};
use crate::import::status::{self, Mark, Status};

/// A level below every real one, so that no heading nests under a heading that has it.
const LOWEST_LEVEL: usize = 7;

pub(super) struct Heading<'a> {
    pub block: usize,
    pub parent: Option<usize>,
    pub label: Option<Label<'a>>,
    /// Less its label and its mark.
    pub title: &'a str,
    pub mark: Option<Mark<'a>>,
    pub topic: Topic,
    /// Whether it heads a task.
    pub is_section: bool,
    level: usize,
}

impl<'a> Heading<'a> {
    fn read(index: usize, level: usize, text: &'a str) -> Self {
        let (mut title, mut mark) = status::in_heading(text);
        let label = label(title);
        if let Some(label) = label.as_ref().filter(|label| !label.title.is_empty()) {
            let (rest, inner) = status::in_heading(label.title);
            title = rest;
            mark = mark.or(inner);
        }
        // The other half of the emphasis went with the label.
        if title.matches("**").count() % 2 == 1 {
            title = title.trim_matches('*').trim();
        }
        let topic = Topic::of(title);
        Self { block: index, parent: None, label, title, mark, topic, is_section: false, level }
    }

    /// The word of its label, if it has a label. It is empty for a bare number.
    pub fn word(&self) -> Option<&str> {
        Some(&self.label.as_ref()?.word)
    }

    /// Whether its label is a number with no word, as in "3. Search".
    pub fn is_bare_number(&self) -> bool {
        self.word() == Some("")
    }

    pub fn number(&self) -> &'a str {
        self.label.as_ref().map_or("", |label| label.number)
    }

    /// Whether it says `Task 4` or `Iteration 4`, which is a task even if it is the only one.
    pub fn is_task(&self) -> bool {
        matches!(self.word(), Some("task" | "iteration")) && self.has_digits()
    }

    pub fn has_digits(&self) -> bool {
        self.number().starts_with(|c: char| c.is_ascii_digit())
    }
}

pub(super) struct Headings<'a> {
    pub all: Vec<Heading<'a>>,
    /// For each block, the heading that it is, or else the nearest above it.
    nearest: Vec<Option<usize>>,
}

impl<'a> Headings<'a> {
    pub fn read(blocks: &[Block<'a>]) -> Self {
        let mut all = Vec::new();
        let mut nearest = Vec::with_capacity(blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            if let Some(level) = block.level() {
                all.push(Heading::read(index, level, block.text));
            }
            nearest.push(all.len().checked_sub(1));
        }
        demote_steps_of_tasks(&mut all);
        set_parents(&mut all);
        treat_first_as_title(&mut all);
        Self { all, nearest }
    }

    /// The heading that `block` is, if it is one.
    pub fn at(&self, block: usize) -> Option<usize> {
        self.nearest[block].filter(|heading| self.all[*heading].block == block)
    }

    /// The heading that `block` is, or else the nearest above it.
    pub fn nearest(&self, block: usize) -> Option<usize> {
        self.nearest[block]
    }

    /// The headings that `block` lies under, innermost first.
    pub fn above(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        let first = match self.at(block) {
            Some(own) => self.all[own].parent,
            None => self.nearest[block],
        };
        successors(first, |inner| self.all[*inner].parent)
    }

    /// The innermost task's heading that `block` lies under.
    pub fn section_of(&self, block: usize) -> Option<usize> {
        self.above(block).find(|heading| self.all[*heading].is_section)
    }

    /// The topics that `block` lies under, innermost first, up to the nearest task's heading.
    pub fn topics(&self, block: usize) -> impl Iterator<Item = Topic> {
        let above = self.above(block).map(|heading| &self.all[heading]);
        above.take_while(|heading| !heading.is_section).map(|heading| heading.topic)
    }

    /// The innermost of those topics that says anything.
    pub fn topic(&self, block: usize) -> Topic {
        self.topics(block).find(|topic| *topic != Topic::Other).unwrap_or(Topic::Other)
    }

    /// Whether `block` lies under a heading like "Completed" or "Backend (done)".
    pub fn is_finished(&self, block: usize) -> bool {
        self.above(block).filter(|heading| *heading > 0).any(|heading| {
            let Heading { topic, mark, title, .. } = &self.all[heading];
            // A tick in front, as in "✅ Tasks", is only an ornament.
            let follows_title = |mark: &Mark| mark.written.as_ptr() >= title.as_ptr();
            *topic == Topic::Finished
                || mark.is_some_and(|mark| mark.status == Status::Done && follows_title(&mark))
        })
    }

    /// For each block, whether it lies under a heading or a caption like "Acceptance criteria".
    pub fn asides(&self, blocks: &[Block]) -> Vec<bool> {
        let mut asides = Vec::with_capacity(blocks.len());
        let mut caption: Option<usize> = None;
        for (index, block) in blocks.iter().enumerate() {
            caption = caption.filter(|caption| is_captioned(blocks, *caption, index));
            asides.push(caption.is_some() || self.topics(index).any(Topic::is_aside));
            if caption.is_none() && is_aside_caption(block) {
                caption = Some(index);
            }
        }
        asides
    }
}

/// In a document with tasks, "Step 1" is a part of the task above it, whatever its level.
fn demote_steps_of_tasks(headings: &mut [Heading]) {
    if !headings.iter().any(Heading::is_task) {
        return;
    }
    for heading in headings {
        if heading.word() == Some("step") {
            heading.level = LOWEST_LEVEL;
            heading.label = None;
        }
    }
}

fn set_parents(headings: &mut [Heading]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..headings.len() {
        let level = headings[index].level;
        while open.pop_if(|outer| headings[*outer].level >= level).is_some() {}
        headings[index].parent = open.last().copied();
        open.push(index);
    }
}

/// A first heading of level 1 is the document's title, whose words and number mean something else.
fn treat_first_as_title(headings: &mut [Heading]) {
    let [title, others @ ..] = headings else { return };
    if title.level != 1 {
        return;
    }
    // It names the work, so it is no topic even if it says "Verification".
    title.topic = Topic::Other;
    // In "# Phase 2: Search" the number is the whole document's.
    let holds_all_others = others.iter().all(|heading| heading.parent.is_some());
    if holds_all_others && !title.is_task() && title.word() != Some("step") {
        title.label = None;
    }
}

/// Whether `block` is a line like `**Acceptance criteria:**`.
fn is_aside_caption(block: &Block) -> bool {
    let is_line = block.kind == Kind::Text || (block.is_item() && block.checkbox().is_none());
    let is_bold = block.text.starts_with("**")
        && block.text.matches("**").count() == 2
        && block.text.ends_with("**");
    let has_colon = block.text.trim_end_matches(['*', '_']).ends_with([':', '：']);
    is_line && (is_bold || has_colon) && Topic::of(block.text).is_aside()
}

/// Whether the block at `index` is still a part of the list that `caption` opens.
fn is_captioned(blocks: &[Block], caption: usize, index: usize) -> bool {
    let is_first = index == caption + 1;
    let caption = &blocks[caption];
    let block = &blocks[index];
    let is_listed = !caption.is_item() && block.is_item() && block.indent == caption.indent;
    block.indent > caption.indent || (is_listed && (is_first || !block.after_blank))
}
