//! The outline of a document: its headings, how they nest, and what each says.

use std::iter::successors;

use super::{
    blocks::{Block, Kind},
    label::{Label, label},
    topic::Topic,
};
use crate::import::status::{self, Mark, Status};

/// Below every real level.
const AS_TEXT: usize = 7;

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
        let (mut title, mut mark) = status::in_title(text, true);
        let label = label(title);
        if let Some(label) = label.as_ref().filter(|label| !label.title.is_empty()) {
            let (rest, inner) = status::in_title(label.title, true);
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

    /// Its label's word, which is empty for a bare number.
    pub fn word(&self) -> Option<&str> {
        Some(&self.label.as_ref()?.word)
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
            all.extend(block.level().map(|level| Heading::read(index, level, block.text)));
            nearest.push(all.len().checked_sub(1));
        }
        // Beside tasks, "Step 1" is a part of the task above it, whatever its level.
        let has_tasks = all.iter().any(Heading::is_task);
        for heading in all.iter_mut().filter(|it| has_tasks && it.word() == Some("step")) {
            heading.level = AS_TEXT;
            heading.label = None;
        }
        let mut open: Vec<usize> = Vec::new();
        for index in 0..all.len() {
            while open.pop_if(|outer| all[*outer].level >= all[index].level).is_some() {}
            all[index].parent = open.last().copied();
            open.push(index);
        }
        // In "# Phase 2: Search" the number is the whole document's.
        let is_alone = all.iter().skip(1).all(|heading| heading.parent.is_some());
        if let Some(title) = all.first_mut()
            && title.level == 1
            && is_alone
            && !title.is_task()
            && title.word() != Some("step")
        {
            title.label = None;
        }
        // A document's title names the work. It is no topic, even if it says "Verification".
        if let Some(title) = all.first_mut().filter(|first| first.level == 1) {
            title.topic = Topic::Other;
        }
        Self { all, nearest }
    }

    pub fn nearest(&self, block: usize) -> Option<usize> {
        self.nearest[block]
    }

    /// The headings that `block` lies under, innermost first.
    pub fn above(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        let nearest = self.nearest[block];
        let first = match nearest {
            Some(own) if self.all[own].block == block => self.all[own].parent,
            _ => nearest,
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
